#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simulation/event_streams.hpp"

namespace millwright {

/// One connection's positions in the streams that it follows. Events are read from the streams as the client
/// takes them, so a slow client needs no queue.
class StreamCursors {
public:
  explicit StreamCursors(const EventStreams& streams) : streams_(streams) {}

  bool empty() const { return cursors_.empty(); }
  void clear() { cursors_.clear(); }
  /// Follows `name` after `since`, instead of from any earlier position. Returns the position.
  Result<int64_t> follow_stream(std::string_view name, std::optional<int64_t> since);
  /// Ends the cursor of `name`, even if another stream has taken the name.
  void mark_removed(std::string_view name);
  /// Advances the cursors, and returns their events as lines, until those have `max_bytes`. A cursor that
  /// cannot continue ends with a `stream.ended` line.
  std::string take_lines(size_t max_bytes);

private:
  struct Cursor {
    std::string name;
    int64_t sequence = 0;
    bool is_removed = false;
  };

  /// Returns false if the cursor has ended.
  bool append_lines(Cursor& cursor, bool names_stream, size_t max_bytes, std::string& out) const;

  const EventStreams& streams_;
  std::vector<Cursor> cursors_;
};

}  // namespace millwright
