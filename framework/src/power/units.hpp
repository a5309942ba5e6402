#pragma once

#include <cstdint>

#include "core/error.hpp"
#include "core/timer_queue.hpp"
#include "millwright/units.hpp"

namespace millwright {

/// Both conversions fail if the value is negative, is not a multiple of one unit, or exceeds the maximum.
Result<Milliwatts> to_milliwatts(Decimal watts);
Result<Energy> to_energy(Decimal joules);
/// Rounds a computed value, such as a stat, down to a milliwatt and clamps it to [0, max_watts].
Milliwatts clamp_to_milliwatts(Decimal watts);

}  // namespace millwright
