#pragma once

#include "machine/machine.hpp"
#include "machine/machine_data.hpp"

namespace millwright {

/// Returns the number of items of the batch of `job` whose outputs fit if every chance succeeds.
int64_t count_deliverable_items(const MachineStores& stores, const Job& job);

/// Finishes as many items of the batch as fit: rolls their chances, stores their outputs, and returns the
/// inputs that they have not consumed. Returns whether that was all of them; if not, `job` keeps the rest.
bool deliver_outputs(MachineData& data, const Machine& machine, const MachineContext& context,
                     const Job& job);

}  // namespace millwright
