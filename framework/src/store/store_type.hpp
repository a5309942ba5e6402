#pragma once

#include "store/filter_resolver.hpp"

namespace millwright {

/// What a machine uses a store for.
enum class StoreRole : uint8_t { input, output, both };
constexpr auto get_enum_names(StoreRole) {
  return make_names("input", "output", "both");
}

/// The `store` section of a block, or one entry of its `stores`.
struct StoreType {
  static constexpr int64_t unlimited = INT64_MAX;

  /// Empty for a `store` section.
  std::string name;
  StoreRole role = StoreRole::both;
  /// Total over all resources. Unused if `capacity_stat` is set.
  int64_t capacity = 0;
  std::string capacity_stat;
  int64_t capacity_per_resource = unlimited;
  int64_t slots = unlimited;
  /// Empty for any kind.
  std::string kind;
  /// Null for any resource.
  FilterPtr accepts;
  bool is_proxy = false;
  const ResourceCatalog* resources = nullptr;

  bool provides_inputs() const { return role != StoreRole::output; }
  bool accepts_outputs() const { return role != StoreRole::input; }
  /// Whether a machine uses it for inputs if `is_input`, or else for outputs.
  bool has_role(bool is_input) const { return is_input ? provides_inputs() : accepts_outputs(); }
  /// Whether `kind` and `accepts` let `resource` enter.
  bool admits(const Id& resource) const {
    return (!accepts || accepts->contains(resource)) &&
           (kind.empty() || resources->get_kind(resource) == kind);
  }
  /// Returns the first member of `filter` that it admits, or null.
  const Id* find_admitted_member(const ResourceFilter& filter) const;
  /// Whether the free space depends on the resource.
  bool is_restricted() const {
    return accepts || !kind.empty() || slots != unlimited || capacity_per_resource != unlimited;
  }
  /// Whether it depends on the multiblock that contains it.
  bool depends_on_structure() const { return is_proxy || !capacity_stat.empty(); }

  /// Compares the definitions, and not the members of their tags.
  friend bool operator==(const StoreType& lhs, const StoreType& rhs);
};

/// A name has the characters of an id's path, and is not a number.
bool is_valid_store_name(std::string_view name);

/// In declaration order. A proxy is the only store of its block.
using BlockStoreTypes = std::vector<StoreType>;

/// Reads the `store` or `stores` section of the block `root`. Returns an empty list if it has neither.
BlockStoreTypes read_store_types(const Field& root, const ResourceCatalog& resources,
                                 FilterResolver& filters);

/// Returns the field that defines `type` in the block `root`.
Field get_store_field(const Field& root, const StoreType& type);

}  // namespace millwright
