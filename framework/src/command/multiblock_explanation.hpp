#pragma once

#include "multiblock/explanation.hpp"

namespace millwright {

/// Returns the reply to `multiblock explain`. With `include_picture`, it also has a `picture` of each layer.
Object describe_placement_explanation(const PlacementExplanation& explanation, const World& world,
                                      bool include_picture);

}  // namespace millwright
