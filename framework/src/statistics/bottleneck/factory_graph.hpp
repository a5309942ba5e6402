#pragma once

#include <deque>

#include "machine/machines.hpp"

namespace millwright {

/// The machines, stores, links and pipes that are connected to one machine. It is valid until the next
/// change.
class FactoryGraph {
public:
  struct Route;
  struct MachineNode;

  /// Stores that machines use as one, or a single other store, or a pipe network, which has no stores.
  struct Group {
    /// In order of creation.
    size_t index;
    std::vector<const Store*> stores;
    std::vector<const MachineNode*> consumers;
    std::vector<const MachineNode*> producers;
    std::vector<const Route*> incoming;
    std::vector<const Route*> outgoing;
    /// False if the search ended first, so that it may have further routes and machines.
    bool is_explored = false;

    int64_t sum_stock(const Id& resource) const;
    int64_t sum_free_space(const Id& resource) const;
    int64_t sum_capacities() const;
  };
  struct MachineNode {
    size_t index;
    const Machine* machine;
    Group* inputs;
    Group* outputs;
  };
  /// A link, or an extractor.
  struct Transfer {
    /// The source block of a link, or the extractor.
    Pos pos;
    /// Empty for an extractor.
    std::optional<Pos> link_destination;
    TransferRate rate;
  };
  /// An edge from one group to another: a link, an extractor into its network, or from a network to a store.
  struct Route {
    Group* from = nullptr;
    Group* to = nullptr;
    /// The blocks at its ends.
    Pos from_pos;
    Pos to_pos;
    /// Null from a network to a store. Several routes may share one.
    const Transfer* transfer = nullptr;
    /// Null for any resource.
    FilterPtr filter;
    /// Empty for any kind.
    std::string_view kind;
    int32_t priority = 0;
    /// Each is empty at a pipe network.
    std::optional<StoreEndpoint> source;
    std::optional<StoreEndpoint> destination;
  };

  /// The search explores this many groups, those with the fewest branches on the way first.
  static constexpr size_t max_explored_groups = 2048;

  /// `root` becomes the first machine. The other arguments must outlive this object.
  FactoryGraph(const Machines& machines, const Multiblocks& multiblocks, const Assemblies& assemblies,
               const Machine& root);
  FactoryGraph(const FactoryGraph&) = delete;
  FactoryGraph& operator=(const FactoryGraph&) = delete;

  const std::deque<Group>& get_groups() const { return groups_; }
  const std::deque<MachineNode>& get_machines() const { return machine_nodes_; }
  const std::deque<Route>& get_routes() const { return routes_; }
  /// Whether the filters of `route` and of its stores let `resource` pass.
  bool can_carry(const Route& route, const Id& resource) const;

private:
  /// The machines of one structure, or of an assembly whose members share their stores.
  struct Unit {
    std::vector<const Machine*> machines;
    /// The input stores, and then the output stores.
    std::array<std::vector<const Store*>, 2> stores;
    std::array<Group*, 2> groups{};
    bool has_nodes = false;
  };

  Unit& get_unit(const Instance& instance);
  std::vector<Unit*> list_units(const Store& store);
  Group& add_group();
  Group& get_group(std::span<const Store* const> stores);
  std::vector<Group*> list_groups(const StoreEndpoint& endpoint);
  void add_machine_nodes(Unit& unit);
  void explore_group(Group& group);
  void explore_block(Pos pos);
  void add_link(const StoreLink& link);
  void add_pipe_network(Pos pipe);
  void add_routes(Route route, std::span<Group* const> sources, std::span<Group* const> destinations);

  const Machines& machines_;
  const Multiblocks& multiblocks_;
  const Assemblies& assemblies_;
  const Machine& root_;
  std::deque<Group> groups_;
  std::deque<MachineNode> machine_nodes_;
  std::deque<Transfer> transfers_;
  std::deque<Route> routes_;
  std::map<MachineId, Unit> units_;
  HashMap<const Store*, Group*> groups_by_store_;
  HashSet<Pos> explored_blocks_;
  HashSet<const StoreLink*> added_links_;
  HashSet<PipeGraph::NetworkId> added_networks_;
};

}  // namespace millwright
