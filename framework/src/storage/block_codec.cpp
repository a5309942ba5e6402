#include "storage/block_codec.hpp"

#include <array>

#include "core/varint.hpp"
#include "state/rows.hpp"

namespace millwright {
namespace {

/// Large enough for 4,096 distinct names, each of the maximum command line length.
constexpr uint64_t max_section_bytes = uint64_t{257} << 20U;

[[noreturn]] void throw_corrupt_blob() {
  throw CorruptSave("a saved block blob cannot be decoded");
}

/// Returns the end of what was written, which is at most 3 * max_varint_size bytes.
char* write_step(char* output, Pos step) {
  for (const int32_t component : {step.x, step.y, step.z})
    output = write_varint(output, encode_zigzag(component));
  return output;
}

class BlobReader {
public:
  explicit BlobReader(std::string_view bytes) : remaining_(bytes) {}

  bool empty() const { return remaining_.empty(); }

  std::string_view read_bytes(size_t count) {
    if (count > remaining_.size()) throw_corrupt_blob();
    const std::string_view result = remaining_.substr(0, count);
    remaining_.remove_prefix(count);
    return result;
  }

  uint32_t read_varint(uint64_t limit = uint64_t{1} << 28U) {
    const std::optional<uint64_t> number = take_varint(remaining_);
    if (!number || *number >= limit) throw_corrupt_blob();
    return static_cast<uint32_t>(*number);
  }

  int32_t read_signed_varint() { return static_cast<int32_t>(decode_zigzag(read_varint())); }
  Pos read_step() { return {read_signed_varint(), read_signed_varint(), read_signed_varint()}; }

  std::vector<StateId> read_palette(const BlockDecoder::StateResolver& resolve_state) {
    std::vector<StateId> palette;
    for (uint32_t count = read_varint(); count > 0; --count) {
      const auto state = resolve_state(read_bytes(read_varint()));
      if (!state) throw_corrupt_blob();
      palette.push_back(*state);
    }
    return palette;
  }

private:
  std::string_view remaining_;
};

}  // namespace

uint32_t BlockEncoder::get_palette_index(StateId state) {
  if (state >= palette_indexes_.size()) palette_indexes_.resize(state + 1);
  uint32_t& index = palette_indexes_[state];
  if (index >= palette_.size() || palette_[index] != state) {
    index = static_cast<uint32_t>(palette_.size());
    palette_.push_back(state);
  }
  return index;
}

std::string BlockEncoder::prepend_palette(std::string_view body, const StateNames& names) {
  std::string out;
  append_varint(out, palette_.size());
  for (const StateId state : palette_) {
    append_varint(out, names.at(state).size());
    out += names.at(state);
  }
  palette_.clear();
  return out += body;
}

std::string BlockEncoder::encode(const Section& section, const StateNames& names) {
  std::string body;
  for (const Section::Run& run : section.to_runs()) {
    append_varint(body, get_palette_index(run.state));
    append_varint(body, run.length);
  }
  return compressor_.compress(prepend_palette(body, names));
}

std::string BlockEncoder::encode(std::span<const PlacedBlock> edits, const StateNames& names) {
  std::string body;
  for (Pos previous; const auto& [pos, state] : edits) {
    std::array<char, 4 * max_varint_size> buffer;
    char* end = write_step(buffer.data(), pos - std::exchange(previous, pos));
    body.append(buffer.data(), write_varint(end, get_palette_index(state)) - buffer.data());
  }
  return prepend_palette(body, names);
}

Section BlockDecoder::decode_section(std::string_view blob) {
  const std::string uncompressed = decompressor_.decompress(blob, max_section_bytes);
  BlobReader reader(uncompressed);
  const std::vector<StateId> palette = reader.read_palette(resolve_state_);
  std::vector<Section::Run> runs;
  for (size_t remaining = Section::volume; remaining > 0; remaining -= runs.back().length) {
    runs.push_back({palette[reader.read_varint(palette.size())], reader.read_varint(remaining + 1)});
    if (runs.back().length == 0) throw_corrupt_blob();
  }
  if (!reader.empty()) throw_corrupt_blob();
  return Section(runs);
}

std::vector<PlacedBlock> BlockDecoder::decode_edits(std::string_view blob) {
  BlobReader reader(blob);
  const std::vector<StateId> palette = reader.read_palette(resolve_state_);
  std::vector<PlacedBlock> edits;
  for (Pos pos; !reader.empty();) {
    pos = pos + reader.read_step();
    if (!world_bounds.contains(pos)) throw_corrupt_blob();
    edits.push_back({pos, palette[reader.read_varint(palette.size())]});
  }
  return edits;
}

std::string encode_section_keys(std::span<const Pos> keys) {
  std::string blob;
  std::array<char, 3 * max_varint_size> buffer;
  for (Pos previous; const Pos key : keys)
    blob.append(buffer.data(), write_step(buffer.data(), key - std::exchange(previous, key)));
  return blob;
}

std::vector<Pos> decode_section_keys(std::string_view blob) {
  BlobReader reader(blob);
  std::vector<Pos> keys;
  for (Pos key; !reader.empty(); keys.push_back(key)) {
    key = key + reader.read_step();
    if (!(world_bounds >> Section::size_shift).contains(key)) throw_corrupt_blob();
  }
  return keys;
}

}  // namespace millwright
