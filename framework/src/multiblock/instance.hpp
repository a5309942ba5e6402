#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "millwright/structures.hpp"
#include "multiblock/placement.hpp"

namespace millwright {

/// A change to an instance. `instance` is the live object, so it may reflect later changes.
struct InstanceChange {
  enum class Kind : uint8_t {
    formed,
    broken,
    /// Still formed, but a block was replaced, added or removed, or its stats changed.
    altered,
    became_dormant,
    reactivated
  };

  Kind kind;
  std::shared_ptr<const Instance> instance;
  /// The bounds of `instance` before the change.
  Box previous_bounds;
};

}  // namespace millwright
