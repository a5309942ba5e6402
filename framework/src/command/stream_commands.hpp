#pragma once

#include <chrono>

#include "command/command.hpp"

namespace millwright {

/// A `stream read` that has found no event and may wait. A session calls `run_step` once the stream has
/// changed or `timeout` has passed. Any other caller steps it at once, and so does not wait.
struct StreamWaitTask final : Task {
  StreamWaitTask(const Simulation& simulation, std::string_view stream_name, int64_t since, int64_t limit,
                 std::chrono::milliseconds timeout)
      : simulation(simulation), stream_name(stream_name), since(since), limit(limit), timeout(timeout) {}

  std::optional<Result<Value>> run_step() override;

  const Simulation& simulation;
  const std::string stream_name;
  const int64_t since;
  const int64_t limit;
  const std::chrono::milliseconds timeout;
  /// Whether the stream has changed.
  bool is_due = false;
};

}  // namespace millwright
