#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/orientation.hpp"
#include "graph/graph.hpp"
#include "signal/fanout_cache.hpp"
#include "signal/gate_array.hpp"

namespace millwright::signal {

/// Nets and the elements that drive and read them, independent of blocks and ticks. Wires and pins are the
/// vertices of a graph, and a net is a connected component. A flip toggles one bit for each reader of its
/// net, regardless of the number of wires. Element ids are small integers that are reused; no result may
/// depend on them or on the order of any list.
class Circuit {
public:
  using Vertex = Graph::Vertex;
  using Element = signal::Element;
  static constexpr uint32_t none = Graph::none;

  /// One side of an element.
  struct Pin {
    Element element;
    Direction side;
  };

  /// Adds a wire, joined to `neighbour` unless that is `none`.
  Vertex add_wire(Pos section, Vertex neighbour);
  void join(Vertex a, Vertex b);
  void queue_cut(Vertex a, Vertex b) { pending_cuts_.emplace_back(a, b); }
  /// Precondition: no pin is connected to `wire`.
  void remove_wire(Vertex wire) { pending_removals_.push_back(wire); }
  /// Applies the pending cuts and removals with one search. They are deferred so that a net that the same
  /// edit reconnects never splits. Nets are valid only after this call.
  void finish_edit();

  Element add_element(const ElementSpec& spec);
  /// Also disconnects its pins.
  void remove_element(Element element);
  /// Connects `pin` to the net of `to`, a wire or another pin, or to a new net if `to` is `none`. It is an
  /// output unless its side is one of the element's `input_sides`.
  void connect_pin(Pin pin, Pos section, Vertex to);
  /// Does nothing if `pin` is not connected.
  void disconnect_pin(Pin pin);
  /// Returns `none` if `pin` is not connected.
  Vertex get_pin_vertex(Pin pin) const {
    return connections_[pin.element][static_cast<size_t>(pin.side)].vertex;
  }

  bool is_net_on(Vertex vertex) const { return get_active_driver_count(vertex) > 0; }
  uint32_t get_active_driver_count(Vertex vertex) const {
    return count_active_drivers(nets_[graph_.get_component(vertex)]);
  }
  bool is_output_on(Element element) const { return gates_.is_output_on(element); }
  bool is_any_input_on(Element listener) const { return gates_.is_any_input_on(listener); }
  /// Precondition: the role of `element` is `source` or `delayed_gate`.
  void flip_output(Element element);

  /// Samples the gates whose inputs have changed, then flips their outputs simultaneously. Returns the
  /// delayed gates that sampled a new value; the span is valid until the next step.
  std::span<const Element> step();

  /// The gates that the last step flipped. Valid until the next step or edit.
  std::span<const ElementMask> get_stepped_gates() const { return stepped_gates_; }

  /// Returns the listeners whose inputs changed or were rewired since the last call. It may contain ids that
  /// have since been removed or reused.
  std::vector<Element> take_notified_listeners();
  bool has_notified_listeners() const { return !notified_listeners_.empty(); }

  /// Returns the total number of output changes.
  uint64_t get_flip_count() const { return flip_count_; }

private:
  struct ElementState {
    /// The net of a gate's output.
    Graph::Component output_net = none;
    SideMask input_sides = 0;
    /// Whether it is in notified_listeners_. Like that entry, it persists after the element is removed.
    bool notified = false;
  };
  struct PinConnection {
    Vertex vertex = none;
    Graph::Component net = none;
    /// An input's index in Net::readers; `none` for an output.
    uint32_t slot = none;
  };
  struct Net {
    /// The only driver, while the readers are in fanouts_. Its flips then bypass the net, and
    /// `active_driver_count` is stale.
    Element cached_driver = none;
    uint32_t active_driver_count = 0;
    uint32_t driver_count = 0;
    uint32_t listener_count = 0;
    SmallVector<InputBit, 4> readers;
  };

  static uint32_t pack_pin(Pin pin) { return pin.element << 3U | static_cast<uint32_t>(pin.side); }
  static Pin unpack_pin(uint32_t packed) { return {packed >> 3U, static_cast<Direction>(packed & 7U)}; }
  PinConnection& get_connection(Pin pin) { return connections_[pin.element][static_cast<size_t>(pin.side)]; }

  uint32_t count_active_drivers(const Net& net) const {
    if (net.cached_driver == none) return net.active_driver_count;
    return gates_.is_output_on(net.cached_driver) ? 1 : 0;
  }

  void propagate_uncached_flips();
  void update_driver_count(Net& net, bool on);
  void notify_listener(Element listener);
  void move_pins(const Graph::Transfer& transfer);
  Net& modify_net(Graph::Component id);
  void attach_to_net(Pin pin, Graph::Component id);
  void detach_from_net(Pin pin);
  void update_reader(Net& net, InputBit reader, int delta);

  Graph graph_;
  std::vector<Net> nets_;
  GateArray gates_;
  FanoutCache fanouts_;
  std::vector<ElementState> states_;
  Pool<std::array<PinConnection, all_directions.size()>> connections_;

  std::span<const ElementMask> stepped_gates_;
  std::vector<Element> uncached_gates_;
  std::vector<Element> delayed_gates_;
  std::vector<Element> notified_listeners_;
  uint64_t flip_count_ = 0;

  std::vector<std::pair<Vertex, Vertex>> pending_cuts_;
  std::vector<Vertex> pending_removals_;
};

}  // namespace millwright::signal
