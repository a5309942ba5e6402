#pragma once

// The power solver, for a game that has no blocks. Link millwright::power.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "millwright/geometry.hpp"
#include "millwright/units.hpp"

namespace millwright {

/// Node and edge ids are small integers that are reused after removal.
using PowerNode = uint32_t;
using PowerEdge = uint32_t;
inline constexpr PowerNode no_power_node = UINT32_MAX;

/// What a node does. docs/power.md defines each type.
enum class NodeType : uint8_t { connector, producer, consumer, acceptor, battery };
constexpr auto get_enum_names(NodeType) {
  return make_names("connector", "producer", "consumer", "acceptor", "battery");
}

/// The settings of a node.
struct NodeSpec {
  NodeType type = NodeType::connector;
  /// A producer's maximum output, a consumer's demand or an acceptor's maximum input.
  Milliwatts watts = 0;
  /// Producers and consumers only. The highest priority is processed first.
  int32_t priority = 0;
  // Batteries only.
  Energy capacity = 0;
  Milliwatts max_input = max_watts;
  Milliwatts max_output = max_watts;

  friend bool operator==(const NodeSpec&, const NodeSpec&) = default;
};

/// Tie-breaker: nodes are ordered by `pos`, then by `rank`. `pos` must be inside world_bounds.
struct NodeLocation {
  Pos pos;
  uint16_t rank = 0;
};

/// The settings of an edge. `limit` is the most that it carries.
struct EdgeSpec {
  std::optional<Milliwatts> limit;
  bool one_way = false;
  /// A switch is initially open.
  bool is_switch = false;

  bool is_plain() const { return !limit && !one_way && !is_switch; }
  friend bool operator==(const EdgeSpec&, const EdgeSpec&) = default;
};

/// Called once per tick. A producer's callback receives the power drawn, and its return value is ignored. An
/// acceptor's receives its share and returns the amount that it accepts. It must not modify the grid.
using PowerCallback = std::function<Milliwatts(Milliwatts)>;

/// The totals of one network.
struct NetworkReport {
  /// Not saved.
  uint64_t id = 0;
  uint64_t solve_count = 0;
  /// A representative node of the network.
  PowerNode node = no_power_node;
  size_t node_count = 0;
  size_t subnetwork_count = 0;
  /// The maximum output of the producers and batteries, and the total demand of the consumers.
  Int128 available = 0;
  Int128 demand = 0;
  /// The power delivered to all sinks on the last tick, and to consumers alone.
  Int128 delivered = 0;
  Int128 consumed = 0;
  Int128 stored = 0;
  Int128 capacity = 0;
  Int128 queued_production = 0;
  Int128 queued_demand = 0;
};

enum class PowerObstacle : uint8_t { none, no_source, open_switch, shortfall, edge_limit, one_way };
constexpr auto get_enum_names(PowerObstacle) {
  return make_names("none", "no_source", "open_switch", "shortfall", "edge_limit", "one_way");
}

/// Why a consumer is unpowered in the current state of the grid.
struct PowerDiagnosis {
  PowerObstacle obstacle = PowerObstacle::none;
  /// The additional power that must reach the consumer while every powered consumer stays powered.
  Int128 missing = 0;
  /// The saturated or opposing one-way edges that separate the consumer from surplus power.
  std::vector<PowerEdge> edges;
  /// The open switches on the shortest path to another source.
  std::vector<PowerEdge> switches;
};

/// Stored energy as a linear function of the tick, so a constant rate needs no per-tick update.
struct Charge {
  /// The energy stored after `start_tick` ticks.
  Energy stored = 0;
  int64_t start_tick = 0;
  Milliwatts rate = 0;

  Energy get_stored_at(int64_t tick) const { return stored + rate * (tick - start_tick); }
  /// Returns the representation of this function that is independent of when it began: the one whose
  /// `start_tick` is the tick nearest to empty.
  Charge to_canonical() const;

