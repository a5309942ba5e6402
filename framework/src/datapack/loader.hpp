#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "datapack/pack.hpp"
#include "millwright/definitions.hpp"
#include "simulation/definitions.hpp"

namespace millwright {

/// Returns the documents of `packs`. A later pack overrides an earlier one.
Sources parse_packs(const Packs& packs, Diagnostics& diagnostics);

/// Loads a world's saved packs. If they are from an earlier format, leaves out each field that has an error
/// and reports it as a warning, because that release may have ignored it as unknown. Returns null if an error
/// remains.
std::shared_ptr<const Definitions> load_without_invalid_fields(Loader loader, const Packs& saved_packs,
                                                               Diagnostics& diagnostics);

/// Returns the total number of block, multiblock, assembly and recipe definitions.
size_t count_definitions(const Definitions& definitions);

}  // namespace millwright
