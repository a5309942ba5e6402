#include "multiblock/capture.hpp"

#include "multiblock/layer_export.hpp"

namespace millwright {
namespace {

/// Limited by the number of characters available to assign_symbols.
constexpr size_t max_captured_keys = 20'000;

/// Assigns a key to each distinct block state in a box.
class MultiblockCapture {
public:
  MultiblockCapture(const World& world, const Multiblocks& multiblocks, const Box& box) : world_(world) {
    world.for_each_matching_block(
        box, [](StateId) { return true; },
        [&](Pos pos, StateId state) {
          bounds = bounds.value_or(Box::from_pos(pos)).unite(Box::from_pos(pos));
          const Block& block = world.get_states()[state].block;
          if (block.properties.contains("facing")) blocks_with_facing_.insert(block.id);
          if (block.properties.contains("axis")) blocks_with_axis_.insert(block.id);
        });
    multiblocks.for_each_overlapping(box, [&](const auto& instance) {
      if (const auto* formed_definition = multiblocks.get_catalog().find(instance->definition))
        formed_properties_.insert(formed_definition->formed_property);
    });
  }

  KeyIndex get_or_add_key(Pos pos) {
    const StateId state = world_.get(pos);
    if (state == air || definition.keys.size() > max_captured_keys) return 0;
    if (const KeyIndex* cached_key = find_or_null(keys_by_state_, state)) return *cached_key;
    const Block block = normalize_block(world_.get_states()[state]);
    const auto [entry, inserted] = keys_by_name_.try_emplace(to_text(block), definition.keys.size());
    if (inserted)
      definition.keys.push_back(
          {allocate_symbol(block.id), Ingredient({{block.id, nullptr, block.properties}})});
    return keys_by_state_[state] = entry->second;
  }

  /// The core gets a dedicated symbol, because other blocks may have the same state.
  KeyIndex add_core_key(Pos pos) {
    const Block block = normalize_block(world_.get_block_state(pos));
    definition.keys.push_back({"@", Ingredient({{block.id, nullptr, block.properties}})});
    return static_cast<KeyIndex>(definition.keys.size() - 1);
  }

  std::optional<Box> bounds;
  MultiblockDefinition definition;

private:
  /// Keeps the non-default properties, the directional ones, and `facing` and `axis` for block types that
  /// have them anywhere in the box. Formed properties are removed, or the structure could never form again.
  Block normalize_block(const BlockState& state) const {
    Block block = state.block;
    std::erase_if(block.properties, [&](const auto& property) {
      const auto& [name, value] = property;
      return formed_properties_.contains(name) || (!is_directional_property({name, value}) &&
                                                   BlockTypes::find_default_value(state.type, name) == value);
    });
    if (blocks_with_facing_.contains(block.id))
      block.properties.emplace("facing", get_enum_name(state.facing));
    if (const auto axis = state.find_property("axis"); axis && blocks_with_axis_.contains(block.id))
      block.properties.emplace("axis", *axis);
    return block;
  }

  /// Returns the first letter of the name in upper or lower case, or "" if both are in use.
  std::string allocate_symbol(const Id& id) {
    const char letter =
        id.get_path()[id.get_path().rfind('/') + 1 < id.get_path().size() ? id.get_path().rfind('/') + 1 : 0];
    if (letter < 'a' || letter > 'z') return "";
    for (const char symbol : {static_cast<char>(letter - 'a' + 'A'), letter}) {
      if (used_symbols_.insert(symbol).second) return {symbol};
    }
    return "";
  }

  const World& world_;
  HashSet<Id> blocks_with_facing_;
  HashSet<Id> blocks_with_axis_;
  HashSet<std::string> formed_properties_;
  HashSet<char> used_symbols_;
  HashMap<StateId, KeyIndex> keys_by_state_;
  StringMap<KeyIndex> keys_by_name_;
};

}  // namespace

Result<Object> capture_multiblock(const World& world, const Multiblocks& multiblocks, const Box& box,
                                  std::optional<Pos> core) {
  if (const Pos size = box.size(); std::max({size.x, size.y, size.z}) > max_side) {
    return fail<"too_large.export",
                "The box is {0}x{1}x{2}, and a structure may be at most {3} blocks a side">(size.x, size.y,
                                                                                            size.z, max_side);
  }
  if (core && (!box.contains(*core) || world.get(*core) == air)) {
    return fail<"invalid_argument.core", "The core position {0} must be a non-air block inside the box">(
        *core);
  }
  MultiblockCapture capture(world, multiblocks, box);
  if (!capture.bounds) return fail<"nothing_to_export", "The box holds only air">();
  Grid grid(capture.bounds->size());
  capture.bounds->for_each([&](Pos pos) {
    grid[pos - capture.bounds->min] = pos == core ? capture.add_core_key(pos) : capture.get_or_add_key(pos);
  });
  if (capture.definition.keys.size() > max_captured_keys) {
    return fail<"too_large.kinds", "An export may contain at most {0} distinct block states">(
        max_captured_keys - 1);
  }
  Object definition;
  add_layers_and_keys(capture.definition, grid, definition);
  if (core) definition.add("core", "@");
  return definition;
}

}  // namespace millwright
