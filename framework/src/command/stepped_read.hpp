#pragma once

#include <memory>

#include "command/command.hpp"

namespace millwright {

/// Returns whether ticks and other commands may run before `call` has its result. A request and a function
/// must not be interleaved with them.
inline bool can_interleave(const Call& call) {
  return !call.simulation.is_in_request() && !call.caller.origin;
}

/// Runs the first step of the read-only `task`, and leaves any others to the caller of the command, so that a
/// server can tick between them. Return the result from the handler.
inline Result<Value> start_stepped_read(Call& call, std::unique_ptr<Task> task) {
  std::optional<Result<Value>> result = task->run_step();
  while (!result && !can_interleave(call)) result = task->run_step();
  if (result) return std::move(*result);
  call.task = std::move(task);
  return Value();
}

}  // namespace millwright
