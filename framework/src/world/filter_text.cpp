#include "world/filter_text.hpp"

#include "core/text.hpp"

namespace millwright {
namespace {

constexpr size_t max_filter_terms = 1024;

Result<std::string> normalize_term(std::string_view term) {
  term = trim(term);
  const std::string prefix = term.starts_with('#') ? "#" : "";
  return Id::parse(term.substr(prefix.size())).map([&](const Id& id) { return prefix + id.get_text(); });
}

}  // namespace

Result<std::string> normalize_filter(std::string_view text) {
  std::string unquoted(text);
  if (text.starts_with('[') && text.ends_with(']'))
    std::erase_if(unquoted, [](char c) { return c == '[' || c == ']' || c == '"'; });
  std::vector<std::string> terms;
  for (const std::string_view term : split(unquoted, ',')) {
    auto normalized = normalize_term(term);
    if (!normalized) return normalized;
    terms.push_back(std::move(*normalized));
  }
  if (terms.empty()) return normalize_term("");
  if (terms.size() <= max_filter_terms) return join(terms, ",");
  return fail<"too_large.filter", "The filter has {0} terms; the limit is {1}. Use a tag">(terms.size(),
                                                                                           max_filter_terms);
}

std::optional<std::string> read_filter_text(const Field& field) {
  if (!field) return std::nullopt;
  const std::vector<Field> items = field.is<Array>() ? field.read_items() : std::vector{field};
  std::vector<std::string> terms;
  for (const Field& item : items) {
    const auto text = item.read_string();
    if (auto term = text ? item.unwrap_or_report(normalize_term(*text)) : std::nullopt)
      terms.push_back(std::move(*term));
  }
  if (items.empty()) field.report_expected("a resource, a #tag, or a list of at least one of those");
  return !items.empty() && terms.size() == items.size() ? std::optional(join(terms, ",")) : std::nullopt;
}

std::string read_saved_filter(RowCursor& row) {
  std::string text = row.read_text();
  if (!text.empty() && normalize_filter(text).value_or("") != text) row.throw_corrupt_save();
  return text;
}

}  // namespace millwright
