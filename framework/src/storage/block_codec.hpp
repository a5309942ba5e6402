#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/compression.hpp"
#include "world/world.hpp"

// The blobs of the table `sections` and the view `block_log`, as docs/save-format.md specifies them.

namespace millwright {

/// The saved names of some block states.
using StateNames = HashMap<StateId, std::string>;

/// Does not access a World, so it can run on another thread.
class BlockEncoder {
public:
  /// `names` must have every state that is encoded.
  std::string encode(const Section& section, const StateNames& names);
  std::string encode(std::span<const PlacedBlock> edits, const StateNames& names);

private:
  /// Returns the index of `state` in the current blob's palette, adding it if necessary.
  uint32_t get_palette_index(StateId state);
  /// Returns the palette followed by `body`, and clears the palette.
  std::string prepend_palette(std::string_view body, const StateNames& names);

  std::vector<StateId> palette_;
  /// Indexed by StateId. An entry is valid only if `palette_` has that state at that index.
  std::vector<uint32_t> palette_indexes_;
  Compressor compressor_;
};

/// Throws CorruptSave for a blob that is not valid encoder output.
class BlockDecoder {
public:
  /// Returns the id for a saved name, or nothing if the name is invalid.
  using StateResolver = std::function<std::optional<StateId>(std::string_view)>;

  explicit BlockDecoder(StateResolver resolve_state) : resolve_state_(std::move(resolve_state)) {}
  explicit BlockDecoder(BlockStates& states)
      : BlockDecoder([&states](std::string_view name) {
          const auto state = states.restore(name);
          return state ? std::optional(*state) : std::nullopt;
        }) {}

  Section decode_section(std::string_view blob);
  std::vector<PlacedBlock> decode_edits(std::string_view blob);

private:
  StateResolver resolve_state_;
  Decompressor decompressor_;
};

std::string encode_section_keys(std::span<const Pos> keys);
/// Throws CorruptSave.
std::vector<Pos> decode_section_keys(std::string_view blob);

}  // namespace millwright
