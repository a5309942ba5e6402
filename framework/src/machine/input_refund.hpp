#pragma once

#include "machine/machine_data.hpp"

namespace millwright {

/// Returns `stacks`, which a job of `recipe` took, to the input stores of `master` and then to those of its
/// assembly. A link may have refilled them since the job started, so the first store takes any excess above
/// its limits. If `master` is null, it uses the block at `core`. Returns what no store took.
Contents refund_inputs(MachineData& data, const Recipe& recipe, TakenStacks stacks, Pos core,
                       const Instance* master);

}  // namespace millwright
