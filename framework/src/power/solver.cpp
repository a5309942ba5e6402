#include "power/solver.hpp"

#include <algorithm>
#include <numeric>

namespace millwright::power {

namespace {

// Copying a temporary Claim would load its fields before their stores have completed, which stalls the
// processor.
void append_claim(std::vector<Claim>& claims, Milliwatts max_share, uint32_t tier, Vertex vertex,
                  DeviceId device) {
  Claim& claim = claims.emplace_back();
  claim.max_share = max_share;
  claim.tier = tier;
  claim.vertex = vertex;
  claim.device = device;
}

// Returns for how many ticks, including this one, the charge allows `battery` to keep its current flow.
int64_t count_steady_ticks(const Device& device, const Battery& battery, Energy stored) {
  const Milliwatts rate = battery.charge.rate;
  const Energy free_capacity = battery.capacity - stored;
  if (rate == 0) return never_tick;
  if (rate > 0) return (free_capacity - device.flow) / rate + 1;
  if (device.flow < 0) return stored / -rate;
  const bool is_capacity_limited = device.flow >= free_capacity && device.flow < device.watts;
  return is_capacity_limited ? std::max<int64_t>(1, free_capacity / rate) : never_tick;
}

}  // namespace

std::span<SortedDeviceList::Chunk> Solver::get_sorted_chunks(size_t member_index, DeviceKind kind) {
  if ((balances_[member_index].kind_mask & get_kind_bit(kind)) == 0) return {};
  return get_device_group(member_index).get_list(kind).get_sorted_chunks([&](DeviceId id) {
    return devices_.get_sort_key(id);
  });
}

// Calls `visit(key, vertex)` for each device of `kind` in the network, in key order.
template <class Visitor>
void Solver::for_each_in_order(DeviceKind kind, Visitor&& visit) {
  const auto for_each_key = [&](size_t member_index, auto&& visit_key) {
    const Vertex vertex = layout_->members[member_index].vertex;
    for (const SortedDeviceList::Chunk& chunk : get_sorted_chunks(member_index, kind)) {
      for (const SortKey& key : chunk.keys) visit_key(key, vertex);
    }
  };
  matching_members_.clear();
  for (size_t member_index = 0; (kind_mask_ & get_kind_bit(kind)) != 0 && member_index < balances_.size();
       ++member_index) {
    if ((balances_[member_index].kind_mask & get_kind_bit(kind)) != 0)
      matching_members_.push_back(member_index);
  }
  if (matching_members_.size() == 1) return for_each_key(matching_members_.front(), visit);

  merge_entries_.clear();
  for (const size_t member_index : matching_members_) {
    for_each_key(member_index, [&](const SortKey& key, Vertex vertex) {
      merge_entries_.push_back({key, vertex});
    });
  }
  for (const uint32_t index : sort_merge_entries(kind))
    visit(merge_entries_[index].key, merge_entries_[index].vertex);
}

// Returns the indices of `merge_entries_` in key order. Merging adjacent ascending runs of similar size takes
// O(n log k) for k runs. Each device list is one run, and the last order has few if few keys have changed.
std::span<const uint32_t> Solver::sort_merge_entries(DeviceKind kind) {
  std::vector<uint32_t>& order = merge_orders_[static_cast<size_t>(kind)];
  if (order.size() != merge_entries_.size()) {
    order.resize(merge_entries_.size());
    std::iota(order.begin(), order.end(), 0);
  }
  const auto is_less = [&](uint32_t lhs, uint32_t rhs) {
    return merge_entries_[lhs].key < merge_entries_[rhs].key;
  };
  SmallVector<std::vector<uint32_t>::iterator, 40> run_starts;
  for (auto run_end = order.begin(); run_end != order.end();) {
    run_starts.push_back(run_end);
    run_end = std::is_sorted_until(run_end, order.end(), is_less);
    while (run_starts.size() > 1) {
      const auto first = run_starts[run_starts.size() - 2];
      const auto middle = run_starts.back();
      if (run_end != order.end() && middle - first > 2 * (run_end - middle)) break;
      std::inplace_merge(first, middle, run_end, is_less);
      run_starts.pop_back();
    }
  }
  return order;
}

// Sets the supply of each member's vertex to `compute_supply(balance)`, and returns the sum.
template <class SupplyFunction>
Int128 Solver::set_supplies(SupplyFunction&& compute_supply) {
  Int128 total = 0;
  for (size_t index = 0; index < balances_.size(); ++index) {
    const Int128 amount = compute_supply(balances_[index]);
    flow_->set_supply(layout_->members[index].vertex, amount);
    total += amount;
  }
  return total;
}

void Solver::accumulate_shares(std::span<const Claim> claims, Int128 Balance::*field) {
  for (const Claim& claim : claims) balances_[balance_indices_[claim.vertex]].*field += claim.share;
}

void Solver::solve(Layout& layout, int64_t tick) {
  layout_ = &layout;
  flow_ = layout.flow ? layout.flow.get() : &single_vertex_flow_;
  tick_ = tick;
  collect_inputs();
  serve_drains();
  admit_consumers();
  allocate_battery_output();
  allocate_surplus();
  allocate_production();
}

void Solver::collect_inputs() {
  for (auto* claims : {&drains_, &consumers_, &surplus_sinks_, &battery_claims_, &sink_claims_, &producers_})
    claims->clear();
  balance_indices_.resize(std::max<size_t>(balance_indices_.size(), flow_->get_full_region().size()));
  balances_.clear();
  chunk_results_.clear();
  kind_mask_ = 0;
  for (const Layout::Member& member : layout_->members) {
    balance_indices_[member.vertex] = balances_.size();
    const DeviceGroup& group = devices_.groups[member.group];
    balances_.push_back(
        {.production = group.production, .demand = group.demand, .kind_mask = group.kind_mask});
    kind_mask_ |= group.kind_mask;
  }
  for_each_in_order(DeviceKind::surplus_sink, [&](const SortKey& key, Vertex vertex) {
    const Milliwatts max_output = devices_.get_max_output(devices_[key.device], tick_);
    append_claim(surplus_sinks_, max_output, 0, vertex, key.device);
    balances_[balance_indices_[vertex]].battery_output += max_output;
  });
}

void Solver::serve_drains() {
  for_each_in_order(DeviceKind::drain, [&](const SortKey& key, Vertex vertex) {
    const auto tier = static_cast<uint32_t>(drains_.size());
    append_claim(drains_, devices_[key.device].watts, tier, vertex, key.device);
  });
  if (drains_.empty()) return;
  const Int128 total_supply =
      set_supplies([](const Balance& balance) { return balance.production + balance.battery_output; });
  allocate_evenly(*flow_, FlowDirection::upstream, drains_, total_supply);
  accumulate_shares(drains_, &Balance::consumption);
}

void Solver::admit_consumers() {
  const auto compute_unused_supply = [](const Balance& balance) {
    return balance.production + balance.battery_output - balance.consumption;
  };
  margin_ = FlowNetwork::unlimited;
  if (set_supplies([&](const Balance& balance) { return compute_unused_supply(balance) - balance.demand; }) >=
          0 &&
      flow_->route_flow(flow_->get_full_region(), FlowDirection::upstream).empty()) {
    powered_state_ = PoweredState::all;
    for (Balance& balance : balances_) balance.consumption += balance.demand;
    return;
  }
  const Int128 total_supply = set_supplies(compute_unused_supply);
  powered_state_ = total_supply == 0 ? PoweredState::none : PoweredState::some;
  if (total_supply == 0) {
    margin_ = 0;
  } else if (layout_->flow == nullptr && !needs_all_consumer_claims_) {
    admit_by_chunks(total_supply);
  } else {
    for_each_in_order(DeviceKind::consumer, [&](const SortKey& key, Vertex vertex) {
      append_claim(consumers_, key.watts, 0, vertex, key.device);
    });
    margin_ = admit_in_order(*flow_, consumers_, total_supply);
    accumulate_shares(consumers_, &Balance::consumption);
  }
}

// With no edges, feasibility is a comparison of sums. Only chunks whose result may differ from the last solve
// have their consumers visited.
void Solver::admit_by_chunks(Int128 total_supply) {
  balances_[0].consumption += total_supply;
  const bool has_chunk_results = get_device_group(0).published_by_chunks;
  const auto check_fits = [&](Int128 watts) {
    if (watts > total_supply) margin_ = std::min(margin_, watts - total_supply - 1);
    return watts <= total_supply;
  };
  for (SortedDeviceList::Chunk& chunk : get_sorted_chunks(0, DeviceKind::consumer)) {
    const PoweredState powered_state = chunk.total_watts <= total_supply ? PoweredState::all
                                       : check_fits(chunk.min_watts)     ? PoweredState::some
                                                                         : PoweredState::none;
    if (has_chunk_results && powered_state == chunk.powered_state && powered_state != PoweredState::some) {
      if (powered_state == PoweredState::all) total_supply -= chunk.total_watts;
      continue;
    }
    chunk_results_.emplace_back(&chunk, powered_state);
    for (const SortKey& key : chunk.keys) {
      total_supply -=
          consumers_.emplace_back(Claim{key.watts, check_fits(key.watts) ? key.watts : 0, 0, 0, key.device})
              .share;
    }
  }
  balances_[0].consumption -= total_supply;
}

void Solver::allocate_battery_output() {
  std::ranges::copy_if(surplus_sinks_, std::back_inserter(battery_claims_),
                       [](const Claim& claim) { return claim.max_share > 0; });
  if (battery_claims_.empty()) return;
  const Int128 total_supply =
      set_supplies([](const Balance& balance) { return balance.production - balance.consumption; });
  allocate_evenly(*flow_, FlowDirection::downstream, battery_claims_, total_supply);
  for (Balance& balance : balances_) balance.battery_output = 0;
  accumulate_shares(battery_claims_, &Balance::battery_output);
}

// Producers cannot deliver more to a vertex where a battery discharges. A discharging battery therefore needs
// no exclusion here, and its output cannot reach another battery.
void Solver::allocate_surplus() {
  for (const Claim& sink : surplus_sinks_) {
    append_claim(sink_claims_, devices_.get_max_input(devices_[sink.device], tick_), 0, sink.vertex,
                 sink.device);
  }
  if (sink_claims_.empty()) return;
  const Int128 total_supply = set_supplies([](const Balance& balance) {
    return balance.production + balance.battery_output - balance.consumption;
  });
  if (total_supply == 0) return;
  allocate_evenly(*flow_, FlowDirection::upstream, sink_claims_, total_supply);
  accumulate_shares(sink_claims_, &Balance::consumption);
}

void Solver::allocate_production() {
  uint32_t tier = 0;
  for (const DeviceKind kind : {DeviceKind::feed, DeviceKind::producer}) {
    std::optional<int64_t> previous_tier;
    for_each_in_order(kind, [&](const SortKey& key, Vertex vertex) {
      if (std::exchange(previous_tier, key.tier) != key.tier) ++tier;
      append_claim(producers_, devices_[key.device].watts, tier, vertex, key.device);
    });
  }
  if (producers_.empty()) return;
  const Int128 total_supply =
      set_supplies([](const Balance& balance) { return balance.battery_output - balance.consumption; });
  allocate_evenly(*flow_, FlowDirection::downstream, producers_, total_supply);
}

void Solver::publish_results() {
  for (const Claim& claim : consumers_) devices_.set_powered(claim.device, claim.share == claim.max_share);
  for (const Layout::Member& member : layout_->members)
    devices_.set_group_powered_state(member.group, powered_state_);
  for (const auto& [chunk, powered_state] : chunk_results_) chunk->powered_state = powered_state;
  if (powered_state_ == PoweredState::some && layout_->flow == nullptr)
    get_device_group(0).published_by_chunks = true;
  for (const auto* claims : {&drains_, &producers_, &sink_claims_}) {
    for (const Claim& claim : *claims) {
      devices_.set_flow(claim.device, claim.share);
    }
  }
  for (const Claim& claim : battery_claims_) devices_[claim.device].flow -= claim.share;
}

int64_t Solver::update_battery_rates() {
  Int128 steady_tick_count = never_tick;
  Int128 supply_growth_rate = 0;
  for (const Claim& sink : surplus_sinks_) {
    const Device& device = devices_[sink.device];
    if (device.battery == no_index) continue;
    Battery& battery = devices_.batteries[device.battery];
    const Energy stored = battery.charge.get_stored_at(tick_);
    if (const Milliwatts rate = device.flow - battery.draw; rate != battery.charge.rate) {
      battery.charge = {stored, tick_, rate};
      devices_.queue_notification(sink.device);
    }
    steady_tick_count = std::min<Int128>(steady_tick_count, count_steady_ticks(device, battery, stored));
    if (device.flow > 0 && stored < battery.max_output) supply_growth_rate += device.flow;
  }
  if (supply_growth_rate > 0)
    steady_tick_count = std::min(steady_tick_count, margin_ / supply_growth_rate + 1);
  return static_cast<int64_t>(std::min<Int128>(tick_ + steady_tick_count + 1, never_tick));
}

Solver::Shortage Solver::compute_shortage(Layout& layout, DeviceId consumer) {
  needs_all_consumer_claims_ = true;
  solve(layout, devices_.now);
  needs_all_consumer_claims_ = false;
  const Device& device = devices_[consumer];
  const auto claim = std::ranges::find(consumers_, consumer, &Claim::device);
  if (powered_state_ == PoweredState::all || device.watts == 0 ||
      (claim != consumers_.end() && claim->share > 0))
    return {};

  for (Balance& balance : balances_) balance.battery_output = 0;
  for (const Claim& sink : surplus_sinks_)
    balances_[balance_indices_[sink.vertex]].battery_output += sink.max_share;
  for (const Claim& sink_claim : sink_claims_)
    balances_[balance_indices_[sink_claim.vertex]].consumption -= sink_claim.share;
  const auto consumer_member = std::ranges::find(layout.members, device.group, &Layout::Member::group);
  balances_[balance_indices_[consumer_member->vertex]].consumption += device.watts;
  const Int128 total_supply = set_supplies([](const Balance& balance) {
    return balance.production + balance.battery_output - balance.consumption;
  });
  Shortage shortage{.vertices = flow_->route_flow(flow_->get_full_region(), FlowDirection::upstream)};
  for (const Vertex vertex : shortage.vertices) shortage.missing -= flow_->get_surplus(vertex);
  shortage.has_surplus_elsewhere = total_supply + shortage.missing > 0;
  return shortage;
}

}  // namespace millwright::power
