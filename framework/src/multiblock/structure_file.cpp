#include "multiblock/structure_file.hpp"

#include "core/containers.hpp"
#include "core/varint.hpp"
#include "multiblock/nbt.hpp"

namespace millwright {
namespace {

constexpr size_t max_palette_size = UINT16_MAX;
/// The regions of a Litematica file may overlap, so their total is not bounded by the size of the structure.
constexpr uint64_t max_region_volume = uint64_t{1} << 23U;

Failure make_invalid_field_error(std::string_view field) {
  return fail<"invalid_structure.field", "The file is damaged: its '{0}' is missing or wrong">(field);
}

std::optional<Pos> read_triple(Nbt list) {
  SmallVector<int32_t, 4> numbers;
  list.for_each_child([&](std::string_view, Nbt item) {
    const int64_t number = std::clamp<int64_t>(item.as_integer().value_or(-1), -1, INT32_MAX);
    if (numbers.size() < 4) numbers.push_back(static_cast<int32_t>(number));
  });
  return numbers.size() == 3 ? std::optional(Pos{numbers[0], numbers[1], numbers[2]}) : std::nullopt;
}

bool is_empty_space(const Id& id) {
  return is_air_block(id) || id.get_text() == "minecraft:structure_void";
}

/// Reads a compound of `Name` and `Properties`, an item of the list `field`.
Result<Block> read_state(Nbt state, std::string_view field) {
  const auto name = state["Name"].as_string();
  if (!name) return make_invalid_field_error(field);
  auto block = Block::parse(*name);
  state["Properties"].for_each_child([&](std::string_view property, Nbt value) {
    if (block && validate_property_token(property) && validate_property_token(value.as_string().value_or("")))
      block->properties.emplace(property, *value.as_string());
  });
  return block;
}

/// Builds a StructureFile from cells that hold indexes into the file's palette.
class StructureFileBuilder {
public:
  Result<> set_size(Pos size) {
    if (std::min({size.x, size.y, size.z}) < 1) return make_invalid_field_error("size");
    if (std::max({size.x, size.y, size.z}) > max_side) {
      return fail<"too_large.structure",
                  "The structure is {0}x{1}x{2}, and a side may be at most {3} blocks">(size.x, size.y,
                                                                                        size.z, max_side);
    }
    result_.grid = Grid(size);
    return {};
  }
  Box get_box() const { return result_.grid.box; }

  Result<> add_palette_entry(int64_t index, Result<Block> block) {
    if (!block) return fail(block);
    if (++palette_entry_count_ > max_palette_size) {
      return fail<"too_large.palette", "A structure file may name at most {0} block states">(
          max_palette_size);
    }
    palette_.insert_or_assign(index, PaletteEntry{std::move(*block)});
    return {};
  }

  /// Returns false if `pos` is outside the structure or `index` is not in the palette. Air does not replace a
  /// block.
  bool set_block(Pos pos, int64_t index) {
    PaletteEntry* entry = find_or_null(palette_, index);
    if (entry == nullptr || !get_box().contains(pos)) return false;
    if (!entry->key) entry->key = get_or_add_key(entry->block);
    if (*entry->key != 0) result_.grid[pos] = *entry->key;
    return true;
  }

  /// Replaces the palette with `states`, a list of compounds. Returns its size. `field` is its name.
  Result<size_t> read_palette(Nbt states, std::string_view field) {
    palette_ = {};
    Result<> status;
    states.for_each_child([&](std::string_view, Nbt state) {
      if (status) status = add_palette_entry(std::ssize(palette_), read_state(state, field));
    });
    return status.map([&] { return palette_.size(); });
  }

  Result<StructureFile> build() {
    if (result_.blocks.empty()) return fail<"invalid_structure.empty", "The structure holds only air">();
    return std::move(result_);
  }

private:
  struct PaletteEntry {
    Block block;
    std::optional<KeyIndex> key;
  };

