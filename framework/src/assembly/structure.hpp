#pragma once

#include "assembly/composite_footprint.hpp"
#include "assembly/structure_id.hpp"

namespace millwright::linking {

class AssemblyGroup;
struct StructureType;

/// The assembly layer's record of a multiblock instance, or of an assembly that can be a member. It is a
/// member, waiting, or neither (dormant, or not yet processed in the current batch).
struct Structure {
  StructureId id = 0;
  /// Exactly one of these is null.
  std::shared_ptr<const Instance> instance;
  AssemblyGroup* assembly = nullptr;
  StructureType* structure_type = nullptr;
  /// The footprint of `instance` or of `assembly`. Both are null unless some role accepts its type.
  std::unique_ptr<Footprint> footprint;
  std::unique_ptr<CompositeFootprint> composite;
  /// The assembly of which it is a member.
  AssemblyGroup* group = nullptr;
  /// Its role index in `group`, and its vertex in the plan's MemberGraph. Valid only if `group` has a plan.
  size_t role = 0;
  uint32_t vertex = 0;
  bool waiting = false;
  /// Also true for a partial assembly.
  bool dormant = false;
  /// What it has added to the totals of `group`. It is a copy, because its own stats change in place.
  Stats contributed_stats;

  /// Precondition: some role accepts its type.
  const Box& get_bounds() const { return footprint ? footprint->get_bounds() : composite->get_bounds(); }
  const Id& get_definition() const;
  /// For an assembly, the core of its master.
  Pos get_core() const;
  /// Returns its `formed_by`.
  const std::string& get_owner() const;
  /// Returns 0 for a multiblock.
  int get_level() const;
};

/// Whether a connection of `type` links `a` and `b`. Precondition: their bounds are within its radius.
bool are_connected(ConnectionType type, const Structure& a, const Structure& b);

}  // namespace millwright::linking
