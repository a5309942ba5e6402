#include "datapack/metadata.hpp"

#include "core/field.hpp"
#include "core/id.hpp"
#include "core/json.hpp"

namespace millwright {
namespace {

/// Minecraft allows a string, an object with `text` and `extra`, or a list of those.
std::string to_plain_text(const Value* component) {
  if (component == nullptr) return "";
  if (const auto* text = component->get<std::string>()) return *text;
  std::string text = to_plain_text(component->find("text")) + to_plain_text(component->find("extra"));
  if (const auto* items = component->get<Array>()) {
    for (const Value& item : *items) text += to_plain_text(&item);
  }
  return text;
}

/// Minecraft's parser accepts line breaks and tabs within strings. They are read as spaces.
std::optional<Document> parse_metadata(const std::string& file, std::string_view bytes,
                                       Diagnostics& diagnostics) {
  if (auto document = read_json(file, bytes, diagnostics)) return document;
  Diagnostics ignored;
  auto document = read_text(file, bytes, ignored);
  if (!document) return std::nullopt;
  std::string text = document->text;
  std::ranges::replace_if(
      text, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  ParsedJson parsed = parse_json(text);
  if (!parsed.value) return std::nullopt;
  diagnostics = {};
  document->root = std::move(*parsed.value);
  return document;
}

/// An inclusive range of major pack formats.
struct FormatRange {
  int64_t min = 0;
  int64_t max = INT32_MAX;
};

/// A format is a number, or a list of a major and a minor number.
std::optional<int64_t> read_major_format(const Field& field) {
  const std::vector<Field> numbers = field.is<Array>() ? field.read_items() : std::vector{field};
  return numbers.empty() ? std::nullopt : numbers.front().read_integer(0, INT32_MAX);
}

/// Reads `min_format` and `max_format` of `parent`, or else its older field `range_name`: a number, a list of
/// two, or an object.
FormatRange read_format_range(const Field& parent, std::string_view range_name) {
  const Field field = parent[range_name];
  std::vector<Field> bounds{field};
  if (field.is<Array>()) bounds = field.read_items();
  if (field.is<Object>()) bounds = {field["min_inclusive"], field["max_inclusive"]};
  FormatRange range;
  if (!bounds.empty()) {
    range.min = bounds.front().read_integer(0, INT32_MAX).value_or(range.min);
    range.max = bounds.back().read_integer(0, INT32_MAX).value_or(range.max);
  }
  return {read_major_format(parent["min_format"]).value_or(range.min),
          read_major_format(parent["max_format"]).value_or(range.max)};
}

bool is_overlay_directory_name(std::string_view name) {
  // A directory has the characters of a namespace, in either case.
  return !name.starts_with('.') && Id::parse(to_lowercase(name) + ":id");
}

/// Millwright has no pack format of its own, so it takes the newest supported one at which an overlay starts,
/// or the pack's own if that is newer.
std::vector<std::string> select_overlays(const Field& root) {
  const FormatRange supported = read_format_range(root["pack"], "supported_formats");
  int64_t format = read_major_format(root["pack"]["pack_format"]).value_or(supported.min);
  std::vector<std::pair<std::string, FormatRange>> overlays;
  for (const Field& entry : root["overlays"]["entries"].read_items()) {
    const Field directory = entry.get_required("directory");
    const auto name = directory.read_string();
    if (!name) continue;
    if (!is_overlay_directory_name(*name)) {
      directory.report_expected("the name of a directory in the pack, in a-z, A-Z, 0-9, '_', '-' and '.'");
      continue;
    }
    const FormatRange range = read_format_range(entry, "formats");
    if (range.min <= supported.max) format = std::max(format, range.min);
    overlays.emplace_back(*name, range);
  }
  std::vector<std::string> directories;
  for (auto& [name, range] : overlays) {
    if (range.min <= format && format <= range.max) directories.push_back(std::move(name));
  }
  return directories;
}

std::vector<std::string> read_open_namespaces(const Field& section) {
  std::vector<std::string> names;
  section.expect_fields(make_names("open_namespaces"));
  for (const Field& item : section["open_namespaces"].read_items()) {
    const auto name = item.read_string();
    if (!name) continue;
    if (Id::parse(std::string(*name) + ":id")) {
      names.emplace_back(*name);
    } else {
      item.report_expected("a list of namespaces, in a-z, 0-9, '_', '-' and '.'");
    }
  }
  return names;
}

}  // namespace

PackMetadata read_pack_metadata(const std::string& file, std::string_view bytes, Diagnostics& diagnostics) {
  PackMetadata metadata;
  Diagnostics warnings;
  if (const auto document = parse_metadata(file, bytes, warnings)) {
    const Value* section = document->root.find("pack");
    if (section != nullptr) metadata.description = to_plain_text(section->find("description"));
    const Field root(*document, warnings);
    if (root["overlays"]) metadata.overlays = select_overlays(root);
    metadata.open_namespaces = read_open_namespaces(Field(*document, diagnostics)["millwright"]);
  }
  diagnostics.merge(warnings.get_sorted(), Severity::warning);
  return metadata;
}

}  // namespace millwright
