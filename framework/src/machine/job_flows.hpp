#pragma once

#include "machine/entry_matching.hpp"
#include "machine/machine_data.hpp"

namespace millwright {

/// Makes `job`, which is at `core`, claim the per-tick inputs and output space of its next tick of progress,
/// or release them unless it `can_advance`. A claim stays on the same stacks for as long as they can serve
/// it. Returns false if the job needs a claim and has none.
bool update_job_flows(MachineData& data, const MachineContext& context, Pos core, const Job& job,
                      bool can_advance);

}  // namespace millwright
