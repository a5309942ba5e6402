#include "simulation/memory_budget.hpp"

#include "machine/catalog.hpp"
#include "multiblock/catalog.hpp"
#include "power/power_type.hpp"
#include "signal/signal_type.hpp"
#include "simulation/definitions.hpp"

namespace millwright {
namespace {

// Each is about 1.5 times the peak that a large fill of such blocks reaches, with its first tick and its
// commit.
constexpr uint64_t plain_block_bytes = 8;
constexpr uint64_t defined_block_bytes = 64;
constexpr uint64_t conductor_bytes = 96;
constexpr uint64_t device_bytes = 288;
/// A battery, an extractor, a gate, or a node with limited edges.
constexpr uint64_t stateful_part_bytes = 1280;
constexpr uint64_t unformed_core_bytes = 640;
constexpr uint64_t machine_bytes = 2688;

uint64_t estimate_power_bytes(const PowerType& type) {
  uint64_t total = type.edges.size() * stateful_part_bytes;
  for (const NodeDefinition& node : type.nodes) {
    total += node.spec.type == NodeType::connector ? conductor_bytes : device_bytes;
    if (node.limit || node.spec.type == NodeType::battery) total += stateful_part_bytes;
  }
  return total;
}

uint64_t estimate_structure_bytes(const MultiblockDefinition& definition, const BlockState& state) {
  if (definition.has_core && !is_core_block(definition, state)) return 0;
  const auto side_length = static_cast<uint64_t>(std::max(definition.max_side_length, 1));
  return (definition.has_core ? unformed_core_bytes : 0) + machine_bytes / (side_length * side_length);
}

uint64_t estimate_block_bytes(const Definitions& definitions, const BlockState& state) {
  if (state.is_air) return 0;
  const Id& id = state.block.id;
  uint64_t total = state.type != nullptr ? defined_block_bytes : plain_block_bytes;
  if (const PowerType* type = find_or_null(*definitions.power, id)) total += estimate_power_bytes(*type);
  if (const SignalType* type = find_or_null(*definitions.signals, id))
    total += type->kind == SignalKind::wire ? conductor_bytes : stateful_part_bytes;
  if (const PipeType* type = find_or_null(definitions.machines->stores->pipes, id))
    total += type->extract ? stateful_part_bytes : conductor_bytes;
  uint64_t structure_bytes = 0;
  for (const MultiblockDefinition* definition : definitions.multiblocks->find_definitions_using(id))
    structure_bytes = std::max(structure_bytes, estimate_structure_bytes(*definition, state));
  return total + structure_bytes;
}

}  // namespace

uint64_t MemoryBudget::get_block_bytes(const Definitions& definitions, const BlockStates& states,
                                       StateId state) {
  if (const uint64_t* cached = find_or_null(bytes_by_state_, state)) return *cached;
  return bytes_by_state_[state] = estimate_block_bytes(definitions, states[state]);
}

Result<> MemoryBudget::probe_and_reserve(uint64_t byte_count) {
  const uint64_t available_bytes = probe_(byte_count);
  if (byte_count > available_bytes) {
    constexpr uint64_t mebibyte = uint64_t{1} << 20U;
    return fail<"too_large.memory", "That edit needs about {0} MiB of memory, and {1} MiB are available">(
        (byte_count + mebibyte - 1) / mebibyte, available_bytes / mebibyte);
  }
  unprobed_allowance_ = std::min(available_bytes - byte_count, probe_interval_bytes);
  return {};
}

}  // namespace millwright