  friend bool operator==(const Charge&, const Charge&) = default;
};

namespace power {
class Solver;
class Topology;
}  // namespace power

/// How a query counts batteries and acceptors: by what they could supply, not at all, or by what they could
/// take.
enum class BatteryRole : uint8_t { source, none, sink };

/// Exact power flow over a graph of nodes and edges, independent of blocks.
///
///     PowerGrid grid;
///     const PowerNode plant = grid.add({.type = NodeType::producer, .watts = 100'000});
///     const PowerNode lamp = grid.add({.type = NodeType::consumer, .watts = 60'000});
///     grid.connect(plant, lamp, {.limit = 75'000});
///     grid.tick();  // grid.is_powered(lamp)
///
/// Nodes and edges passed in must exist. A negative amount throws std::out_of_range and changes nothing.
/// Only networks whose inputs changed are solved, so an idle tick only invokes the callbacks.
class PowerGrid {
public:
  struct Notification {
    PowerNode node;
    /// Whether the node is a consumer whose powered state differs from the previous tick.
    bool flipped;
    bool is_battery;
    bool is_watched;
    Pos pos;
    /// Set for a battery.
    Charge charge;
  };
  struct CallbackFailure {
    PowerNode node;
    std::string message;
  };
  struct EdgeState {
    PowerNode from;
    PowerNode to;
    std::optional<Milliwatts> limit;
    bool one_way;
    bool closed;
  };

  /// `now` is the number of completed ticks.
  explicit PowerGrid(int64_t now = 0);
  PowerGrid(PowerGrid&&) noexcept;
  PowerGrid& operator=(PowerGrid&&) noexcept;
  ~PowerGrid();

  /// Joins the new node to `neighbour`, if specified, which is faster than a separate `join`. The order of
  /// nodes with equal `location` is unspecified.
  PowerNode add(const NodeSpec& spec, NodeLocation location = {}, PowerNode neighbour = no_power_node);
  /// Removes `nodes`, which must be distinct, and their edges. One call searches for splits only once.
  void remove(std::span<const PowerNode> nodes);
  /// Adds and removes a plain edge. Edges are counted: each `join` needs its own `unjoin`.
  void join(PowerNode a, PowerNode b);
  void unjoin(PowerNode a, PowerNode b);
  /// Adds and removes an edge between sub-networks.
  PowerEdge connect(PowerNode from, PowerNode to, const EdgeSpec& spec);
  void disconnect(PowerEdge edge);
  void set_switch(PowerEdge edge, bool on);

  /// For a producer, consumer or acceptor. Both take constant time. set_watts returns true if the value
  /// changed.
  bool set_watts(PowerNode node, Milliwatts watts);
  void set_priority(PowerNode node, int32_t priority);
  /// For a battery. Charge above its capacity is retained until it is used.
  void set_charge(PowerNode node, Charge charge);
  void set_stored(PowerNode node, Energy stored) {
    set_charge(node, {stored, get_current_tick(), get_charge(node).rate});
  }
  /// For a battery whose `max_output` is 0: removes `draw` on each tick, starting with the last completed
  /// tick. The caller must lower `draw` before the battery is empty. Returns true if the value changed.
  bool set_draw(PowerNode node, Milliwatts draw);
  /// Sets the production and demand queued at `node` for the next tick. `rank` is the node's
  /// NodeLocation::rank.
  void set_queued(PowerNode node, Milliwatts production, Milliwatts demand, uint16_t rank = 0);
  /// For a producer or acceptor; an empty `callback` removes it. Callbacks run once per tick in NodeLocation
  /// order, acceptors first. Power that an acceptor declines is offered to those not yet called.
  void set_callback(PowerNode node, PowerCallback callback);

  /// Gives `node` the last-tick result of the node that it replaces, so that it flips only if the next tick
  /// differs.
  void restore_last_tick(PowerNode node, Milliwatts flow, bool powered);

  /// Requests a notification after the next tick, after each tick that follows a change of the node's watts,
  /// and after each tick that changes its powered state (consumers) or flow (other types). Batteries are
  /// always watched.
  void set_watched(PowerNode node, bool watched);
  /// Requests a notification whenever any consumer flips.
  void set_watch_all(bool watched);

