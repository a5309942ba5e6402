#include "machine/machine_context.hpp"

#include "core/decimal_math.hpp"

namespace millwright {
namespace {

std::optional<Decimal> find_stat_value(const Stats& stats, std::string_view key) {
  const Decimal* value = find_or_null(stats, key);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

}  // namespace

MachineContext::MachineContext(MachineScope scope, const Instance& master, const Assembly* assembly,
                               MachineIoCache& io_cache)
    : scope(scope),
      master(master),
      assembly(assembly != nullptr && assembly->resolved_definition ? assembly : nullptr),
      machine_stores(io_cache.get_structure_io(master), io_cache, this->assembly) {}

const Instance* MachineContext::find_node_owner(PowerUse use) const {
  if (!machine_stores.structure_io.power_nodes[use].empty()) return &master;
  if (scope == MachineScope::multiblock) return nullptr;
  const auto& members = machine_stores.get_innermost_io().power_nodes[use];
  return members.empty() ? nullptr : members.begin()->second.member;
}

PowerNodeList MachineContext::list_power_nodes(PowerUse use) const {
  const auto& local_nodes = machine_stores.structure_io.power_nodes[use];
  PowerNodeList nodes(local_nodes.begin(), local_nodes.end());
  if (scope == MachineScope::multiblock) return nodes;
  for (const auto& [id, member_nodes] : machine_stores.get_innermost_io().power_nodes[use]) {
    std::ranges::copy_if(member_nodes.positions, std::back_inserter(nodes),
                         [&](Pos pos) { return !master.cells.contains(pos); });
  }
  return nodes;
}

/// Among nested assemblies, the innermost that has the stat provides it.
std::optional<Decimal> MachineContext::find_assembly_stat(std::string_view key) const {
  for (const Assembly* level = assembly; level != nullptr; level = get_sharing_parent(*level)) {
    if (const auto value = level->find_stat(key)) return value;
  }
  return std::nullopt;
}

std::optional<Decimal> MachineContext::find_stat(std::string_view key) const {
  if (scope == MachineScope::multiblock) return find_stat_value(master.stats, key);
  return assembly != nullptr ? assembly->find_stat(key) : std::nullopt;
}

const StatRequirement* MachineContext::find_unmet_requirement(const Recipe& recipe) const {
  for (const StatRequirement& requirement : recipe.requirements) {
    if (!requirement.is_met_by(find_stat(requirement.stat).value_or(Decimal()))) return &requirement;
  }
  return nullptr;
}

Milliwatts MachineContext::compute_watts(const Recipe& recipe, int64_t batch) const {
  if (!recipe.power) return 0;
  const auto& [fixed, stat_source] = recipe.power->watts;
  std::optional<Decimal> value;
  if (stat_source && stat_source->is_assembly_stat) {
    value = find_assembly_stat(stat_source->key);
  } else if (stat_source) {
    const Instance* owner = find_node_owner(recipe.power->use);
    value = find_stat_value((owner != nullptr ? *owner : master).stats, stat_source->key);
    if (!value) value = find_stat(stat_source->key);
  }
  Int128 watts_per_item = value ? clamp_to_milliwatts(*value) : fixed;
  if (const auto multiplier = recipe.is_generator() ? std::nullopt : find_stat("watts_multiplier")) {
    // The limit on the multiplier keeps the product in range.
    const Decimal limited = std::clamp(*multiplier, Decimal(), Decimal(max_watts));
    watts_per_item = std::min<Int128>(multiply_exactly(watts_per_item, limited).rounded_up, max_watts);
  }
  return static_cast<Milliwatts>(std::min<Int128>(watts_per_item * batch, max_watts));
}

Milliwatts MachineContext::compute_rated_watts(const Job& job) const {
  const Milliwatts watts = compute_watts(*job.recipe, job.batch);
  // One tick takes the per-tick inputs for at most one tick of progress.
  return job.recipe->has_flows ? std::min(watts, job.get_work_per_tick()) : watts;
}

}  // namespace millwright
