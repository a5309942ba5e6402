#pragma once

#include "simulation/summaries.hpp"

namespace millwright {

// The forms of multiblock instances and assemblies that replies and events share.

/// Returns `{id, definition, state, min, max, core, facing, stats, ...}`.
Object describe_instance(const InstanceSummary& instance);
Object describe_instance(const Instance& instance);

/// Returns `{id, definition, state, members}`, where `members` is a count.
Object describe_assembly_summary(const AssemblySummary& assembly);
/// Returns `{roles, counts, master, stats, ...}`.
Object describe_assembly_details(const AssemblyDetails& details);
/// Returns the fields of both the summary and the details.
Object describe_assembly(const Assembly& assembly);

}  // namespace millwright
