#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/containers.hpp"
#include "store/contents.hpp"

namespace millwright {

/// A resource, a tag or a list of those, with its tags resolved.
class ResourceFilter {
public:
  /// `members` are in declaration order, and may repeat.
  ResourceFilter(std::string text, std::vector<Id> members);

  /// The terms, separated by commas: `#c:ores,t:coal`.
  const std::string& get_text() const { return text_; }
  /// Whether the text is one resource id.
  bool is_literal() const { return is_literal_; }
  /// Sorted.
  std::span<const Id> get_members() const { return members_; }
  /// The first in declaration order, or the empty id if there is none.
  const Id& get_first_member() const { return first_member_; }
  const Hash& get_fingerprint() const { return fingerprint_; }

  bool contains(const Id& resource) const {
    return members_.size() == 1 ? resource == first_member_ : member_set_.contains(resource);
  }
  bool overlaps(const ResourceFilter& other) const;
  bool is_subset_of(const ResourceFilter& other) const;

private:
  std::string text_;
  bool is_literal_;
  Id first_member_;
  std::vector<Id> members_;
  /// Empty if there is only one member.
  HashSet<Id> member_set_;
  Hash fingerprint_;
};

using FilterPtr = std::shared_ptr<const ResourceFilter>;

/// Returns the first stack of `contents` that `filter` contains and whose id is above `after`, or null. A
/// null `filter` contains every resource. It skips through whichever of the two is sparser.
const Stack* find_next_stack(const Contents& contents, const ResourceFilter* filter, const Id& after = {});

}  // namespace millwright
