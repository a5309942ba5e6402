#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace millwright {

/// How full the output queues of all clients are, together.
enum class OutputPressure : uint8_t {
  normal,
  /// Ticks and changes wait, and clients that have stopped reading are disconnected.
  high,
  /// Queries wait too.
  full,
};

/// Whole event lines in a buffer that all subscribers share.
struct EventSlice {
  std::shared_ptr<const std::string> buffer;
  size_t offset = 0;
  size_t size = 0;
};

/// Counts the memory of all output queues, and stores each event once however many clients it is queued for.
class OutputBudget {
public:
  static constexpr size_t high_bytes = size_t{64} << 20U;
  static constexpr size_t full_bytes = size_t{128} << 20U;
  static constexpr size_t event_buffer_bytes = size_t{64} << 10U;

  /// The buffer counts against the budget until its last slice is destroyed.
  EventSlice store_event(std::string_view line);
  /// Records that one client's unshared output changed from `old_bytes` to `new_bytes`.
  void update_usage(size_t old_bytes, size_t new_bytes) { *used_bytes_ += new_bytes - old_bytes; }

  size_t get_used_bytes() const { return *used_bytes_; }
  OutputPressure get_pressure() const;

private:
  /// Shared with the buffers' deleters.
  std::shared_ptr<size_t> used_bytes_ = std::make_shared<size_t>(0);
  std::weak_ptr<std::string> current_buffer_;
};

}  // namespace millwright
