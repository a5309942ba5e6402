#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "world/block.hpp"

// An NBT encoder, written from the specification.

namespace millwright::nbt_bytes {

inline std::string encode_integer(int64_t value, int byte_count) {
  std::string text;
  while (byte_count-- > 0) text += static_cast<char>(value >> (8 * byte_count));
  return text;
}

inline std::string encode_tag(char type, const std::string& name, const std::string& payload) {
  return type + encode_integer(std::ssize(name), 2) + name + payload;
}

inline std::string encode_compound(const std::string& name, const std::string& members) {
  return encode_tag(10, name, members + '\0');
}

/// Encodes a schematic with width 2, height 1 and length 2. The oak log's palette index, 300, is a two-byte
/// varint.
inline std::string encode_schematic(int version, int width = 2,
                                    const std::string& cells = {"\x01\x00\xac\x02\x01", 5}) {
  const std::string header = encode_tag(3, "Version", encode_integer(version, 4)) +
                             encode_tag(2, "Width", encode_integer(width, 2)) +
                             encode_tag(2, "Height", encode_integer(1, 2)) +
                             encode_tag(2, "Length", encode_integer(2, 2));
  const std::string blocks =
      encode_compound("Palette", encode_tag(3, "minecraft:air", encode_integer(0, 4)) +
                                     encode_tag(3, "oak_stairs[facing=east,half=top]", encode_integer(1, 4)) +
                                     encode_tag(3, "minecraft:oak_log[axis=x]", encode_integer(300, 4))) +
      encode_tag(7, version == 3 ? "Data" : "BlockData", encode_integer(std::ssize(cells), 4) + cells);
  return version == 3
             ? encode_compound("", encode_compound("Schematic", header + encode_compound("Blocks", blocks)))
             : encode_compound("Schematic", header + blocks);
}

inline std::string encode_string(const std::string& name, const std::string& value) {
  return encode_tag(8, name, encode_integer(std::ssize(value), 2) + value);
}

/// Encodes one region of a Litematica file. `cells` are indexes into `palette`.
inline std::string encode_region(Pos position, Pos size, const std::vector<std::string>& palette,
                                 const std::vector<int>& cells) {
  const auto encode_pos = [](const std::string& name, Pos pos) {
    return encode_compound(name, encode_tag(3, "x", encode_integer(pos.x, 4)) +
                                     encode_tag(3, "y", encode_integer(pos.y, 4)) +
                                     encode_tag(3, "z", encode_integer(pos.z, 4)));
  };
  std::string states = '\x0a' + encode_integer(std::ssize(palette), 4);
  for (const std::string& text : palette) {
    const Block block = Block::parse(text).value();
    std::string properties;
    for (const auto& [name, value] : block.properties) properties += encode_string(name, value);
    states += encode_string("Name", block.id.get_text());
    states += encode_compound("Properties", properties);
    states += '\0';
  }
  size_t bit_count = 2;
  while ((size_t{1} << bit_count) < palette.size()) ++bit_count;
  std::vector<uint64_t> words((cells.size() * bit_count + 63) / 64);
  for (size_t bit = 0; bit < cells.size() * bit_count; ++bit)
    words[bit / 64] |= (static_cast<uint64_t>(cells[bit / bit_count]) >> (bit % bit_count) & 1U)
                       << (bit % 64);
  std::string array = encode_integer(std::ssize(words), 4);
  for (const uint64_t word : words) array += encode_integer(static_cast<int64_t>(word), 8);
  return encode_compound(to_text(position), encode_pos("Position", position) + encode_pos("Size", size) +
                                                encode_tag(9, "BlockStatePalette", states) +
                                                encode_tag(12, "BlockStates", array));
}

inline std::string encode_litematic(const std::string& regions) {
  return encode_compound(
      "", encode_tag(3, "Version", encode_integer(6, 4)) + encode_compound("Regions", regions));
}

}  // namespace millwright::nbt_bytes
