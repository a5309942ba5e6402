#include "store/contents.hpp"

namespace millwright {

namespace {

/// Returns the stack of `resource`, or the end. In a short list, testing for equality is cheaper than
/// ordering.
auto find_stack(auto& stacks, const Id& resource) {
  if (stacks.size() <= 8) return std::ranges::find(stacks, resource, &Stack::resource);
  const auto it = std::ranges::lower_bound(stacks, resource, {}, &Stack::resource);
  return it != stacks.end() && it->resource == resource ? it : stacks.end();
}

}  // namespace

int64_t Contents::get_amount(const Id& resource) const {
  const auto it = find_stack(stacks_, resource);
  return it != stacks_.end() ? it->amount : 0;
}

void Contents::add(const Id& resource, int64_t amount) {
  if (amount == 0) return;
  total_ += amount;
  const auto it = find_stack(stacks_, resource);
  if (it == stacks_.end()) {
    stacks_.insert(std::ranges::lower_bound(stacks_, resource, {}, &Stack::resource), {resource, amount});
    return;
  }
  it->amount += amount;
  if (it->amount == 0) stacks_.erase(it);
}

void Contents::add(const Contents& other, int64_t multiplier) {
  for (const auto& [resource, amount] : other) add(resource, amount * multiplier);
}

}  // namespace millwright
