#include "store/resource_filter.hpp"

namespace millwright {

ResourceFilter::ResourceFilter(std::string text, std::vector<Id> members)
    : text_(std::move(text)),
      is_literal_(text_.find_first_of("#,") == std::string::npos),
      first_member_(members.empty() ? Id() : members.front()),
      members_(std::move(members)),
      fingerprint_(first_member_.get_text()) {
  sort_unique(members_);
  if (members_.size() == 1) return;
  member_set_.insert(members_.begin(), members_.end());
  for (const Id& member : members_) fingerprint_ += Hash(member.get_text());
}

bool ResourceFilter::overlaps(const ResourceFilter& other) const {
  if (other.members_.size() < members_.size()) return other.overlaps(*this);
  return std::ranges::any_of(members_, [&](const Id& id) { return other.contains(id); });
}

bool ResourceFilter::is_subset_of(const ResourceFilter& other) const {
  return this == &other || (members_.size() <= other.members_.size() &&
                            std::ranges::all_of(members_, [&](const Id& id) { return other.contains(id); }));
}

const Stack* find_next_stack(const Contents& contents, const ResourceFilter* filter, const Id& after) {
  auto stack =
      after == Id() ? contents.begin() : std::ranges::upper_bound(contents, after, {}, &Stack::resource);
  while (stack != contents.end()) {
    if (filter == nullptr || filter->contains(stack->resource)) return &*stack;
    // In a short list, testing each stack is cheaper than comparing ids by order.
    if (contents.end() - stack <= 8) {
      ++stack;
      continue;
    }
    const auto members = filter->get_members();
    const auto member = std::ranges::lower_bound(members, stack->resource);
    if (member == members.end()) break;
    stack = std::ranges::lower_bound(stack, contents.end(), *member, {}, &Stack::resource);
  }
  return nullptr;
}

}  // namespace millwright
