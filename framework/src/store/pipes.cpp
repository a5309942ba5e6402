#include "store/pipes.hpp"

namespace millwright {

Result<PipeInfo> Pipes::get_pipe_info(Pos pos) const {
  if (const PipeType* type = networks_.graph.find_type(data_.world.get(pos)))
    return PipeInfo{*type, records_.get_record(pos)};
  return fail<"no_pipe", "The {0} at {1} is not a pipe">(data_.world.get_block_state(pos).name, pos);
}

Result<PipeInfo> Pipes::set_pipe(Pos pos, const std::optional<FilterPtr>& accepts,
                                 std::optional<int32_t> priority) {
  if (auto info = get_pipe_info(pos); !info) return info;
  PipeRecord& record = records_.modify(pos);
  const PipeRecord previous = record;
  if (accepts) record.accepts = *accepts ? (*accepts)->get_text() : "";
  record.priority = priority.value_or(record.priority);
  if (record != previous && setting_observer) setting_observer(pos);
  update_extractor(pos);
  networks_.graph.update_terminal(pos);
  return get_pipe_info(pos);
}

Result<PipeNetworkInfo> Pipes::get_network_info(Pos pos) const {
  const auto pipe = get_pipe_info(pos);
  if (!pipe) return fail(pipe);
  const PipeGraph::NetworkId network = *networks_.graph.find_network(pos);
  PipeNetworkInfo info{
      pipe->type, networks_.graph.get_pipe_count(network), {}, networks_.list_destinations(network)};
  std::erase_if(info.destinations, [&](const PipeDestination& destination) {
    const StoreEndpoint endpoint = data_.find_endpoint(destination.get_store_pos(), StoreAccess::input_only);
    return std::ranges::none_of(endpoint.stores, [&](const Store* store) {
      return store->type->kind.empty() || store->type->kind == pipe->type.kind;
    });
  });
  for (const Pos terminal : networks_.graph.list_terminals(network)) {
    if (const auto* extractor = find_or_null(extractors_, terminal))
      info.extractors.push_back(
          {terminal, (*extractor)->source, get_extractor_state(**extractor, info.destinations)});
  }
  return info;
}

ExtractorState Pipes::get_extractor_state(const Extractor& extractor,
                                          std::span<const PipeDestination> destinations) const {
  const StoreEndpoint source = data_.find_endpoint(extractor.source, StoreAccess::link_source);
  TransferFilter filter = make_filter(extractor);
  if (source.stores.empty()) return ExtractorState::no_source;
  if (!filter.matches_any(source)) return ExtractorState::source_empty;
  ExtractorState state = ExtractorState::no_destination;
  for (const PipeDestination& destination : destinations) {
    const StoreEndpoint endpoint = data_.find_endpoint(destination.get_store_pos(), StoreAccess::input_only);
    if (endpoint.target == source.target) continue;
    filter.destination_filter = destination.accepts.get();
    if (AutomaticTransfer(data_.contents, data_.feed_policy, source, endpoint, filter).can_move())
      return ExtractorState::ready;
    state = ExtractorState::destinations_full;
  }
  return state;
}

void Pipes::apply_edit(const Edit& edit) {
  records_.apply_edit(edit);
  if (edit.defined_changes.empty() || data_.blocks.get_catalog().pipes.empty()) return;
  const BlockStates& states = data_.world.get_states();
  std::vector<Pos> pipes;
  std::vector<Pos> stores;
  for (const auto& [pos, before, after] : edit.defined_changes) {
    const PipeType* type = networks_.graph.find_type(after);
    const bool is_same_block = states[before].block.id == states[after].block.id;
    if (is_same_block ? type != nullptr && type->extract
                      : type != nullptr || networks_.graph.find_type(before) != nullptr)
      pipes.push_back(pos);
    if (!is_same_block &&
        (data_.blocks.find_types(before) != nullptr || data_.blocks.find_types(after) != nullptr))
      stores.push_back(pos);
  }
  sort_unique(pipes);
  if (!pipes.empty()) update_pipes(pipes);
  if (networks_.graph.empty()) return;
  for (const Pos store : stores) handle_store_edit(store);
}

void Pipes::update_pipes(std::span<const Pos> positions) {
  networks_.graph.update_pipes(positions);
  for (const Pos pos : positions) {
    update_extractor(pos);
    if (!networks_.graph.is_terminal(pos)) continue;
    // What may enter a machine depends on the networks that reach it.
    for (const Direction side : all_directions) {
      if (StoreBlock* block = data_.blocks.find_existing_block(pos + to_offset(side)))
        data_.notifier.notify_watchers(*block);
    }
  }
}

void Pipes::handle_store_edit(Pos store) {
  for (const Direction side : all_directions) {
    networks_.graph.update_terminal(store + to_offset(side));
    if (const auto* extractor = find_or_null(extractors_, store + to_offset(side)))
      data_.scheduler.wake_transfer((*extractor)->transfer);
  }
}

void Pipes::update_extractor(Pos pos) {
  if (const auto previous = extractors_.find(pos); previous != extractors_.end()) {
    data_.scheduler.erase_transfer(previous->second->transfer);
    extractors_.erase(previous);
  }
  const PipeType* type = networks_.graph.find_type(data_.world.get(pos));
  if (type == nullptr || !type->extract) return;
  if (!records_.get_record(pos).creation_tick) records_.modify(pos).creation_tick = data_.current_tick;
  const PipeRecord& record = records_.get_record(pos);
  const Pos source = pos - to_offset(data_.world.get_block_state(pos).facing);
  auto& extractor = extractors_[pos];
  extractor =
      std::make_unique<Extractor>(Extractor{pos, source, type, data_.filters.resolve(record.accepts)});
  extractor->transfer =
      data_.scheduler.add_transfer({record.turn, pos, pos}, *record.creation_tick, type->extract->ticks,
                                   [this, running = extractor.get()] { run_extractor(*running); },
                                   {std::as_bytes(std::span(extractor.get(), 1))});
}

void Pipes::rebuild_all_pipes() {
  for (const auto& [pos, extractor] : std::exchange(extractors_, {}))
    data_.scheduler.erase_transfer(extractor->transfer);
  networks_.clear();
  if (data_.blocks.get_catalog().pipes.empty()) return;
  std::vector<Pos> pipes;
  data_.world.for_each_matching_block(
      world_bounds, [&](StateId state) { return networks_.graph.find_type(state) != nullptr; },
      [&](Pos pos, StateId) { pipes.push_back(pos); });
  update_pipes(pipes);
}

void Pipes::wake_all_extractors() {
  for (const auto& [pos, extractor] : extractors_) data_.scheduler.wake_transfer(extractor->transfer);
}

TransferFilter Pipes::make_filter(const Extractor& extractor) const {
  return {.source_filter = extractor.accepts.get(),
          .kind = extractor.type->kind,
          .resources = &data_.blocks.get_catalog().resources};
}

void Pipes::add_supply_routes(Pos store, SupplyRoutes& routes, BlockList& dependencies) {
  for (const Direction side : all_directions) {
    const Pos pipe = store + to_offset(side);
    const auto id = networks_.graph.find_network(pipe);
    if (!id || extractors_.contains(pipe)) continue;
    PipeNetwork& network = networks_.get_network(pipe);
    // A flow adds a resource to a source without reporting it.
    if (!network.supply || (!network.flowing_sources.empty() && network.supply_tick != data_.current_tick))
      list_supply(*id, network);
    if (const auto reader = data_.scheduler.find_running_transfer()) network.supply_readers.insert(*reader);
    dependencies.insert(dependencies.end(), network.flowing_sources.begin(), network.flowing_sources.end());
    routes.pipes.push_back({&*network.supply, data_.find_endpoint(store, StoreAccess::input_only),
                            data_.filters.resolve(records_.get_record(pipe).accepts)});
  }
}

void Pipes::list_supply(PipeGraph::NetworkId id, PipeNetwork& network) {
  PipeSupply& supply = network.supply.emplace();
  network.supply_tick = data_.current_tick;
  network.flowing_sources.clear();
  for (const Pos terminal : networks_.graph.list_terminals(id)) {
    const auto* extractor = find_or_null(extractors_, terminal);
    if (extractor == nullptr) continue;
    const StoreEndpoint source = data_.find_endpoint((*extractor)->source, StoreAccess::link_source);
    if (source.block == nullptr) continue;
    data_.notifier.watch(*source.block, StoreWatcher::pipe_sources);
    if (source.is_flowing()) network.flowing_sources.push_back(source.target);
    const TransferFilter filter = make_filter(**extractor);
    for (const Store* store : source.stores) {
      for (const Stack* stack = filter.find_stack(source, *store); stack != nullptr;
           stack = filter.find_stack(source, *store, stack->resource))
        supply[stack->resource].push_back(store);
    }
  }
}

void Pipes::run_extractor(const Extractor& extractor) {
  const StoreEndpoint source = data_.find_endpoint(extractor.source, StoreAccess::link_source);
  // Placing a store wakes it.
  if (source.block == nullptr) return;
  if (const TransferFilter filter = make_filter(extractor); !filter.matches_any(source))
    return wait_for_source(data_.scheduler, source, filter, "");
  PipeNetwork& network = networks_.get_network(extractor.pos);
  Delivery delivery = deliver_resources(extractor, source, network);
  for (PipeDestination& destination : delivery.served) {
    network.open_destinations.erase(destination);
    destination.turn = records_.modify(destination.pipe).delivery_turns[destination.side] =
        data_.next_turn.increment();
    network.open_destinations.insert(destination);
  }
  if (!delivery.served.empty())
    return data_.scheduler.finish_move(records_.modify(extractor.pos).turn = data_.next_turn.increment());
  if (delivery.depends_on_flows) data_.scheduler.wait_at_most_one_period();
  network.blocked_extractors.insert(extractor.transfer);
  data_.scheduler.wait_for_changes(*source.block,
                                   {delivery.dependencies.data(), delivery.dependencies.size()});
}

Pipes::Delivery Pipes::deliver_resources(const Extractor& extractor, const StoreEndpoint& source,
                                         PipeNetwork& network) {
  Delivery delivery;
  TransferFilter filter = make_filter(extractor);
  const TransferFilter source_filter = filter;
  int64_t remaining = extractor.type->extract->amount;
  for (auto next = network.open_destinations.begin(); next != network.open_destinations.end();) {
    const StoreEndpoint destination = data_.find_endpoint(next->get_store_pos(), StoreAccess::input_only);
    if (std::ranges::none_of(destination.stores, &Store::has_free_space) && !destination.is_flowing()) {
      next = networks_.mark_full(network, next);
      continue;
    }
    filter.destination_filter = next->accepts.get();
    AutomaticTransfer transfer(data_.contents, data_.feed_policy, source, destination, filter);
    if (const int64_t moved = destination.target != source.target ? transfer.move_resources(remaining) : 0) {
      delivery.served.push_back(*next);
      remaining -= moved;
      if (remaining == 0 || !source_filter.matches_any(source)) break;
    }
    const BlockList& dependencies = transfer.get_dependencies();
    delivery.dependencies.insert(delivery.dependencies.end(), dependencies.begin(), dependencies.end());
    delivery.depends_on_flows |= transfer.depends_on_flows();
    ++next;
  }
  return delivery;
}

void Pipes::roll_back() {
  for (const Pos pos : records_.roll_back()) {
    update_extractor(pos);
    networks_.graph.update_terminal(pos);
  }
}

void Pipes::read(RowReader& reader) {
  records_.read(reader, data_.current_tick);
  rebuild_all_pipes();
}

}  // namespace millwright
