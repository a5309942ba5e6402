#pragma once

#include "assembly/definition.hpp"
#include "millwright/events.hpp"
#include "multiblock/instance.hpp"

namespace millwright {

// Copies of live structures, for events and replies.

InstanceSummary summarize_instance(const Instance& instance);
AssemblySummary summarize_assembly(const Assembly& assembly);
/// The cost is proportional to the number of members.
AssemblyDetails get_assembly_details(const Assembly& assembly);

}  // namespace millwright
