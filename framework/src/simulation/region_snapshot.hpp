#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "multiblock/multiblocks.hpp"

namespace millwright {

class Simulation;
struct Definitions;

/// An immutable copy of the blocks and multiblocks of a region, for a read on another thread. Taking it
/// copies only packed sections; the rest of the work is done by `read`.
class RegionSnapshot {
public:
  RegionSnapshot(const Simulation& simulation, const Box& region);

  /// Builds a private world from the copy, and returns `reader(world, multiblocks)`.
  Result<Value> read(const std::function<Result<Value>(const World&, const Multiblocks&)>& reader) const;

private:
  std::shared_ptr<const Definitions> definitions_;
  std::vector<std::pair<Pos, Section>> sections_;
  /// By the StateIds of `sections_`.
  HashMap<StateId, std::string> saved_names_;
  std::vector<Instance> instances_;
};

}  // namespace millwright
