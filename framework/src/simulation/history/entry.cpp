#include "simulation/history/entry.hpp"

#include <array>
#include <charconv>

namespace millwright::history {
namespace {

/// Fits three 32-bit integers and their separators.
using CoordinateBuffer = std::array<char, 36>;

std::string_view format_coordinates(Pos pos, CoordinateBuffer& buffer) {
  char* end = buffer.data();
  for (const int32_t coordinate : {pos.x, pos.y, pos.z}) {
    end = std::to_chars(end, end + 11, coordinate).ptr;
    *end++ = ' ';
  }
  return {buffer.data(), end - 1};
}

}  // namespace

[[gnu::flatten]] CommandText split_command_text(std::string_view text, Pos pos) {
  CoordinateBuffer buffer;
  const std::string_view coordinates = format_coordinates(pos, buffer);
  const size_t offset = text.find(coordinates);
  if (offset == std::string_view::npos) return {text};
  return {text.substr(0, offset), text.substr(offset + coordinates.size())};
}

std::string format_command_text(const Entry& entry) {
  std::string text(entry.command.prefix);
  CoordinateBuffer buffer;
  if (entry.command.suffix)
    text.append(format_coordinates(entry.bounds.min, buffer)).append(*entry.command.suffix);
  return text;
}

void write_contents(ByteWriter& writer, const Contents& contents) {
  for (const Stack& stack : contents) {
    writer.write_text(stack.resource.get_text());
    writer.write_count(stack.amount);
  }
}

Contents read_dropped_contents(const Entry& entry) {
  Contents contents;
  for (ByteReader reader(entry.dropped); !reader.empty();) {
    const Id resource{std::string(reader.read_text())};
    contents.add(resource, static_cast<int64_t>(reader.read_count(INT64_MAX - contents.get_total())));
  }
  return contents;
}

}  // namespace millwright::history
