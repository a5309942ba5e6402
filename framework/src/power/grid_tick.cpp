#include <bit>

#include "millwright/power/grid.hpp"
#include "power/solve_prefetch.hpp"
#include "power/solver.hpp"

namespace millwright {

using namespace power;

/// The state of the acceptor callbacks of one network during one tick.
struct PowerGrid::AcceptorPass {
  /// Solving again after every decline would be quadratic, so beyond this count it is done only when the
  /// count reaches a power of two.
  static constexpr size_t max_eager_declines = 16;

  NetworkId network = no_index;
  std::vector<Callback*> acceptors;
  size_t called_count = 0;
  size_t decline_count = 0;
  /// How many callback results the next offer must reflect, and how many the cached offers reflect.
  size_t applied_count = 0;
  size_t cached_applied_count = SIZE_MAX;
  /// Whether an input or a callback result differs from the last tick. While false, the cached offers are
  /// valid.
  bool changed = false;

  void solve(Topology& topology, Solver& solver, size_t result_count) const {
    const auto get_device = [&](size_t index) -> Device& {
      return topology.devices[topology.get_device(acceptors[index]->node)];
    };
    for (size_t index = 0; index < result_count; ++index)
      get_device(index).declined = get_device(index).watts - acceptors[index]->accepted;
    solver.solve(topology.networks.get_or_create_layout(network), topology.devices.now - 1);
    for (size_t index = 0; index < result_count; ++index) get_device(index).declined = 0;
  }
};

void PowerGrid::tick() {
  Devices& devices = topology_->devices;
  notifications_.clear();
  failures_.clear();
  apply_queued_power();
  ++devices.now;
  topology_->networks.take_dirty_networks(devices.now, dirty_networks_);
  if (!callbacks_.empty()) run_acceptor_callbacks();
  for (std::span<const NetworkId> upcoming = dirty_networks_; !upcoming.empty();
       upcoming = upcoming.subspan(1)) {
    prefetch_solves(*topology_, upcoming);
    solver_->solve(topology_->networks.get_or_create_layout(upcoming.front()), devices.now - 1);
    commit_solve(upcoming.front());
  }
  for (const auto& [key, callback] : callbacks_) {
    if (!callback.is_acceptor) invoke_callback(callback, get_flow(callback.node));
  }
  devices.drain_notifications([&](const Device& device) {
    Notification& notification = notifications_.emplace_back();
    notification.node = device.node;
    notification.flipped =
        device.kind == DeviceKind::consumer && device.was_powered != devices.is_powered(device);
    notification.is_battery = device.battery != no_index;
    notification.is_watched = device.watched;
    notification.pos = unpack_position(device.packed_pos);
    if (notification.is_battery) notification.charge = devices.batteries[device.battery].charge;
  });
}

// Publishes the solver's last result as the result of this tick.
void PowerGrid::commit_solve(uint32_t network) {
  solver_->publish_results();
  topology_->networks.set_expiry(network, solver_->update_battery_rates());
  ++topology_->networks.get_network(network).solve_count;
}

void PowerGrid::recompute_last_tick() {
  Devices& devices = topology_->devices;
  topology_->networks.take_dirty_networks(devices.now, dirty_networks_);
  for (const NetworkId network : dirty_networks_) {
    solver_->solve(topology_->networks.get_or_create_layout(network), devices.now - 1);
    solver_->publish_results();
    topology_->networks.mark_dirty(network);
  }
  devices.reset_flip_baseline();
}

void PowerGrid::run_acceptor_callbacks() {
  HashMap<NetworkId, AcceptorPass> passes;
  for (auto& [key, callback] : callbacks_) {
    if (callback.is_acceptor) passes[topology_->get_network_id(callback.node)].acceptors.push_back(&callback);
  }
  std::erase_if(dirty_networks_, [&](NetworkId network) {
    AcceptorPass* pass = find_or_null(passes, network);
    if (pass != nullptr) pass->changed = true;
    return pass != nullptr;
  });
  for (auto& [key, callback] : callbacks_) {
    if (!callback.is_acceptor) continue;
    const NetworkId network = topology_->get_network_id(callback.node);
    AcceptorPass& pass = passes[network];
    pass.network = network;
    offer_to_acceptor(callback, pass);
    if (pass.called_count < pass.acceptors.size() || !pass.changed) continue;
    pass.solve(*topology_, *solver_, pass.called_count);
    commit_solve(network);
  }
}

void PowerGrid::offer_to_acceptor(Callback& callback, AcceptorPass& pass) {
  if (pass.changed && pass.cached_applied_count != pass.applied_count) {
    pass.solve(*topology_, *solver_, pass.applied_count);
    pass.cached_applied_count = pass.applied_count;
    HashMap<PowerNode, Milliwatts> shares;
    for (const Claim& claim : solver_->get_sink_claims())
      shares[topology_->devices[claim.device].node] = claim.share;
    for (Callback* pending_callback : std::span(pass.acceptors).subspan(pass.called_count))
      pending_callback->offer = shares[pending_callback->node];
  }
  const Milliwatts accepted =
      std::clamp<Milliwatts>(invoke_callback(callback, callback.offer), 0, callback.offer);
  if (std::exchange(callback.accepted, accepted) != accepted) pass.changed = true;
  ++pass.called_count;
  if (accepted == callback.offer) return;
  if (++pass.decline_count <= AcceptorPass::max_eager_declines || std::has_single_bit(pass.decline_count)) {
    pass.applied_count = pass.called_count;
  }
}

Milliwatts PowerGrid::invoke_callback(const Callback& callback, Milliwatts amount) {
  try {
    return callback.function(amount);
  } catch (const std::exception& error) {
    failures_.push_back({callback.node, error.what()});
  } catch (...) {
    failures_.push_back({callback.node, "the callback threw an exception not derived from std::exception"});
  }
  return 0;
}

}  // namespace millwright
