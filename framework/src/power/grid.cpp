#include "millwright/power/grid.hpp"

#include <stdexcept>

#include "power/solver.hpp"

namespace millwright {

using namespace power;
using DeviceRole = Topology::DeviceRole;

namespace {

void require_non_negative(std::initializer_list<int64_t> amounts) {
  if (std::min(amounts) < 0) throw std::out_of_range("power and energy cannot be negative");
}

DeviceKind to_device_kind(NodeType type) {
  if (type == NodeType::producer) return DeviceKind::producer;
  return type == NodeType::consumer ? DeviceKind::consumer : DeviceKind::surplus_sink;
}

}  // namespace

PowerGrid::PowerGrid(int64_t now)
    : topology_(std::make_unique<Topology>()), solver_(std::make_unique<Solver>(topology_->devices)) {
  topology_->devices.now = now;
}
PowerGrid::PowerGrid(PowerGrid&&) noexcept = default;
PowerGrid& PowerGrid::operator=(PowerGrid&&) noexcept = default;
PowerGrid::~PowerGrid() = default;

PowerNode PowerGrid::add(const NodeSpec& spec, NodeLocation location, PowerNode neighbour) {
  require_non_negative({spec.watts, spec.capacity, spec.max_input, spec.max_output});
  if (!world_bounds.contains(location.pos)) throw std::out_of_range("location.pos is outside world_bounds");
  ++topology_revision_;
  const PowerNode node = topology_->add_node(location.pos, neighbour);
  if (topology_->adopt_queued_devices(node, location.rank)) queued_nodes_.push_back(node);
  if (spec.type == NodeType::connector) return node;

  Device device{.watts = spec.watts, .rank = location.rank, .kind = to_device_kind(spec.type)};
  if (device.kind != DeviceKind::surplus_sink) device.priority = spec.priority;
  device.powered = spec.type == NodeType::consumer && spec.watts == 0;
  if (spec.type == NodeType::battery) {
    device.watts = spec.max_input;
    device.battery = topology_->devices.batteries.allocate();
    topology_->devices.batteries[device.battery] = {spec.capacity, spec.max_output};
  }
  topology_->add_device(node, DeviceRole::primary, device);
  return node;
}

void PowerGrid::remove(std::span<const PowerNode> nodes) {
  for (const PowerNode node : nodes) {
    if (!callbacks_.empty() && topology_->get_device(node) != no_index)
      callbacks_.erase(get_callback_key(node));
  }
  ++topology_revision_;
  topology_->erase_nodes(nodes);
}

void PowerGrid::join(PowerNode a, PowerNode b) {
  ++topology_revision_;
  topology_->join(a, b);
}

void PowerGrid::unjoin(PowerNode a, PowerNode b) {
  ++topology_revision_;
  topology_->unjoin(a, b);
}

PowerEdge PowerGrid::connect(PowerNode from, PowerNode to, const EdgeSpec& spec) {
  require_non_negative({spec.limit.value_or(0)});
  ++topology_revision_;
  return topology_->connect(from, to, spec);
}

void PowerGrid::disconnect(PowerEdge edge) {
  ++topology_revision_;
  topology_->disconnect(edge);
}

void PowerGrid::set_switch(PowerEdge edge, bool on) {
  ++topology_revision_;
  topology_->set_closed(edge, on);
}

uint32_t PowerGrid::require_device(PowerNode node) const {
  const DeviceId id = topology_->get_device(node);
  if (id == no_index)
    throw std::invalid_argument("node is a connector; expected a producer, consumer, acceptor or battery");
  return id;
}

template <class Modifier>
void PowerGrid::modify_device(uint32_t id, Modifier&& modify) {
  Devices& devices = topology_->devices;
  const uint32_t group = devices[id].group;
  devices.remove_from_group(id);
  modify(devices[id]);
  devices.add_to_group(id, group);
  topology_->networks.mark_dirty(topology_->get_network_id(devices[id].node));
}

bool PowerGrid::set_watts(PowerNode node, Milliwatts watts) {
  require_non_negative({watts});
  const DeviceId id = require_device(node);
  if (topology_->devices[id].watts == watts) return false;
  modify_device(id, [&](Device& device) { device.watts = watts; });
  if (topology_->devices[id].watched) topology_->devices.queue_notification(id);
  return true;
}

void PowerGrid::set_priority(PowerNode node, int32_t priority) {
  const DeviceId id = require_device(node);
  if (topology_->devices[id].priority == priority || topology_->devices[id].kind == DeviceKind::surplus_sink)
    return;
  modify_device(id, [&](Device& device) { device.priority = priority; });
}

void PowerGrid::set_charge(PowerNode node, Charge charge) {
  require_non_negative({charge.get_stored_at(get_current_tick())});
  Device& device = topology_->devices[require_device(node)];
  if (device.battery == no_index) throw std::invalid_argument("set_charge: node is not a battery");
  topology_->devices.batteries[device.battery].charge = charge;
  device.flow = charge.rate + topology_->devices.batteries[device.battery].draw;
  topology_->networks.mark_dirty(topology_->get_network_id(node));
}

bool PowerGrid::set_draw(PowerNode node, Milliwatts draw) {
  const Device& device = topology_->devices[require_device(node)];
  if (device.battery == no_index || topology_->devices.batteries[device.battery].max_output > 0) {
    throw std::invalid_argument("set_draw: node is not a battery with max_output 0");
  }
  Battery& battery = topology_->devices.batteries[device.battery];
  if (battery.draw == draw) return false;
  const Charge charge{battery.charge.get_stored_at(get_current_tick() - 1), get_current_tick() - 1,
                      device.flow - draw};
  require_non_negative({draw, charge.get_stored_at(get_current_tick())});
  battery.draw = draw;
  set_charge(node, charge);
  return true;
}

void PowerGrid::set_queued(PowerNode node, Milliwatts production, Milliwatts demand, uint16_t rank) {
  require_non_negative({production, demand});
  for (const auto& [role, kind, watts] : {std::tuple{DeviceRole::feed, DeviceKind::feed, production},
                                          {DeviceRole::drain, DeviceKind::drain, demand}}) {
    DeviceId id = topology_->get_device(node, role);
    if (id == no_index && watts == 0) continue;
    if (id == no_index) {
      id = topology_->add_device(node, role, {.rank = rank, .kind = kind});
      queued_nodes_.push_back(node);
    }
    topology_->devices[id].queued = watts;
  }
}

void PowerGrid::apply_queued_power() {
  topology_->clear_orphaned_devices();
  sort_unique(queued_nodes_);
  std::erase_if(queued_nodes_, [&](PowerNode node) {
    bool is_exhausted = true;
    for (const DeviceRole role : {DeviceRole::feed, DeviceRole::drain}) {
      const DeviceId id = topology_->get_device(node, role);
      if (id == no_index || topology_->devices[id].queued == 0) {
        topology_->remove_device(node, role);
        continue;
      }
      modify_device(id, [](Device& device) { device.watts = std::exchange(device.queued, 0); });
      is_exhausted = false;
    }
    return is_exhausted;
  });
}

PowerGrid::CallbackKey PowerGrid::get_callback_key(PowerNode node) const {
  const Device& device = topology_->devices[require_device(node)];
  return {device.packed_pos, device.rank, node};
}

void PowerGrid::set_callback(PowerNode node, PowerCallback callback) {
  const NodeType type = get_spec(node).type;
  if (!supports_callback(type)) {
    throw std::invalid_argument("set_callback: node is not a producer or an acceptor");
  }
  const bool is_acceptor = type == NodeType::acceptor;
  if (callback) {
    callbacks_.insert_or_assign(get_callback_key(node), Callback{std::move(callback), node, is_acceptor});
  } else if (callbacks_.erase(get_callback_key(node)) == 0) {
    return;
  }
  if (is_acceptor) topology_->networks.mark_dirty(topology_->get_network_id(node));
}

void PowerGrid::restore_last_tick(PowerNode node, Milliwatts flow, bool powered) {
  const DeviceId id = require_device(node);
  modify_device(id, [&](Device& device) {
    device.flow = flow;
    device.powered = powered;
  });
  topology_->devices[id].was_powered = powered;
}

void PowerGrid::set_watched(PowerNode node, bool watched) {
  topology_->devices.set_watched(require_device(node), watched);
}

void PowerGrid::set_watch_all(bool watched) {
  topology_->devices.watching_all = watched;
}

}  // namespace millwright
