#pragma once

#include "millwright/types.hpp"

namespace millwright {

/// Identifies a multiblock by its InstanceId, or an assembly by its AssemblyId plus an offset. Multiblocks
/// therefore sort before assemblies, and each kind from the oldest.
using StructureId = int64_t;

/// The largest magnitude of an InstanceId or AssemblyId that has a StructureId.
constexpr int64_t max_object_id = int64_t{1} << 60;
constexpr int64_t assembly_id_offset = max_object_id * 4;

constexpr bool is_assembly_id(StructureId id) {
  return id > max_object_id;
}
constexpr StructureId to_structure_id(AssemblyId id) {
  return id + assembly_id_offset;
}
constexpr AssemblyId to_assembly_id(StructureId id) {
  return id - assembly_id_offset;
}

}  // namespace millwright
