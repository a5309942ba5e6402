#pragma once

#include <optional>

#include "multiblock/instance.hpp"

namespace millwright {

/// What one entry of the history did to one instance.
struct InstanceRecord {
  InstanceId id = 0;
  /// Unset if the entry created it. It has no resolved definition.
  std::optional<Instance> before;
  /// Unset if the entry removed it.
  std::optional<InstanceState> state_after;
};

}  // namespace millwright
