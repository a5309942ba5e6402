#include "statistics/bottleneck/factory_model.hpp"

#include "statistics/expected_amount.hpp"

namespace millwright {
namespace {

/// What a run is assumed to take of a missing catalyst, so that any supply of it suffices.
constexpr double catalyst_amount = 1e-9;

}  // namespace

FactoryModel::FactoryModel(const FactoryGraph& graph, const ResourceRouting& routing,
                           const Statistics& statistics, const CapacityEstimator& estimate_capacity)
    : routing_(routing), statistics_(statistics) {
  for (const MachineNode& node : graph.get_machines()) add_machine(node, estimate_capacity);
  for (const FactoryGraph::Route& route : graph.get_routes()) add_route(route);
}

size_t FactoryModel::add_buffer(BufferSubject subject, const RateNetwork::Buffer& buffer) {
  buffer_subjects.push_back(std::move(subject));
  return network.add_buffer(buffer);
}

size_t FactoryModel::add_process(ProcessSubject subject) {
  process_subjects.push_back(subject);
  return network.add_process();
}

size_t FactoryModel::get_resource_buffer(const Group& group, const Id& resource) {
  const auto [entry, is_new] =
      stock_buffers_.try_emplace({group.index, resource.get_text()}, buffer_subjects.size());
  if (!is_new) return entry->second;
  // The free space of a machine's input stores may be reserved for its other inputs.
  const bool is_input_only = !group.consumers.empty() && group.producers.empty();
  RateNetwork::Buffer buffer{
      .reserves = {static_cast<double>(group.sum_stock(resource)),
                   is_input_only ? 0 : static_cast<double>(group.sum_free_space(resource))}};
  if (!group.is_explored) buffer.fixed_supply = RateNetwork::unlimited;
  return add_buffer(Stock{&group, resource, resource.get_text()}, buffer);
}

std::vector<Id> FactoryModel::list_present_members(const Group& group, const ResourceFilter& filter) const {
  if (filter.get_members().size() == 1) return {filter.get_first_member()};
  std::vector<Id> members;
  std::ranges::copy_if(routing_.get_resources(group), std::back_inserter(members),
                       [&](const Id& resource) { return filter.contains(resource); });
  return members;
}

size_t FactoryModel::get_input_buffer(const Group& group, const ResourceFilter& filter) {
  const std::vector<Id> members = list_present_members(group, filter);
  if (members.size() == 1) return get_resource_buffer(group, members.front());
  const auto [entry, is_new] =
      stock_buffers_.try_emplace({group.index, filter.get_text()}, buffer_subjects.size());
  if (!is_new) return entry->second;
  const size_t buffer = add_buffer(Stock{&group, filter.get_first_member(), filter.get_text()},
                                   {.fixed_supply = group.is_explored ? 0 : RateNetwork::unlimited});
  for (const Id& member : members) {
    const size_t process = add_process({});
    network.add_port({process, get_resource_buffer(group, member), RateNetwork::take});
    network.add_port({process, buffer, RateNetwork::give});
  }
  return buffer;
}

void FactoryModel::add_machine(const MachineNode& node, const CapacityEstimator& estimate_capacity) {
  std::optional<size_t> time_buffer;
  int64_t priority = 0;
  for (const Recipe* recipe : routing_.get_recipes(node)) {
    const MachineCapacity capacity = estimate_capacity(node, *recipe);
    const bool is_off = statistics_.get_activity(node.machine->id) == MachineActivity::off;
    if (!time_buffer)
      time_buffer =
          add_buffer(MachineTime{&node, capacity}, {.fixed_supply = is_off ? 0 : capacity.power_fraction});
    const size_t process = add_process(&node);
    network.add_port({process, *time_buffer, RateNetwork::take, 1 / capacity.get_max_rate(), priority--});
    add_inputs(process, node, *recipe, capacity);
    add_outputs(process, node, *recipe, capacity);
  }
}

void FactoryModel::add_inputs(size_t process, const MachineNode& node, const Recipe& recipe,
                              const MachineCapacity& capacity) {
  std::map<size_t, double> amounts;
  for (const RecipeEntry& input : recipe.inputs) {
    const std::vector<Id> members = list_present_members(*node.inputs, *input.filter);
    Int128 stock = 0;
    for (const Id& member : members) stock += node.inputs->sum_stock(member);
    const bool is_short = stock < input.count;
    double amount = get_expected_amount(input, capacity.ticks);
    if (amount == 0 && is_short && node.machine->recipe.get() != &recipe) amount = catalyst_amount;
    if (amount == 0) continue;
    amounts[get_input_buffer(*node.inputs, *input.filter)] += amount;
    // Less than one run needs is of no use without an inflow.
    for (const Id& member : is_short ? members : std::vector<Id>())
      network.get_buffer(get_resource_buffer(*node.inputs, member)).reserves[RateNetwork::take] = 0;
  }
  for (const auto& [buffer, amount] : amounts) network.add_port({process, buffer, RateNetwork::take, amount});
}

void FactoryModel::add_outputs(size_t process, const MachineNode& node, const Recipe& recipe,
                               const MachineCapacity& capacity) {
  std::map<size_t, double> amounts;
  std::vector<size_t> full_buffers;
  for (const RecipeEntry& output : recipe.outputs) {
    const double amount = get_expected_amount(output, capacity.ticks);
    if (amount == 0) continue;
    const size_t buffer = get_resource_buffer(*node.outputs, output.get_resource());
    amounts[buffer] += amount;
    if (node.outputs->sum_free_space(output.get_resource()) < output.count) full_buffers.push_back(buffer);
  }
  // Outputs that each fit may not fit together. A generator with no load is blocked for another reason.
  const bool are_all_full = full_buffers.empty() && node.machine->rated_watts == 0 &&
                            statistics_.get_activity(node.machine->id) == MachineActivity::blocked;
  for (const auto& [buffer, amount] : amounts) {
    if (are_all_full || contains(full_buffers, buffer))
      network.get_buffer(buffer).reserves[RateNetwork::give] = 0;
    network.add_port({process, buffer, RateNetwork::give, amount});
  }
}

void FactoryModel::add_route(const FactoryGraph::Route& route) {
  for (const Id& resource : routing_.get_resources(*route.from)) {
    if (!routing_.is_moved(route, resource)) continue;
    const size_t process = add_process(&route);
    if (const FactoryGraph::Transfer* transfer = route.transfer) {
      const auto [entry, is_new] = transfer_buffers_.try_emplace(transfer, buffer_subjects.size());
      if (is_new) {
        int64_t amount = std::min(transfer->rate.amount, route.source->sum_capacities());
        if (route.destination) amount = std::min(amount, route.destination->sum_capacities());
        add_buffer(TransferTime{transfer, amount},
                   {.fixed_supply = static_cast<double>(amount * ticks_per_second) /
                                    static_cast<double>(transfer->rate.ticks)});
      }
      network.add_port({process, entry->second, RateNetwork::take});
    }
    network.add_port(
        {process, get_resource_buffer(*route.from, resource), RateNetwork::take, 1, route.priority});
    network.add_port({process, get_resource_buffer(*route.to, resource), RateNetwork::give});
  }
}

}  // namespace millwright
