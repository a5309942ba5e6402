#pragma once

#include "store/transfer.hpp"

namespace millwright {

/// By resource: the stores from which the extractors of one network could take it. Some may have run out.
using PipeSupply = HashMap<Id, SmallVector<const Store*, 1>>;

/// The links and pipes that lead to some blocks. It is valid until a store, a link or a pipe changes.
struct SupplyRoutes {
  /// Returns true to stop.
  using StackVisitor =
      std::function<bool(const Store& source, const Id& resource, const StoreEndpoint& destination)>;

  struct Link {
    StoreEndpoint source;
    StoreEndpoint destination;
    /// Null for any resource.
    const ResourceFilter* filter;
  };

  struct Pipe {
    const PipeSupply* supply;
    StoreEndpoint destination;
    /// Null for any resource.
    FilterPtr accepts;
  };

  /// Visits each stack of a member of `filter` that a route could move, once for each route.
  void for_each_stack(const ResourceFilter& filter, const StackVisitor& visit) const;

  std::vector<Link> links;
  std::vector<Pipe> pipes;
};

}  // namespace millwright
