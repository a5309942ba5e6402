// The binary formats.

#include <zstd.h>

#include "fuzz/targets.hpp"
#include "multiblock/structure_file.hpp"
#include "state/rows.hpp"
#include "storage/block_codec.hpp"

#include "support/nbt_bytes.hpp"

namespace millwright {
namespace {

bool run_nbt(std::string_view input) {
  const auto file = StructureFile::read(input);
  require_invariant(!file || std::ranges::max(file->grid.cells) <= file->blocks.size(),
                    "every cell key must index a block");
  return file.has_value();
}

Seeds create_nbt_seeds() {
  using namespace nbt_bytes;
  const auto encode_list = [](const std::string& name, char type, int count, const std::string& items) {
    return encode_tag(9, name, type + encode_integer(count, 4) + items);
  };
  const std::string unit_size = encode_integer(1, 4) + encode_integer(1, 4) + encode_integer(1, 4);
  const std::string state = encode_string("Name", "minecraft:oak_log") +
                            encode_compound("Properties", encode_string("axis", "z")) + '\0';
  const std::string block =
      encode_list("pos", 3, 3, std::string(12, '\0')) + encode_tag(3, "state", encode_integer(0, 4)) + '\0';
  return {encode_schematic(2), encode_schematic(3),
          encode_compound("", encode_list("size", 3, 3, unit_size) + encode_list("palette", 10, 1, state) +
                                  encode_list("blocks", 10, 1, block))};
}

Seeds create_litematic_seeds() {
  using namespace nbt_bytes;
  const std::string row =
      encode_region({0, 0, 0}, {-30, 1, 1}, {"air", "a", "b", "c", "oak_log[axis=x]"}, std::vector(30, 4));
  return {encode_litematic(row),
          encode_litematic(row + encode_region({0, 1, 0}, {1, 2, -1}, {"air", "d"}, {0, 1}))};
}

/// Decodes `input` as an edit log and as a section. The section is compressed here, because few raw inputs
/// would pass zstd's validation.
bool run_blob(std::string_view input) {
  BlockStates states;
  BlockDecoder decoder(states);
  std::string compressed(ZSTD_compressBound(input.size()), '\0');
  compressed.resize(ZSTD_compress(compressed.data(), compressed.size(), input.data(), input.size(), 1));
  const auto accepts = [](const auto& decode) {
    try {
      decode();
      return true;
    } catch (const CorruptSave&) {
      return false;
    }
  };
  const bool accepted_as_edits = accepts([&] { decoder.decode_edits(input); });
  return accepts([&] { decoder.decode_section(compressed); }) || accepted_as_edits;
}

Seeds create_blob_seeds() {
  using namespace std::string_literals;
  const std::string palette = "\x02\x0dminecraft:air\x0bt:b[axis=x]";
  // Runs of 1 and 4,095 blocks; then two edits.
  return {palette + "\x01\x01\x00\xff\x1f"s, palette + "\x02\x04\x06\x01\x01\x00\x00\x00"s};
}

}  // namespace

const FuzzTarget nbt_target{"nbt", run_nbt, create_nbt_seeds};
const FuzzTarget litematic_target{"litematic", run_nbt, create_litematic_seeds};
const FuzzTarget blobs_target{"blobs", run_blob, create_blob_seeds};

}  // namespace millwright