  void tick();
  /// Returns the notifications of the last tick, in unspecified order.
  const std::vector<Notification>& get_notifications() const { return notifications_; }
  /// Returns the callbacks that threw on the last tick. An acceptor whose callback throws receives nothing.
  const std::vector<CallbackFailure>& get_callback_failures() const { return failures_; }
  /// For a grid just rebuilt from a save: recomputes the results of the last tick without transferring
  /// energy.
  void recompute_last_tick();

  int64_t get_current_tick() const;
  Pos get_pos(PowerNode node) const;
  NodeSpec get_spec(PowerNode node) const;
  /// Returns the flow on the last tick. It is negative only for a discharging battery.
  Milliwatts get_flow(PowerNode node) const;
  /// For a consumer, whether it was served on the last tick. For other devices, whether the flow was nonzero.
  bool is_powered(PowerNode node) const;
  Charge get_charge(PowerNode node) const;
  Energy get_stored(PowerNode node) const { return get_charge(node).get_stored_at(get_current_tick()); }
  EdgeState get_edge(PowerEdge edge) const;

  size_t get_node_count() const;
  size_t get_subnetwork_count() const;
  /// Counts only the network of `node`.
  size_t get_subnetwork_count(PowerNode node) const;
  size_t get_network_count() const;
  uint64_t get_network_id(PowerNode node) const;
  /// Linear in the number of devices and sub-networks in the network of `node`.
  NetworkReport get_network_report(PowerNode node) const;
  /// Returns the lowest-positioned node of each network, sorted by position. Visits every node.
  std::vector<PowerNode> list_networks() const;
  /// Whether any source in the network of `node` can supply power.
  bool has_available_source(PowerNode node) const;
  /// Whether the network of `node` is known to have no producer or surplus sink. Returns false without
  /// searching if it has more than 64 sub-networks.
  bool is_sourceless(PowerNode node) const;
  /// The same for consumers and surplus sinks.
  bool is_sinkless(PowerNode node) const;
  /// Equal for nodes that are joined with no limit, switch or direction. Valid until the revision changes.
  uint32_t get_subnetwork_id(PowerNode node) const;
  /// Changes whenever a node or an edge is added, removed or switched.
  uint64_t get_topology_revision() const { return topology_revision_; }
  PowerDiagnosis diagnose_consumer(PowerNode consumer);
  /// The most, up to `limit`, that could reach `consumer` on each of the next `ticks` ticks after the demand
  /// of every other consumer. Ignores queued production and demand, which last one tick.
  Milliwatts get_spare_power(PowerNode consumer, Milliwatts limit, int64_t ticks);
  /// The most, up to `limit`, that would be drawn from `producer` on the next tick if every other producer
  /// were used first.
  Milliwatts get_unserved_demand(PowerNode producer, Milliwatts limit, BatteryRole batteries);

private:
  struct Callback {
    PowerCallback function;
    PowerNode node;
    bool is_acceptor;
    /// The values of the last tick, valid until an input or an earlier acceptor's result changes.
    Milliwatts offer = 0;
    Milliwatts accepted = 0;
  };
  using CallbackKey = std::tuple<uint64_t, uint16_t, PowerNode>;
  struct AcceptorPass;

  uint32_t require_device(PowerNode node) const;
  CallbackKey get_callback_key(PowerNode node) const;
  template <class Modifier>
  void modify_device(uint32_t device, Modifier&& modify);
  void apply_queued_power();
  void commit_solve(uint32_t network);
  void run_acceptor_callbacks();
  void offer_to_acceptor(Callback& callback, AcceptorPass& pass);
  Milliwatts invoke_callback(const Callback& callback, Milliwatts amount);
  std::vector<PowerEdge> find_switches_to_source(PowerNode node) const;

  std::unique_ptr<power::Topology> topology_;
  std::unique_ptr<power::Solver> solver_;
  std::map<CallbackKey, Callback> callbacks_;
  /// The nodes that have a feed or drain. May contain removed nodes and duplicates.
  std::vector<PowerNode> queued_nodes_;
  std::vector<uint32_t> dirty_networks_;
  std::vector<Notification> notifications_;
  std::vector<CallbackFailure> failures_;
  uint64_t topology_revision_ = 0;
};

}  // namespace millwright
