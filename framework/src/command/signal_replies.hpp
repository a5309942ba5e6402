#pragma once

#include "signal/signals.hpp"

namespace millwright {

/// Describes a block for `signal get` and `inspect`.
Object describe_signal_block(const SignalInfo& info);

}  // namespace millwright
