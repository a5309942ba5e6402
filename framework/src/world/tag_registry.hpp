#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "core/containers.hpp"
#include "core/field.hpp"
#include "core/hash.hpp"
#include "world/block_types.hpp"

namespace millwright {

/// A resolved tag.
struct Tag {
  Id id;
  /// In declaration order.
  std::vector<Id> members;
  HashSet<Id> member_set;
  Hash fingerprint;
};

/// Minecraft tags, with the `remove` list of Forge and NeoForge. Tags are resolved lazily, so a pack may
/// contain invalid tags that nothing uses.
class TagRegistry {
public:
  /// Fails if `member` does not exist. Only the suggestion of the error is used.
  using MemberCheck = std::function<Result<>(const Id& member)>;

  /// Adds the entries of one pack's file for the tag `id`.
  void read(const Id& id, const Field& root);
  /// Makes `resolve` fail with `error` for `id` and for the tags that contain it.
  void mark_invalid(const Id& id, Error error) { tags_[id].error = std::move(error); }

  /// Fails if the tag is missing, is cyclic, or has a required entry that does not exist.
  Result<std::shared_ptr<const Tag>> resolve(const Id& id, const MemberCheck& check_member) const;
  Result<std::shared_ptr<const Tag>> resolve(const Id& id, const BlockTypes& types) const;
  bool contains(const Id& id) const { return tags_.contains(id); }
  /// Sorted.
  std::vector<Id> list_ids() const;
  /// Equal for registries that were read from equal files.
  const Hash& get_fingerprint() const { return fingerprint_; }
  /// Returns `roots` and the tags that they name, transitively.
  std::set<Id> find_reachable_tags(std::vector<Id> roots) const;

private:
  struct Entry {
    Id id;
    bool is_tag;
    bool required;
    bool is_removal;
  };
  struct Definition {
    /// Applied in order.
    std::vector<Entry> entries;
    std::optional<Error> error;
  };
  class Resolver;

  std::map<Id, Definition> tags_;
  Hash fingerprint_;
};

}  // namespace millwright
