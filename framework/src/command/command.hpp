#pragma once

#include <memory>

#include "command/arguments.hpp"
#include "core/value.hpp"
#include "millwright/command.hpp"
#include "simulation/simulation.hpp"

namespace millwright {

struct RegisteredCommand : Command {
  Syntax parsed_syntax;
  /// The index of the option `by`, if it has one that names an actor.
  std::optional<int> actor_slot;
};

struct Reply {
  Result<Value> result;
  /// Null if the line matched no command.
  std::shared_ptr<const RegisteredCommand> command;
  /// If set, the command is still running and the task will produce its result.
  std::unique_ptr<Task> task;
  /// Whether the command was not run. See LongReadPolicy.
  bool deferred = false;
  /// If set, it gives the result.
  SnapshotRead snapshot_read;
  /// For a request: its whole reply as one line of JSON, without a line feed. `result` has its data or error.
  std::string request_json;
};

/// Converts the exception that is being handled, whose command has been rolled back, into a failure.
Failure describe_current_exception();

}  // namespace millwright
