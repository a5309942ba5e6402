#include "statistics/bottleneck/machine_capacity.hpp"

#include "machine/job_planner.hpp"

namespace millwright {
namespace {

/// Returns the largest batch that the `parallel` stat and the sizes of the stores allow.
int64_t get_max_batch(const FactoryGraph::MachineNode& node, const Recipe& recipe,
                      const MachineContext& context) {
  int64_t batch = get_parallel_limit(context, Recipe::max_batch);
  if (batch > 1 && recipe.input_count > 0)
    batch = std::min(batch, node.inputs->sum_capacities() / recipe.input_count);
  if (batch > 1 && recipe.output_count > 0)
    batch = std::min(batch, node.outputs->sum_capacities() / recipe.output_count);
  return std::max<int64_t>(batch, 1);
}

/// Returns the fraction of the batch of `capacity` for which there is spare power.
double get_powered_batch_fraction(const MachineCapacity& capacity, const Recipe& recipe,
                                  const MachineContext& context, MachineEnvironment& environment) {
  const Milliwatts unit_watts = context.compute_watts(recipe, 1);
  if (capacity.batch == 1 || unit_watts == 0) return 1;
  const Milliwatts full_watts = context.compute_watts(recipe, capacity.batch);
  Milliwatts spare_watts = 0;
  HashSet<uint64_t> networks;
  for (const Pos node : context.list_power_nodes(PowerUse::consumer)) {
    const auto connection = environment.find_connection(node, PowerUse::consumer);
    if (spare_watts < full_watts && connection && networks.insert(connection->network).second)
      spare_watts += environment.get_spare_power(node, full_watts, capacity.ticks);
  }
  return static_cast<double>(std::clamp<int64_t>(spare_watts / unit_watts, 1, capacity.batch)) /
         static_cast<double>(capacity.batch);
}

}  // namespace

MachineCapacity estimate_capacity(const FactoryGraph::MachineNode& node, const Recipe& recipe,
                                  const MachineInspector& inspector, const Statistics& statistics,
                                  MachineEnvironment& environment) {
  const Machine& machine = *node.machine;
  const MachineContext context = inspector.create_context(machine);
  const Decimal speed = context.find_stat("speed").value_or(Decimal(1));
  MachineCapacity capacity{speed > Decimal() ? compute_duration(recipe.ticks, speed) : recipe.ticks,
                           get_max_batch(node, recipe, context),
                           statistics.get_power_availability(machine.id)};
  if (!recipe.is_generator()) {
    capacity.power_fraction *= get_powered_batch_fraction(capacity, recipe, context, environment);
  } else if (const Job* job = inspector.find_job(machine); job != nullptr && machine.rated_watts > 0) {
    // Near its end, a job offers less than its rated power.
    if (job->rate < machine.watts)
      capacity.power_fraction *= static_cast<double>(job->rate) / static_cast<double>(machine.rated_watts);
  }
  return capacity;
}

}  // namespace millwright
