#include "store/pipe_networks.hpp"

namespace millwright {

PipeNetworks::PipeNetworks(StoreData& data, const PipeRecords& records)
    : graph(data.world, data.blocks, [this](PipeGraph::NetworkId network) { invalidate_network(network); }),
      data_(data),
      records_(records) {
  data.notifier.set_callback(StoreWatcher::pipes, [this](const StoreBlock& block, const StoreChange&) {
    reopen_destinations(block.pos);
    return false;
  });
  data.notifier.set_callback(StoreWatcher::pipe_sources,
                             [this](const StoreBlock& block, const StoreChange& change) {
                               return handle_source_change(block.pos, change);
                             });
}

PipeNetwork& PipeNetworks::get_network(Pos pos) {
  const PipeGraph::NetworkId id = *graph.find_network(pos);
  auto& network = networks_[id];
  if (network) return *network;
  const std::vector<PipeDestination> destinations = list_destinations(id);
  network = std::make_unique<PipeNetwork>(PipeNetwork{{destinations.begin(), destinations.end()}});
  return *network;
}

std::vector<PipeDestination> PipeNetworks::list_destinations(PipeGraph::NetworkId network) const {
  std::vector<PipeDestination> destinations;
  std::set<std::tuple<Pos, int32_t, std::string_view>> seen;
  for (const Pos pipe : graph.list_terminals(network)) {
    if (graph.find_type(data_.world.get(pipe))->extract) continue;
    const PipeRecord& record = records_.get_record(pipe);
    for (const Direction side : all_directions) {
      const Pos store = pipe + to_offset(side);
      if (data_.blocks.find_types(data_.world.get(store)) == nullptr ||
          !seen.emplace(store, record.priority, record.accepts).second) {
        continue;
      }
      destinations.push_back(
          {pipe, side, record.priority, record.delivery_turns[side], data_.filters.resolve(record.accepts)});
    }
  }
  std::sort(destinations.begin(), destinations.end());
  return destinations;
}

std::set<PipeDestination>::iterator PipeNetworks::mark_full(PipeNetwork& network,
                                                            std::set<PipeDestination>::iterator destination) {
  const Pos store = destination->get_store_pos();
  data_.notifier.watch(*data_.blocks.find_block(store), StoreWatcher::pipes);
  network.full_destinations.emplace(store, *destination);
  return network.open_destinations.erase(destination);
}

/// Visits the cached network of each pipe that touches `store`.
template <class Visitor>
void PipeNetworks::for_each_adjacent_network(Pos store, Visitor&& visit) {
  for (const Direction side : all_directions) {
    const auto id = graph.find_network(store + to_offset(side));
    if (const auto* cached = id ? find_or_null(networks_, *id) : nullptr) visit(**cached);
  }
}

void PipeNetworks::reopen_destinations(Pos store) {
  for_each_adjacent_network(store, [&](PipeNetwork& network) {
    const auto [first, last] = network.full_destinations.equal_range(store);
    if (first == last) return;
    for (auto entry = first; entry != last; ++entry) network.open_destinations.insert(entry->second);
    network.full_destinations.erase(first, last);
    wake_transfers(network.blocked_extractors);
  });
}

/// Returns whether the supply of a network still refers to `store`.
bool PipeNetworks::handle_source_change(Pos store, const StoreChange& change) {
  bool is_listed = false;
  for_each_adjacent_network(store, [&](PipeNetwork& network) {
    if (change.kind == StoreChange::Kind::appeared || change.kind == StoreChange::Kind::reconfigured)
      network.supply.reset();
    is_listed |= network.supply.has_value();
    wake_transfers(network.supply_readers);
  });
  return is_listed;
}

void PipeNetworks::wake_transfers(HashSet<TransferScheduler::TransferId>& ids) {
  for (const auto id : std::exchange(ids, {})) data_.scheduler.wake_transfer(id);
}

void PipeNetworks::invalidate_network(PipeGraph::NetworkId network) {
  const auto cached = networks_.find(network);
  if (cached == networks_.end()) return;
  wake_transfers(cached->second->blocked_extractors);
  wake_transfers(cached->second->supply_readers);
  networks_.erase(cached);
}

void PipeNetworks::clear() {
  networks_.clear();
  graph.clear();
}

}  // namespace millwright
