#include "store/supply_routes.hpp"

namespace millwright {
namespace {

// Both return whether `visit` has stopped them.

bool visit_link_stacks(const SupplyRoutes::Link& link, const ResourceFilter& subset,
                       const SupplyRoutes::StackVisitor& visit) {
  const TransferFilter filter{link.filter};
  for (const Store* store : link.source.stores) {
    for (const Stack* stack = filter.find_stack(link.source, *store, {}, &subset); stack != nullptr;
         stack = filter.find_stack(link.source, *store, stack->resource, &subset)) {
      if (link.destination.passes(stack->resource) && visit(*store, stack->resource, link.destination))
        return true;
    }
  }
  return false;
}

bool visit_pipe_stacks(const SupplyRoutes::Pipe& pipe, const ResourceFilter& subset,
                       const SupplyRoutes::StackVisitor& visit) {
  for (const Id& resource : subset.get_members()) {
    const auto* holders = find_or_null(*pipe.supply, resource);
    if (holders == nullptr || (pipe.accepts && !pipe.accepts->contains(resource)) ||
        !pipe.destination.passes(resource))
      continue;
    for (const Store* store : *holders) {
      if (&store->block != pipe.destination.target && store->get_contents().get_amount(resource) > 0 &&
          visit(*store, resource, pipe.destination))
        return true;
    }
  }
  return false;
}

}  // namespace

void SupplyRoutes::for_each_stack(const ResourceFilter& filter, const StackVisitor& visit) const {
  for (const Link& link : links) {
    if (visit_link_stacks(link, filter, visit)) return;
  }
  for (const Pipe& pipe : pipes) {
    if (visit_pipe_stacks(pipe, filter, visit)) return;
  }
}

}  // namespace millwright
