#pragma once

#include <cstdint>

#include "core/containers.hpp"
#include "core/value.hpp"
#include "millwright/units.hpp"

namespace millwright {

/// Upper limit on a store's capacity and on an amount in a recipe or link.
inline constexpr int64_t max_amount = 1'000'000'000'000;

inline const Contents no_contents;

}  // namespace millwright
