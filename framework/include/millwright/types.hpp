#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "millwright/value.hpp"

namespace millwright {

/// Identifies a multiblock instance. Assigned from 1 in order of formation. Ids survive restarts and are
/// never reused.
using InstanceId = int64_t;
/// Identifies an assembly. Assigned like an InstanceId, from a separate sequence.
using AssemblyId = int64_t;

/// The stats of a multiblock or an assembly, by name.
using Stats = std::map<std::string, Decimal, std::less<>>;

/// An `unformed` instance has broken, or was unformed by command. The latter only suppresses immediate
/// re-formation on its cells.
enum class InstanceState : uint8_t { formed, dormant, unformed };
constexpr auto get_enum_names(InstanceState) {
  return make_names("formed", "dormant", "unformed");
}

/// Whether a machine is a multiblock or an assembly.
enum class MachineScope : uint8_t { multiblock, assembly };
constexpr auto get_enum_names(MachineScope) {
  return make_names("multiblock", "assembly");
}

/// `paused`: the job is incomplete and not progressing. `waiting`: the job is complete, but its outputs do
/// not fit.
enum class MachineState : uint8_t { idle, running, paused, waiting };
constexpr auto get_enum_names(MachineState) {
  return make_names("idle", "running", "paused", "waiting");
}

/// One of the separately switched circuits of a power area.
enum class Channel : uint8_t { equipment, lighting, environment };
constexpr auto get_enum_names(Channel) {
  return make_names("equipment", "lighting", "environment");
}

/// The ids of the instances affected by a change of definitions.
struct RevalidationResult {
  std::vector<InstanceId> formed;
  std::vector<InstanceId> became_dormant;
  std::vector<InstanceId> reactivated;
  std::vector<InstanceId> broken;
};

}  // namespace millwright
