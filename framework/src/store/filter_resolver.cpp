#include "store/filter_resolver.hpp"

#include "core/text.hpp"

namespace millwright {

const Result<std::vector<Id>>& FilterResolver::resolve_tag(std::string_view term) {
  if (const auto* cached = find_or_null(tags_, term)) return *cached;
  if (tags_.size() == max_cached_filters) tags_.clear();
  return tags_.emplace(term, resources_->resolve_tag(Id(std::string(term.substr(1))))).first->second;
}

FilterPtr FilterResolver::resolve(std::string_view text) {
  if (text.empty()) return nullptr;
  if (const FilterPtr* cached = find_or_null(filters_, text)) return *cached;
  std::vector<Id> members;
  for (const std::string_view term : split(text, ',')) {
    if (!term.starts_with('#')) {
      members.emplace_back(std::string(term));
    } else if (const auto& tag = resolve_tag(term)) {
      members.insert(members.end(), tag->begin(), tag->end());
    }
  }
  if (filters_.size() == max_cached_filters) filters_.clear();
  return filters_[std::string(text)] =
             std::make_shared<const ResourceFilter>(std::string(text), std::move(members));
}

Result<FilterPtr> FilterResolver::parse_filter(std::string_view text) {
  const auto normalized = normalize_filter(text);
  if (!normalized) return fail(normalized);
  return check_tags_exist(*normalized).map([&] { return resolve(*normalized); });
}

Result<> FilterResolver::check_tags_exist(std::string_view text) {
  for (const std::string_view term : split(text, ',')) {
    if (term.starts_with('#') && !resolve_tag(term)) return fail(resolve_tag(term));
  }
  return {};
}

Result<> FilterResolver::check_tags_have_members(std::string_view text) {
  return check_tags_exist(text).and_then([&]() -> Result<> {
    for (const std::string_view term : split(text, ',')) {
      if (term.starts_with('#') && resolve_tag(term)->empty())
        return fail<"invalid_tag.empty", "The tag {0} has no members">(term);
    }
    return {};
  });
}

}  // namespace millwright
