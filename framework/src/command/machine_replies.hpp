#pragma once

#include "machine/machines.hpp"

namespace millwright {

/// Describes the first of `infos` at tick `now`, with the rest under `others`. Precondition: `infos` is not
/// empty.
Object describe_machines(std::span<const MachineInfo> infos, int64_t now, const ErrorFormatter& format_error);

}  // namespace millwright
