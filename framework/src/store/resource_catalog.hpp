#pragma once

#include <map>

#include "core/field.hpp"
#include "store/resource_filter.hpp"
#include "world/tag_registry.hpp"

namespace millwright {

inline constexpr std::string_view item_kind = "item";
inline constexpr std::string_view fluid_kind = "fluid";

struct ResourceInfo {
  std::string kind;
  /// For display. Both are empty unless its file gives them.
  std::string name;
  std::string color;
};

/// The resources that have a file or are in a fluid tag, and the resource tags. Any other id is an item.
class ResourceCatalog {
public:
  /// Adds the item tags, and then the fluid tags.
  void add_tags(TagRegistry tags, bool are_fluids);
  /// Precondition: the tags have been added.
  void read_resource(const Id& id, const Field& root);

  std::string_view get_kind(const Id& resource) const {
    const ResourceInfo* info = find_or_null(resources_, resource);
    return info != nullptr ? info->kind : item_kind;
  }
  const HashMap<Id, ResourceInfo>& get_resources() const { return resources_; }
  const std::set<Id>& get_tag_ids() const { return tag_ids_; }
  /// Returns the members of the item tag `id` and then those of the fluid tag `id`, in declaration order.
  Result<std::vector<Id>> resolve_tag(const Id& id) const;
  /// Equal for catalogs that were read from equal files.
  const Hash& get_fingerprint() const { return fingerprint_; }

private:
  std::vector<TagRegistry> registries_;
  std::set<Id> tag_ids_;
  HashMap<Id, ResourceInfo> resources_;
  Hash fingerprint_;
};

/// Reads the `kind` of a resource, store or pipe. Returns an empty string if it is absent or invalid.
std::string read_kind(const Field& field);

}  // namespace millwright
