#pragma once

#include "machine/job.hpp"

namespace millwright {

struct MachineInfo {
  MachineScope scope;
  /// Empty for a job whose machine no longer exists.
  std::optional<int64_t> id;
  Id definition;
  Pos core;
  MachineState state = MachineState::idle;
  /// The reason that the machine is not running.
  std::optional<Error> reason;
  std::optional<Job> job;
  /// The power that the job draws while it runs, or can generate now.
  Milliwatts watts = 0;
  /// For an idle machine: the reason that each of its nearest recipes cannot start.
  std::vector<std::pair<Id, Error>> recipes;
  /// The only recipe that it may start, or the empty id.
  Id locked_recipe;
  /// Whether it is formed, but has no job and no recipes.
  bool is_plain_structure = false;
};

}  // namespace millwright
