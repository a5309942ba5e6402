#pragma once

#include "machine/catalog.hpp"

namespace millwright {

/// Changes since the last call to `take_changes`.
struct MachineChanges {
  struct JobChange {
    enum class Kind : uint8_t { started, finished, cancelled };

    Kind kind;
    /// Its id is 0 for a cancelled job whose machine does not exist.
    MachineId machine;
    Pos core;
    RecipePtr recipe;
    int64_t batch;
    int64_t ticks;
    /// What it took and may give, or for a finished job what it consumed and gave. Per-tick entries are not
    /// included.
    Contents inputs;
    Contents outputs;
    /// The refund that a cancelled job returned to the input stores.
    Contents returned;
  };

  std::vector<JobChange> jobs;
  /// The refunds of cancelled jobs that had no input store, by core.
  Drops dropped;
  /// Stores whose contents changed. May contain duplicates.
  std::vector<Pos> stores;
  /// Machines that started or stopped running. Some may have since reverted or been removed.
  std::vector<MachineId> running_changed;
};

}  // namespace millwright