  KeyIndex get_or_add_key(const Block& block) {
    if (is_empty_space(block.id)) return 0;
    const auto [entry, inserted] = keys_.try_emplace(to_text(block), result_.blocks.size() + 1);
    if (inserted) result_.blocks.push_back(block);
    return entry->second;
  }

  StructureFile result_;
  HashMap<int64_t, PaletteEntry> palette_;
  size_t palette_entry_count_ = 0;
  StringMap<KeyIndex> keys_;
};

/// The format is a list of blocks, each with a position and an index into a list of states.
Result<StructureFile> read_minecraft_structure(Nbt root) {
  StructureFileBuilder builder;
  Result<> status = builder.set_size(read_triple(root["size"]).value_or(Pos{}));
  // If there are several palettes, as in a shipwreck, the first is used.
  Nbt palette = root["palette"];
  root["palettes"].for_each_child(
      [&](std::string_view, Nbt alternative) { palette = palette ? palette : alternative; });
  if (status) status = builder.read_palette(palette, "palette").map([](size_t) {});
  root["blocks"].for_each_child([&](std::string_view, Nbt block) {
    if (!status) return;
    const auto pos = read_triple(block["pos"]);
    if (!pos || !builder.set_block(*pos, block["state"].as_integer().value_or(-1)))
      status = make_invalid_field_error("blocks");
  });
  return status.and_then([&] { return builder.build(); });
}

/// The format has one palette index per cell, with x varying fastest, then z, then y. Version 3 nests them in
/// `Blocks`.
Result<StructureFile> read_sponge_schematic(Nbt root) {
  const int64_t version = root["Version"].as_integer().value_or(0);
  if (version < 1 || version > 3) {
    return fail<"invalid_structure.version",
                "Sponge schematics up to version 3 can be read, and this is {0}">(version);
  }
  const auto read_side_length = [&](const char* name) {
    return static_cast<uint16_t>(root[name].as_integer().value_or(0));
  };
  StructureFileBuilder builder;
  Result<> status =
      builder.set_size({read_side_length("Width"), read_side_length("Height"), read_side_length("Length")});
  const Nbt container = version == 3 ? root["Blocks"] : root;
  container["Palette"].for_each_child([&](std::string_view state, Nbt index) {
    if (status)
      status = index.as_integer() ? builder.add_palette_entry(*index.as_integer(), Block::parse(state))
                                  : make_invalid_field_error("Palette");
  });
  if (!status) return fail(status);
  const std::string_view field = version == 3 ? "Data" : "BlockData";
  std::string_view data = container[field].as_byte_array().value_or("");
  const bool has_invalid_index = builder.get_box().any_of([&](Pos pos) {
    const auto index = take_varint(data);
    return !index || !builder.set_block(pos, static_cast<int64_t>(*index));
  });
  return has_invalid_index || !data.empty() ? make_invalid_field_error(field) : builder.build();
}

struct LitematicaRegion {
  Box box;
  Nbt data;
};

/// Reads a compound of `x`, `y` and `z`, each within a range that keeps sums of positions from overflowing.
std::optional<Pos> read_named_triple(Nbt compound) {
  constexpr int64_t limit = int64_t{1} << 28U;
  Pos pos;
  for (const auto& [name, axis] : {std::pair{"x", &pos.x}, {"y", &pos.y}, {"z", &pos.z}}) {
    const auto number = compound[name].as_integer();
    if (!number || *number < -limit || *number > limit) return std::nullopt;
    *axis = static_cast<int32_t>(*number);
  }
  return pos;
}

/// `Position` is one corner of a region, and `Size` is negative on each axis on which that is the higher one.
Result<LitematicaRegion> read_litematica_region(Nbt data) {
  const auto corner = read_named_triple(data["Position"]);
  if (!corner) return make_invalid_field_error("Position");
  const Pos size = read_named_triple(data["Size"]).value_or(Pos{});
  if (size.x == 0 || size.y == 0 || size.z == 0) return make_invalid_field_error("Size");
  const auto to_offset = [](int32_t length) { return length > 0 ? length - 1 : length + 1; };
  return LitematicaRegion{
      Box::from_corners(*corner, *corner + Pos{to_offset(size.x), to_offset(size.y), to_offset(size.z)}),
      data};
}

/// `BlockStates` is one bit string of palette indexes, least significant bit first, in which an index may
/// span two words. The cells run from the minimum corner of `box`, with x varying fastest, then z, then y.
Result<> read_litematica_blocks(Nbt region, const Box& box, StructureFileBuilder& builder) {
  const auto palette_size = builder.read_palette(region["BlockStatePalette"], "BlockStatePalette");
  if (!palette_size) return fail(palette_size);
  if (*palette_size == 0) return make_invalid_field_error("BlockStatePalette");
  const size_t bit_count = std::max<size_t>(2, std::bit_width(*palette_size - 1));
  const std::vector<uint64_t> words = region["BlockStates"].as_long_array().value_or(std::vector<uint64_t>());
  const auto has_invalid_index = [&](Pos pos) {
    const size_t offset = box.get_index(pos) * bit_count;
    uint64_t bits = words[offset / 64] >> (offset % 64);
    if (offset % 64 + bit_count > 64) bits |= words[offset / 64 + 1] << (64 - offset % 64);
    return !builder.set_block(pos, static_cast<int64_t>(bits & ((uint64_t{1} << bit_count) - 1)));
  };
  if (words.size() * 64 < box.get_volume() * bit_count || box.any_of(has_invalid_index))
    return make_invalid_field_error("BlockStates");
  return {};
}

/// The format is a set of named regions, each with its own position and palette.
Result<StructureFile> read_litematica_schematic(Nbt root) {
  std::vector<LitematicaRegion> regions;
  Result<> status;
  root["Regions"].for_each_child([&](std::string_view, Nbt data) {
    if (status) status = read_litematica_region(data).map([&](auto region) { regions.push_back(region); });
  });
  if (!status) return fail(status);
  if (regions.empty()) return make_invalid_field_error("Regions");
  Box bounds = regions.front().box;
  for (const LitematicaRegion& region : regions) bounds = bounds.unite(region.box);
  StructureFileBuilder builder;
  status = builder.set_size(bounds.size());
  if (!status) return fail(status);
  uint64_t total_volume = 0;
  for (const LitematicaRegion& region : regions) total_volume += region.box.get_volume();
  if (total_volume > max_region_volume) {
    return fail<"too_large.regions", "The regions cover {0} cells in all; the limit is {1}">(
        total_volume, max_region_volume);
  }
  for (const LitematicaRegion& region : regions) {
    status = read_litematica_blocks(region.data, region.box.translate(Pos{} - bounds.min), builder);
    if (!status) return fail(status);
  }
  return builder.build();
}

Failure make_unsupported_format_error() {
  return fail<"invalid_structure.kind",
              "The file is neither a Minecraft structure nor a Sponge schematic nor a Litematica schematic; "
              "convert it to .nbt, .schem or .litematic">();
}

}  // namespace

Result<> StructureFile::check_extension(std::string_view path) {
  const auto has_extension = [&](std::string_view extension) { return path.ends_with(extension); };
  if (std::ranges::any_of(unsupported_structure_extensions, has_extension))
    return make_unsupported_format_error();
  return {};
}

Result<StructureFile> StructureFile::read(std::string_view file) {
  const auto bytes = Nbt::decompress(file);
  if (!bytes) return fail(bytes);
  const auto root = Nbt::parse_root(*bytes);
  if (!root) return fail(root);
  if ((*root)["size"]) return read_minecraft_structure(*root);
  if (const Nbt inner = (*root)["Schematic"]) return read_sponge_schematic(inner);
  if ((*root)["Version"] && (*root)["Width"]) return read_sponge_schematic(*root);
  if ((*root)["Regions"]) return read_litematica_schematic(*root);
  return make_unsupported_format_error();
}

}  // namespace millwright
