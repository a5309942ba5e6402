#pragma once

#include "store/pipe_graph.hpp"
#include "store/pipe_records.hpp"
#include "store/store_data.hpp"
#include "store/supply_routes.hpp"

namespace millwright {

/// A store block that a pipe touches.
struct PipeDestination {
  Pos pipe;
  Direction side;
  int32_t priority = 0;
  int64_t turn = 0;
  /// Null for any resource.
  FilterPtr accepts;

  Pos get_store_pos() const { return pipe + to_offset(side); }

  /// The order in which they are served.
  friend bool operator<(const PipeDestination& lhs, const PipeDestination& rhs) {
    return std::tuple(rhs.priority, lhs.turn, lhs.get_store_pos(), lhs.pipe) <
           std::tuple(lhs.priority, rhs.turn, rhs.get_store_pos(), rhs.pipe);
  }
};

struct PipeNetwork {
  std::set<PipeDestination> open_destinations;
  /// Those with no free space, by the position of the store. No extractor visits them until that store
  /// changes.
  std::multimap<Pos, PipeDestination> full_destinations;
  /// The extractors that no destination has accepted anything from. May contain stale ids.
  HashSet<TransferScheduler::TransferId> blocked_extractors;

  /// Listed on demand, and discarded when a source gains a resource or is reconfigured.
  std::optional<PipeSupply> supply;
  int64_t supply_tick = 0;
  /// The sources that change on each tick, as of `supply`.
  BlockList flowing_sources;
  /// The transfers that have read `supply` since a source last changed. May contain stale ids.
  HashSet<TransferScheduler::TransferId> supply_readers;
};

/// Lists the destinations of each network on first use, and caches them until its terminals change.
class PipeNetworks {
public:
  /// Both arguments must outlive this object.
  PipeNetworks(StoreData& data, const PipeRecords& records);

  PipeGraph graph;

  /// Precondition: there is a pipe at `pos`.
  PipeNetwork& get_network(Pos pos);
  /// A store that several pipes with equal settings touch is listed once.
  std::vector<PipeDestination> list_destinations(PipeGraph::NetworkId network) const;
  /// Moves `destination` to the full destinations of `network`, and returns the next open one.
  std::set<PipeDestination>::iterator mark_full(PipeNetwork& network,
                                                std::set<PipeDestination>::iterator destination);
  /// Discards the cached destinations of `network`, and wakes its blocked extractors.
  void invalidate_network(PipeGraph::NetworkId network);
  void clear();

private:
  template <class Visitor>
  void for_each_adjacent_network(Pos store, Visitor&& visit);
  void wake_transfers(HashSet<TransferScheduler::TransferId>& ids);
  bool handle_source_change(Pos store, const StoreChange& change);
  void reopen_destinations(Pos store);

  StoreData& data_;
  const PipeRecords& records_;
  HashMap<PipeGraph::NetworkId, std::unique_ptr<PipeNetwork>> networks_;
};

}  // namespace millwright
