#pragma once

#include "store/pipes.hpp"
#include "store/store_links.hpp"

namespace millwright {

/// A block, and optionally the name of one of its stores.
struct StoreAddress {
  StoreAddress(Pos pos, std::string_view name = {}) : pos(pos), name(name) {}

  Pos pos;
  std::string_view name;
};

/// The stores of a world, with their links and pipes. It validates the operations that commands request.
class Stores {
public:
  /// All arguments must outlive this object.
  Stores(const World& world, ChangeSet& changes, const Multiblocks& multiblocks, FeedPolicy& feed_policy)
      : data(world, changes, multiblocks, feed_policy) {}

  /// For callers that have validated their arguments.
  StoreData data;
  Pipes pipes{data};

  /// Returns whether `catalog` differs from the previous one. Contents above a reduced limit are preserved.
  bool set_catalog(const std::shared_ptr<const StoreCatalog>& catalog);
  /// Call it when recipes have changed, which may unblock any link or extractor.
  void wake_all_transfers();
  /// Call it when the multiblocks in `box` have changed.
  void handle_structure_change(const Box& box);
  /// Erases the links of `block`, and returns what it held.
  Contents clear_block(StoreBlock& block);
  /// Advances one tick, and runs the links and extractors that are due.
  void tick();
  int64_t get_current_tick() const { return data.current_tick; }

  // Each moves as much of `amount` as possible and returns the amount moved.
  Result<int64_t> add_resource(StoreAddress address, const Id& resource, int64_t amount);
  Result<int64_t> take_resource(StoreAddress address, const Id& resource, int64_t amount);
  Result<int64_t> move_resource(StoreAddress from, StoreAddress to, const Id& resource, int64_t amount);

  /// Replaces any link with the same ends, stores and filter.
  Result<> create_link(const StoreLink& link);
  /// Erases the links from `from` to `to` that satisfy `predicate`, and returns their number. Fails if it is
  /// 0.
  Result<size_t> delete_links(Pos from, Pos to, const std::function<bool(const StoreLink&)>& predicate);
  /// Parses a filter that a user has typed. Returns null for `*` or an empty text, and fails if it names a
  /// missing tag.
  Result<FilterPtr> parse_filter(std::string_view text) const;

  /// Fails unless the block is a store, or still has contents or links from when it was one.
  Result<StoreEndpoint> query_stores(StoreAddress address) const;
  /// Returns the total of the stores that query_stores gives, or nothing if it fails.
  Contents get_contents(StoreAddress address) const;
  /// Returns the outgoing links of `pos`, then its incoming links.
  std::vector<const StoreLink*> get_links(Pos pos) const { return links_.get_links_at(pos); }
  /// Appends the links and pipes that lead to the store block at `pos` to `routes`. The running transfer, if
  /// it then waits for `dependencies`, is woken when they or the contents of their sources change.
  void add_supply_routes(Pos pos, SupplyRoutes& routes, BlockList& dependencies);
  size_t get_link_count() const { return links_.size(); }
  void set_link_observer(LinkObserver observer) { links_.set_observer(std::move(observer)); }

  // Precondition for both: the flows of the jobs are restored, and so are the world's blocks.
  void roll_back();
  void read(RowReader& reader);
  void write_all(RowWriter& writer) const;

private:
  Result<StoreEndpoint> require_endpoint(StoreAddress address, StoreAccess access) const;
  Result<> validate_ends(StoreAddress from, StoreAddress to) const;

  StoreLinks links_{data};
};

}  // namespace millwright
