#include "statistics/bottleneck/factory_graph.hpp"

#include <queue>

#include "assembly/assemblies.hpp"
#include "multiblock/multiblocks.hpp"

namespace millwright {
namespace {

bool serves_side(const Store& store, size_t side) {
  return store.type != nullptr && store.type->has_role(side == 0);
}

template <class GetAmount>
int64_t sum_over_stores(const FactoryGraph::Group& group, GetAmount&& get_amount) {
  int64_t total = 0;
  for (const Store* store : group.stores) total = std::min(total + get_amount(*store), INT64_MAX / 2);
  return total;
}

std::vector<size_t> list_neighbours(const FactoryGraph::Group& group) {
  std::vector<size_t> indexes;
  std::ranges::transform(group.consumers, std::back_inserter(indexes),
                         [](const auto* node) { return node->outputs->index; });
  std::ranges::transform(group.producers, std::back_inserter(indexes),
                         [](const auto* node) { return node->inputs->index; });
  std::ranges::transform(group.incoming, std::back_inserter(indexes),
                         [](const auto* route) { return route->from->index; });
  std::ranges::transform(group.outgoing, std::back_inserter(indexes),
                         [](const auto* route) { return route->to->index; });
  sort_unique(indexes);
  return indexes;
}

}  // namespace

int64_t FactoryGraph::Group::sum_stock(const Id& resource) const {
  return sum_over_stores(*this,
                         [&](const Store& store) { return store.get_contents().get_amount(resource); });
}

int64_t FactoryGraph::Group::sum_free_space(const Id& resource) const {
  return sum_over_stores(*this, [&](const Store& store) { return store.get_free_space(resource); });
}

int64_t FactoryGraph::Group::sum_capacities() const {
  return sum_over_stores(*this, [](const Store& store) { return store.capacity; });
}

FactoryGraph::FactoryGraph(const Machines& machines, const Multiblocks& multiblocks,
                           const Assemblies& assemblies, const Machine& root)
    : machines_(machines), multiblocks_(multiblocks), assemblies_(assemblies), root_(root) {
  add_machine_nodes(get_unit(*root.master));
  // The first of a pair is the product of the numbers of branches on the way to its group.
  using Entry = std::pair<double, size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  for (const Group* group : {machine_nodes_.front().inputs, machine_nodes_.front().outputs})
    queue.emplace(1, group->index);
  for (size_t explored_count = 0; !queue.empty() && explored_count < max_explored_groups;) {
    const auto [branch_count, index] = queue.top();
    queue.pop();
    if (groups_[index].is_explored) continue;
    explore_group(groups_[index]);
    ++explored_count;
    std::vector<size_t> neighbours = list_neighbours(groups_[index]);
    std::erase_if(neighbours, [&](size_t neighbour) { return groups_[neighbour].is_explored; });
    for (const size_t neighbour : neighbours)
      queue.emplace(branch_count * static_cast<double>(neighbours.size()), neighbour);
  }
}

bool FactoryGraph::can_carry(const Route& route, const Id& resource) const {
  if ((route.filter && !route.filter->contains(resource)) ||
      (route.source && !route.source->passes(resource)) ||
      (!route.kind.empty() &&
       machines_.stores.data.blocks.get_catalog().resources.get_kind(resource) != route.kind))
    return false;
  return !route.destination ||
         std::ranges::any_of(route.destination->list_stores_to_fill(resource), [&](const Store* store) {
           return store->type->admits(resource) && groups_by_store_.at(store) == route.to;
         });
}

FactoryGraph::Unit& FactoryGraph::get_unit(const Instance& instance) {
  const Assembly* assembly = assemblies_.find_by_member(instance.id);
  assembly = assembly != nullptr && assembly->resolved_definition ? &get_sharing_root(*assembly) : nullptr;
  const auto [entry, is_new] =
      units_.try_emplace(assembly != nullptr ? MachineId{MachineScope::assembly, assembly->id}
                                             : MachineId{MachineScope::multiblock, instance.id});
  Unit& unit = entry->second;
  if (!is_new) return unit;
  const MachineInspector& inspector = machines_.get_inspector();
  std::vector<MachineId> ids;
  for (const Instance* member : assembly != nullptr ? assembly->get_members() : std::vector{&instance}) {
    if (member->state != InstanceState::formed) continue;
    ids.push_back({MachineScope::multiblock, member->id});
    for (const Assembly* level : assemblies_.list_enclosing(member->id))
      ids.push_back({MachineScope::assembly, level->id});
    const StructureIo& structure_io = inspector.get_structure_io(*member);
    std::ranges::copy(structure_io.inputs.stores, std::back_inserter(unit.stores[0]));
    std::ranges::copy(structure_io.outputs.stores, std::back_inserter(unit.stores[1]));
  }
  sort_unique(ids);
  if (contains(ids, root_.id) || &instance == root_.master) unit.machines.push_back(&root_);
  for (const MachineId id : ids) {
    const Machine* machine = inspector.find_machine(id);
    if (machine != nullptr && machine != &root_) unit.machines.push_back(machine);
  }
  return unit;
}

/// Returns the units that have machines, and contain `store`.
std::vector<FactoryGraph::Unit*> FactoryGraph::list_units(const Store& store) {
  std::vector<Unit*> units;
  for (const auto& instance : multiblocks_.find_instances_at(store.block.pos)) {
    if (instance->state != InstanceState::formed) continue;
    if (Unit& unit = get_unit(*instance); !unit.machines.empty()) units.push_back(&unit);
  }
  return units;
}

FactoryGraph::Group& FactoryGraph::add_group() {
  return groups_.emplace_back(Group{groups_.size()});
}

/// Returns the group of `stores`, which all belong to one. It is new if the list is empty.
FactoryGraph::Group& FactoryGraph::get_group(std::span<const Store* const> stores) {
  if (Group* const* existing = stores.empty() ? nullptr : find_or_null(groups_by_store_, stores.front()))
    return **existing;
  Group& group = add_group();
  const auto add_stores = [&](std::span<const Store* const> added) {
    for (const Store* store : added) {
      if (groups_by_store_.emplace(store, &group).second) group.stores.push_back(store);
    }
  };
  add_stores(stores);
  // Adding stores extends the loop.
  for (size_t index = 0; index < group.stores.size();) {
    const Store& store = *group.stores[index++];
    for (Unit* unit : list_units(store)) {
      for (size_t side = 0; side < 2; ++side) {
        if (serves_side(store, side) && std::exchange(unit->groups[side], &group) == nullptr)
          add_stores(unit->stores[side]);
      }
    }
  }
  return group;
}

std::vector<FactoryGraph::Group*> FactoryGraph::list_groups(const StoreEndpoint& endpoint) {
  std::vector<Group*> groups;
  for (const Store* store : endpoint.stores) {
    if (Group* group = &get_group({&store, 1}); !contains(groups, group)) groups.push_back(group);
  }
  return groups;
}

void FactoryGraph::add_machine_nodes(Unit& unit) {
  if (std::exchange(unit.has_nodes, true)) return;
  Group& inputs = get_group(unit.stores[0]);
  Group& outputs = get_group(unit.stores[1]);
  for (const Machine* machine : unit.machines) {
    const MachineNode& node =
        machine_nodes_.emplace_back(MachineNode{machine_nodes_.size(), machine, &inputs, &outputs});
    inputs.consumers.push_back(&node);
    outputs.producers.push_back(&node);
  }
}

void FactoryGraph::explore_group(Group& group) {
  group.is_explored = true;
  for (const Store* store : group.stores) {
    for (Unit* unit : list_units(*store)) add_machine_nodes(*unit);
    explore_block(store->block.pos);
    for (const auto& instance : multiblocks_.find_instances_at(store->block.pos)) {
      if (instance->state != InstanceState::formed || instance->core != store->block.pos) continue;
      for (const Pos proxy : std::vector(machines_.get_inspector().get_structure_io(*instance).proxies))
        explore_block(proxy);
    }
  }
}

void FactoryGraph::explore_block(Pos pos) {
  if (!explored_blocks_.insert(pos).second) return;
  for (const StoreLink* link : machines_.stores.get_links(pos)) {
    if (added_links_.insert(link).second) add_link(*link);
  }
  for (const Direction side : all_directions) {
    const auto network = machines_.stores.pipes.find_network(pos + to_offset(side));
    if (network && added_networks_.insert(*network).second) add_pipe_network(pos + to_offset(side));
  }
}

void FactoryGraph::add_link(const StoreLink& link) {
  const StoreData& data = machines_.stores.data;
  const Route route{.from_pos = link.from,
                    .to_pos = link.to,
                    .transfer = &transfers_.emplace_back(Transfer{link.from, link.to, link.rate}),
                    .filter = link.filter,
                    .source = data.find_endpoint(link.from, StoreAccess::link_source, link.from_store),
                    .destination = data.find_endpoint(link.to, StoreAccess::link_destination, link.to_store)};
  const std::vector<Group*> sources = list_groups(*route.source);
  add_routes(route, sources, list_groups(*route.destination));
}

void FactoryGraph::add_pipe_network(Pos pipe) {
  const Stores& stores = machines_.stores;
  const PipeNetworkInfo network = *stores.pipes.get_network_info(pipe);
  const std::array network_group{&add_group()};
  for (const PipeNetworkInfo::Extractor& extractor : network.extractors) {
    const PipeInfo info = *stores.pipes.get_pipe_info(extractor.pos);
    const Route route{.from_pos = extractor.source,
                      .to_pos = extractor.pos,
                      .transfer = &transfers_.emplace_back(Transfer{extractor.pos, {}, *info.type.extract}),
                      .filter = stores.data.filters.resolve(info.record.accepts),
                      .kind = info.type.kind,
                      .source = stores.data.find_endpoint(extractor.source, StoreAccess::link_source)};
    add_routes(route, list_groups(*route.source), network_group);
  }
  // The order of service changes on each delivery, and the result must not.
  std::vector<PipeDestination> destinations = network.destinations;
  std::ranges::sort(destinations, {}, [](const PipeDestination& destination) {
    return std::pair(destination.pipe, destination.side);
  });
  for (const PipeDestination& destination : destinations) {
    const Route route{
        .from_pos = destination.pipe,
        .to_pos = destination.get_store_pos(),
        .filter = destination.accepts,
        .kind = network.type.kind,
        .priority = destination.priority,
        .destination = stores.data.find_endpoint(destination.get_store_pos(), StoreAccess::input_only)};
    add_routes(route, network_group, list_groups(*route.destination));
  }
}

void FactoryGraph::add_routes(Route route, std::span<Group* const> sources,
                              std::span<Group* const> destinations) {
  for (Group* from : sources) {
    for (Group* to : destinations) {
      if (from == to) continue;
      route.from = from;
      route.to = to;
      from->outgoing.push_back(&routes_.emplace_back(route));
      to->incoming.push_back(&routes_.back());
    }
  }
}

}  // namespace millwright
