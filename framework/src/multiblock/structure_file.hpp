#pragma once

#include <string_view>
#include <vector>

#include "multiblock/grid.hpp"
#include "world/block.hpp"

namespace millwright {

/// The extensions of MCEdit, Bedrock Edition and text structures.
inline constexpr auto unsupported_structure_extensions = make_names(".schematic", ".mcstructure", ".snbt");

/// The blocks of a structure file.
struct StructureFile {
  /// Key n maps to `blocks[n - 1]`. Air and structure voids are 0.
  Grid grid;
  /// The distinct block states.
  std::vector<Block> blocks;

  /// Reads a Minecraft structure (`.nbt`), a Sponge schematic (`.schem`) or a Litematica schematic
  /// (`.litematic`), detecting the format from the content. Entities and block entity data are ignored.
  static Result<StructureFile> read(std::string_view file);
  /// Fails if `path` has the extension of a format that `read` does not support.
  static Result<> check_extension(std::string_view path);
};

}  // namespace millwright
