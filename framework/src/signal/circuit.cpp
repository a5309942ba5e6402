#include "signal/circuit.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace millwright::signal {

std::span<const Circuit::Element> Circuit::step() {
  delayed_gates_.clear();
  stepped_gates_ = gates_.step(delayed_gates_);
  if (stepped_gates_.empty()) return delayed_gates_;
  for (const ElementMask& gates : stepped_gates_) flip_count_ += std::popcount(gates.bits);
  gates_.toggle_inputs(fanouts_.collect_inputs(stepped_gates_, uncached_gates_));
  propagate_uncached_flips();
  return delayed_gates_;
}

void Circuit::propagate_uncached_flips() {
  // The nets of a large circuit do not fit in the processor's cache, so each is prefetched a few gates ahead.
  constexpr size_t prefetch_distance = 8;
  for (size_t index = 0; index < uncached_gates_.size(); ++index) {
    const Element later_gate =
        uncached_gates_[std::min(index + prefetch_distance, uncached_gates_.size() - 1)];
    if (const Graph::Component id = states_[later_gate].output_net; id != none)
      __builtin_prefetch(&nets_[id]);
    const Element gate = uncached_gates_[index];
    if (states_[gate].output_net == none) continue;
    Net& net = nets_[states_[gate].output_net];
    update_driver_count(net, gates_.is_output_on(gate));
    if (net.driver_count > 1 || net.listener_count > 0) continue;
    net.cached_driver = gate;
    fanouts_.insert(gate, {net.readers.data(), net.readers.size()});
  }
  uncached_gates_.clear();
}

void Circuit::flip_output(Element element) {
  ++flip_count_;
  gates_.toggle_output(element);
  for (const PinConnection& connection : connections_[element]) {
    if (connection.vertex != none && connection.slot == none)
      update_driver_count(nets_[connection.net], gates_.is_output_on(element));
  }
}

/// Records that one driver of `net` has turned on or off.
inline void Circuit::update_driver_count(Net& net, bool on) {
  net.active_driver_count += 2 * static_cast<int>(on) - 1;
  if (net.active_driver_count != static_cast<uint32_t>(on)) return;
  for (const InputBit reader : net.readers) {
    const Element element = GateArray::get_element(reader);
    gates_.toggle_input(reader);
    if (net.listener_count > 0 && gates_.is_listener(element)) notify_listener(element);
  }
}

void Circuit::notify_listener(Element listener) {
  if (!std::exchange(states_[listener].notified, true)) notified_listeners_.push_back(listener);
}

std::vector<Circuit::Element> Circuit::take_notified_listeners() {
  for (const Element element : notified_listeners_) states_[element].notified = false;
  return std::exchange(notified_listeners_, {});
}

Circuit::Element Circuit::add_element(const ElementSpec& spec) {
  const Element element = connections_.allocate();
  if (element == states_.size()) {
    states_.emplace_back();
    fanouts_.resize(states_.size());
  }
  states_[element].input_sides = spec.input_sides;
  gates_.reset_element(element, spec);
  if (spec.role == Role::listener) notify_listener(element);
  return element;
}

void Circuit::remove_element(Element element) {
  for (const Direction side : all_directions) disconnect_pin({element, side});
  connections_.erase(element);
  gates_.reset_element(element, {});
}

void Circuit::connect_pin(Pin pin, Pos section, Vertex to) {
  const Vertex vertex = get_connection(pin).vertex = add_wire(section, to);
  graph_.mark(vertex, pack_pin(pin));
  attach_to_net(pin, graph_.get_component(vertex));
}

void Circuit::disconnect_pin(Pin pin) {
  PinConnection& connection = get_connection(pin);
  if (connection.vertex == none) return;
  detach_from_net(pin);
  graph_.unmark(connection.vertex);
  pending_removals_.push_back(connection.vertex);
  connection = {};
}

/// Returns net `id`, with no cached driver.
Circuit::Net& Circuit::modify_net(Graph::Component id) {
  Net& net = nets_[id];
  net.active_driver_count = count_active_drivers(net);
  if (net.cached_driver != none) fanouts_.erase(std::exchange(net.cached_driver, none));
  return net;
}

void Circuit::attach_to_net(Pin pin, Graph::Component id) {
  PinConnection& connection = get_connection(pin);
  connection.net = id;
  Net& net = modify_net(id);
  ElementState& state = states_[pin.element];
  if (!has_side(state.input_sides, pin.side)) {
    state.output_net = id;
    ++net.driver_count;
    if (gates_.is_output_on(pin.element)) update_driver_count(net, true);
    return;
  }
  connection.slot = static_cast<uint32_t>(net.readers.size());
  const int input_index = std::popcount(state.input_sides & (get_side_bit(pin.side) - 1U));
  net.readers.push_back(GateArray::get_input_bit(pin.element, input_index));
  update_reader(net, net.readers.back(), 1);
}

void Circuit::detach_from_net(Pin pin) {
  const PinConnection connection = get_connection(pin);
  Net& net = modify_net(connection.net);
  if (connection.slot == none) {
    states_[pin.element].output_net = none;
    --net.driver_count;
    if (gates_.is_output_on(pin.element)) update_driver_count(net, false);
    return;
  }
  update_reader(net, net.readers[connection.slot], -1);
  for (PinConnection& moved : connections_[GateArray::get_element(net.readers.back())]) {
    if (moved.net == connection.net && moved.slot == net.readers.size() - 1) moved.slot = connection.slot;
  }
  net.readers[connection.slot] = net.readers.back();
  net.readers.pop_back();
}

/// Records that `reader` has joined `net` if `delta` is 1, or is leaving it if `delta` is -1.
void Circuit::update_reader(Net& net, InputBit reader, int delta) {
  if (net.active_driver_count > 0) gates_.toggle_input(reader);
  const Element element = GateArray::get_element(reader);
  if (!gates_.is_listener(element)) return;
  net.listener_count += delta;
  notify_listener(element);
}

Circuit::Vertex Circuit::add_wire(Pos section, Vertex neighbour) {
  const Vertex vertex = graph_.add_vertex(section, neighbour);
  nets_.resize(graph_.get_component_limit());
  return vertex;
}

void Circuit::join(Vertex a, Vertex b) {
  if (const auto merge = graph_.link(a, b)) move_pins(*merge);
}

void Circuit::finish_edit() {
  if (!pending_cuts_.empty()) {
    for (const Graph::Transfer& split : graph_.unlink(std::exchange(pending_cuts_, {}))) move_pins(split);
  }
  // An erased net had no pins left, so its entry is already in the default state.
  if (!pending_removals_.empty()) {
    for (const Graph::Transfer& split : graph_.erase(std::exchange(pending_removals_, {})).splits)
      move_pins(split);
  }
}

void Circuit::move_pins(const Graph::Transfer& transfer) {
  nets_.resize(graph_.get_component_limit());
  for (const Vertex vertex : transfer.marked) {
    const Pin pin = unpack_pin(graph_.get_tag(vertex));
    detach_from_net(pin);
    attach_to_net(pin, transfer.to);
  }
}

}  // namespace millwright::signal
