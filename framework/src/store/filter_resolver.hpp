#pragma once

#include "store/resource_catalog.hpp"
#include "world/filter_text.hpp"

namespace millwright {

/// Resolves normalized filter texts. Equal texts share one ResourceFilter.
class FilterResolver {
public:
  /// `resources` must outlive this object.
  explicit FilterResolver(const ResourceCatalog& resources) : resources_(&resources) {}

  /// A tag that is missing or invalid has no members. Returns null for an empty `text`.
  FilterPtr resolve(std::string_view text);
  /// Normalizes and resolves `text`, which a user has typed. Fails if a tag in it is missing or invalid.
  Result<FilterPtr> parse_filter(std::string_view text);
  /// Fails if a tag in `text` is missing or invalid.
  Result<> check_tags_exist(std::string_view text);
  /// Fails if a tag in `text` is missing, invalid or empty.
  Result<> check_tags_have_members(std::string_view text);

private:
  /// Bounds the memory that the filters of commands can retain.
  static constexpr size_t max_cached_filters = 65'536;

  const Result<std::vector<Id>>& resolve_tag(std::string_view term);

  const ResourceCatalog* resources_;
  StringMap<FilterPtr> filters_;
  std::map<std::string, Result<std::vector<Id>>, std::less<>> tags_;
};

}  // namespace millwright
