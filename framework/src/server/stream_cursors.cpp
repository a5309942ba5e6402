#include "server/stream_cursors.hpp"

#include "core/json.hpp"

namespace millwright {

Result<int64_t> StreamCursors::follow_stream(std::string_view name, std::optional<int64_t> since) {
  return streams_.check_position(name, since).map([&](int64_t position) {
    std::erase_if(cursors_, [&](const Cursor& cursor) { return cursor.name == name; });
    cursors_.push_back({std::string(name), position});
    return position;
  });
}

void StreamCursors::mark_removed(std::string_view name) {
  for (Cursor& cursor : cursors_) cursor.is_removed |= cursor.name == name;
}

std::string StreamCursors::take_lines(size_t max_bytes) {
  std::string lines;
  const bool names_streams = cursors_.size() > 1;
  for (auto cursor = cursors_.begin(); cursor != cursors_.end();)
    cursor = append_lines(*cursor, names_streams, max_bytes, lines) ? cursor + 1 : cursors_.erase(cursor);
  // A busy stream must not starve the others.
  if (lines.size() >= max_bytes && !cursors_.empty()) std::ranges::rotate(cursors_, cursors_.begin() + 1);
  return lines;
}

bool StreamCursors::append_lines(Cursor& cursor, bool names_stream, size_t max_bytes,
                                 std::string& out) const {
  const auto position = streams_.check_position(cursor.name, cursor.sequence);
  if (cursor.is_removed || !position) {
    const std::string_view code = cursor.is_removed ? "unknown_stream" : position.error().code();
    write_json(Object().with("event", "stream.ended").with("stream", cursor.name).with("code", code), out);
    out += '\n';
    return false;
  }
  const int64_t last_sequence = (*streams_.require_stream(cursor.name))->last_sequence;
  while (cursor.sequence < last_sequence && out.size() < max_bytes) {
    streams_.append_event_json(cursor.name, ++cursor.sequence, out);
    if (names_stream) {
      out.back() = ',';
      out += R"("stream":)";
      write_json(cursor.name, out);
      out += '}';
    }
    out += '\n';
  }
  return true;
}

}  // namespace millwright
