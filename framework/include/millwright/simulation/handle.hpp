#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "millwright/value.hpp"

namespace millwright {

/// The severity of a line of the log.
enum class LogLevel : uint8_t { info, warning, error };

/// What a change that fails leaves behind.
enum class OnFailure : uint8_t {
  roll_back,
  /// For a change that only runs other changes, such as a function. Those that succeeded stay.
  keep_nested_changes
};

/// The simulation of a Machinery or a Server. A reference to it is valid for the lifetime of that owner.
class SimulationHandle {
public:
  SimulationHandle(const SimulationHandle&) = delete;
  SimulationHandle& operator=(const SimulationHandle&) = delete;

  /// Returns a hash of all saved state. The same calls always give the same digest.
  virtual Hash digest() const = 0;
  /// Returns the number of ticks that have run.
  virtual int64_t get_current_tick() const = 0;

  /// Receives the warnings of definitions, the errors of callbacks and hooks, and the output of `say`. A
  /// Machinery discards them until this is set.
  std::function<void(LogLevel level, std::string_view line)> log;

private:
  friend class HostInterface;
  SimulationHandle() = default;
  virtual ~SimulationHandle() = default;
};

}  // namespace millwright
