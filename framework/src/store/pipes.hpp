#pragma once

#include "store/pipe_networks.hpp"

namespace millwright {

struct PipeInfo {
  const PipeType& type;
  const PipeRecord& record;
};

/// What an extractor would do if it were due now.
enum class ExtractorState : uint8_t { ready, no_source, source_empty, no_destination, destinations_full };
constexpr auto get_enum_names(ExtractorState) {
  return make_names("ready", "no_source", "source_empty", "no_destination", "destinations_full");
}

struct PipeNetworkInfo {
  struct Extractor {
    Pos pos;
    Pos source;
    ExtractorState state;
  };

  const PipeType& type;
  /// Includes the extractors.
  size_t pipe_count = 0;
  std::vector<Extractor> extractors;
  /// Those that have a store for the network's kind, in the order in which they are next served.
  std::vector<PipeDestination> destinations;
};

/// The pipes of a world: their settings, and the extractors that move resources through them.
class Pipes {
public:
  /// `data` must outlive this object.
  explicit Pipes(StoreData& data)
      : data_(data), records_(data.world, data.changes), networks_(data, records_) {}

  /// If set, it is called when set_pipe changes a setting.
  std::function<void(Pos)> setting_observer;

  /// Each fails if the block at `pos` is not a pipe.
  Result<PipeInfo> get_pipe_info(Pos pos) const;
  Result<PipeNetworkInfo> get_network_info(Pos pos) const;
  /// Returns nullopt if there is no pipe at `pos`. The id is valid until the next change.
  std::optional<PipeGraph::NetworkId> find_network(Pos pos) const {
    return networks_.graph.find_network(pos);
  }
  /// Changes the settings that are given. A null `accepts` is any resource.
  Result<PipeInfo> set_pipe(Pos pos, const std::optional<FilterPtr>& accepts,
                            std::optional<int32_t> priority);

  /// See Stores::add_supply_routes.
  void add_supply_routes(Pos store, SupplyRoutes& routes, BlockList& dependencies);

  void apply_edit(const Edit& edit);
  /// Call it when the definitions of pipes, stores or tags have changed.
  void rebuild_all_pipes();
  /// Call it when recipes have changed, which may unblock any extractor.
  void wake_all_extractors();

  void roll_back();
  void write_all(RowWriter& writer) const { records_.write_all(writer); }
  /// Precondition: the world's blocks and the current tick are loaded.
  void read(RowReader& reader);

private:
  struct Extractor {
    Pos pos;
    Pos source;
    const PipeType* type;
    FilterPtr accepts;
    TransferScheduler::TransferId transfer = 0;
  };
  /// The result of offering resources to the destinations of a network.
  struct Delivery {
    std::vector<PipeDestination> served;
    BlockList dependencies;
    bool depends_on_flows = false;
  };

  void update_pipes(std::span<const Pos> positions);
  /// Makes the extractor at `pos`, if any, match its block and its record.
  void update_extractor(Pos pos);
  void handle_store_edit(Pos store);
  TransferFilter make_filter(const Extractor& extractor) const;
  void list_supply(PipeGraph::NetworkId id, PipeNetwork& network);
  void run_extractor(const Extractor& extractor);
  Delivery deliver_resources(const Extractor& extractor, const StoreEndpoint& source, PipeNetwork& network);
  ExtractorState get_extractor_state(const Extractor& extractor,
                                     std::span<const PipeDestination> destinations) const;

  StoreData& data_;
  PipeRecords records_;
  PipeNetworks networks_;
  HashMap<Pos, std::unique_ptr<Extractor>> extractors_;
};

}  // namespace millwright
