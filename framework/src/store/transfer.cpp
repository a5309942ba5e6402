#include "store/transfer.hpp"

namespace millwright {

const Stack* TransferFilter::find_stack(const StoreEndpoint& source, const Store& store, const Id& after,
                                        const ResourceFilter* subset) const {
  const std::array filters{subset, source_filter, destination_filter};
  const ResourceFilter* search_filter = subset != nullptr          ? subset
                                        : source_filter != nullptr ? source_filter
                                                                   : destination_filter;
  const Contents& contents = store.get_contents();
  const Stack* stack = find_next_stack(contents, search_filter, after);
  for (; stack != nullptr; stack = find_next_stack(contents, search_filter, stack->resource)) {
    const auto contains_stack = [&](const ResourceFilter* filter) {
      return filter == nullptr || filter == search_filter || filter->contains(stack->resource);
    };
    if (std::ranges::all_of(filters, contains_stack) && source.passes(stack->resource) &&
        (kind.empty() || resources->get_kind(stack->resource) == kind)) {
      break;
    }
  }
  return stack;
}

bool TransferFilter::matches_any(const StoreEndpoint& source, const ResourceFilter* subset) const {
  return std::ranges::any_of(
      source.stores, [&](const Store* store) { return find_stack(source, *store, {}, subset) != nullptr; });
}

int64_t AutomaticTransfer::move_resources(int64_t amount) {
  if (destination_.stores.empty()) return 0;
  const bool has_two_passes =
      !destination_.target->owners.empty() && policy_.has_combined_inputs(*destination_.target);
  const int64_t moved = has_two_passes ? run_pass(FeedPolicy::Pass::complete_recipe, amount) : 0;
  return moved + run_pass(FeedPolicy::Pass::fill, amount - moved);
}

bool AutomaticTransfer::depends_on_flows() const {
  return source_.is_flowing() || destination_.is_flowing() ||
         std::ranges::any_of(dependencies_, &StoreBlock::is_flowing);
}

int64_t AutomaticTransfer::run_pass(FeedPolicy::Pass pass, int64_t amount) {
  int64_t moved = 0;
  for (Store* from : source_.stores) {
    for (Id resource; moved < amount;) {
      const Stack* stack = filter_.find_stack(source_, *from, resource);
      if (stack == nullptr || std::ranges::none_of(destination_.stores, &Store::has_free_space)) break;
      resource = stack->resource;
      moved += move_stack(pass, *from, resource, std::min(stack->amount, amount - moved));
    }
  }
  return moved;
}

int64_t AutomaticTransfer::move_stack(FeedPolicy::Pass pass, Store& from, const Id& resource,
                                      int64_t amount) {
  int64_t moved = 0;
  for (Store* to : destination_.list_stores_to_fill(resource)) {
    int64_t count = to != &from ? std::min(amount - moved, to->get_free_space(resource)) : 0;
    if (count > 0 && !to->block.owners.empty())
      count = policy_.limit_amount({pass, source_, filter_, *to, resource, count}, dependencies_);
    moved += count;
    if (is_dry_run_) continue;
    contents_.adjust_amount(from, resource, -count);
    contents_.adjust_amount(*to, resource, count);
  }
  return moved;
}

}  // namespace millwright
