#include "command/multiblock_replies.hpp"

#include "multiblock/blueprint.hpp"
#include "multiblock/layer_export.hpp"

namespace millwright {
namespace {

/// Returns the keys of a north-facing `placement`, with the core of a shapeless box in its front face.
Grid to_grid(const Placement& placement) {
  Grid grid(placement.size);
  placement.for_each_cell([&](Pos pos, KeyIndex key) { grid[pos - placement.origin] = key; });
  const auto& shapeless = placement.definition->shapeless;
  if (shapeless && shapeless->core != 0)
    grid[get_front_center(placement) - placement.origin] = shapeless->core;
  return grid;
}

/// Direction properties are irrelevant to a bill of materials.
Ingredient remove_direction_properties(const Ingredient& ingredient) {
  auto options = ingredient.get_alternatives();
  for (Ingredient::Alternative& option : options) {
    std::erase_if(option.properties, [](const auto& property) {
      return is_directional_property({property.first, property.second});
    });
  }
  return Ingredient(std::move(options));
}

struct Material {
  int64_t count;
  /// The first block that `ingredient` accepts.
  std::optional<Id> block;
  std::string ingredient;
  bool is_optional;
};

/// Merges the materials that differ only in their count.
struct MaterialList {
  void add_material(Material material) {
    const auto [entry, inserted] =
        indexes.try_emplace({material.block, material.ingredient, material.is_optional}, items.size());
    if (inserted) return items.push_back(std::move(material));
    items[entry->second].count += material.count;
  }

  std::vector<Material> items;
  std::map<std::tuple<std::optional<Id>, std::string, bool>, size_t> indexes;
};

std::vector<Material> list_materials(const MultiblockDefinition& definition, const Grid& grid) {
  std::vector<int64_t> use_counts(definition.keys.size());
  for (const KeyIndex key : grid.cells) ++use_counts[key];
  MaterialList materials;
  for (size_t index = 1; index < use_counts.size(); ++index) {
    const Key& key = definition.keys[index];
    if (use_counts[index] == 0 || key.ingredient.accepts_any_block() || is_only_air(key)) continue;
    const std::vector<Id> blocks = key.ingredient.get_block_ids();
    materials.add_material({use_counts[index], blocks.empty() ? std::nullopt : std::optional(blocks.front()),
                            remove_direction_properties(key.ingredient).describe(), key.is_optional});
  }
  return std::move(materials.items);
}

/// Lists the blocks of `blueprint`. A block that a count requires has the ingredient of that count.
std::vector<Material> list_blueprint_materials(const Blueprint& blueprint, const Grid& grid,
                                               const BlockStates& states) {
  const Placement& placement = blueprint.placement;
  const MultiblockDefinition& definition = *placement.definition;
  // The key in `grid`, the key in `placement`, and the state. The keys differ at the core of a shapeless box.
  std::map<std::tuple<KeyIndex, KeyIndex, StateId>, int64_t> block_counts;
  for (const auto& [pos, state] : blueprint.blocks) {
    if (state != air) ++block_counts[{grid[pos - placement.origin], placement.get_key_index(pos), state}];
  }
  MaterialList materials;
  for (const auto& entry : block_counts) {
    const Key& key = definition.keys[std::get<0>(entry.first)];
    const BlockState& block = states[std::get<2>(entry.first)];
    const auto count = std::ranges::find_if(definition.counts, [&](const CountConstraint& constraint) {
      return constraint.min > 0 && constraint.ingredient.accepts(block) &&
             constraint.cells.contains_cell(std::get<1>(entry.first), &block, {});
    });
    const bool is_required = count != definition.counts.end();
    const bool is_narrower =
        is_required && (key.ingredient.accepts_any_block() ||
                        count->ingredient.get_block_ids().size() < key.ingredient.get_block_ids().size());
    materials.add_material(
        {entry.second, block.block.id,
         remove_direction_properties(is_narrower ? count->ingredient : key.ingredient).describe(),
         key.is_optional && !is_required});
  }
  return std::move(materials.items);
}

Object describe_stats(const MultiblockDefinition& definition) {
  Object stats = to_object(definition.stats);
  for (const StatFormula& formula : definition.stat_formulas) {
    Object terms;
    if (formula.per_block)
      terms.add("per_block", *formula.per_block).add("ingredient", formula.ingredient.describe());
    if (formula.per_volume) terms.add("per_volume", *formula.per_volume);
    stats.add(formula.name, std::move(terms));
  }
  return stats;
}

/// Lists the repeating slices of `placement`. Each `index` is that of the first copy in the `layers` that
/// show `placement`.
Array describe_repeats(const Placement& placement) {
  const Pattern& pattern = placement.get_pattern();
  const bool is_vertical = pattern.axis == &Pos::y;
  Array repeats;
  int offset = 0;
  for (size_t index = 0; index < pattern.slabs.size(); ++index) {
    const Slab& slab = pattern.slabs[index];
    const int start = std::exchange(offset, offset + placement.repeat_counts[index] * slab.length);
    if (slab.min == slab.max) continue;
    repeats.emplace_back(Object()
                             .with("axis", is_vertical               ? "y"
                                           : pattern.axis == &Pos::x ? "x"
                                                                     : "z")
                             .with("index", is_vertical ? placement.size.y - offset : start)
                             .with("min", slab.min)
                             .with("max", slab.max));
  }
  if (is_vertical) std::ranges::reverse(repeats);
  return repeats;
}

Object describe_material(const Material& material) {
  return Object()
      .with("count", material.count)
      .with("block", material.block)
      .with("ingredient", material.ingredient)
      .with("optional", material.is_optional);
}

/// Returns the parts of a shape that have `key`, other than those that its layers show.
Array list_key_roles(const Placement& placement, KeyIndex key) {
  const MultiblockDefinition& definition = *placement.definition;
  const auto& box = definition.shapeless;
  Array roles;
  if (definition.has_core && key == (box ? box->core : placement.get_pattern().get_anchor_key()))
    roles.emplace_back("core");
  if (box && key == box->shell) roles.emplace_back("shell");
  if (box && key == box->edges && key != box->shell) roles.emplace_back("edges");
  if (box && key == box->interior) roles.emplace_back("interior");
  if (definition.keys[key].is_optional && !definition.keys[key].ingredient.accepts_any_block())
    roles.emplace_back("optional");
  return roles;
}

/// The parts of a shapeless box also accept its core. Returns the ingredient of `key` without that addition.
Ingredient get_declared_ingredient(const MultiblockDefinition& definition, KeyIndex key) {
  const auto& box = definition.shapeless;
  if (!box || box->core == 0 || key == box->core) return definition.keys[key].ingredient;
  auto options = definition.keys[key].ingredient.get_alternatives();
  const size_t core_option_count = definition.keys[box->core].ingredient.get_alternatives().size();
  if (options.size() > core_option_count) options.resize(options.size() - core_option_count);
  return Ingredient(std::move(options));
}

/// `block` is the block to draw, or null for a cell that may be empty.
Array describe_legend(const Placement& placement, const Grid& grid) {
  const MultiblockDefinition& definition = *placement.definition;
  const std::vector<std::string> symbols = assign_symbols(definition);
  std::map<KeyIndex, int64_t> cell_counts;
  for (const KeyIndex key : grid.cells) {
    if (key != 0) ++cell_counts[key];
  }
  return to_array(cell_counts, [&](const auto& entry) {
    const Ingredient ingredient = get_declared_ingredient(definition, entry.first);
    const std::vector<Id> blocks = ingredient.get_block_ids();
    return Object()
        .with("symbol", symbols[entry.first])
        .with("ingredient", ingredient.describe())
        .with("block", ingredient.accepts_air() || blocks.empty() ? Value() : Value(blocks.front()))
        .with("count", entry.second)
        .with("roles", list_key_roles(placement, entry.first));
  });
}

/// Returns the least `growth` at which create_grown_placement gives the largest size.
int compute_max_growth(const Placement& placement) {
  if (const auto& box = placement.definition->shapeless) {
    const Pos range = box->max_size - box->min_size;
    return std::max({range.x, range.y, range.z});
  }
  int growth = 0;
  for (const Slab& slab : placement.get_pattern().slabs) growth = std::max(growth, slab.max - slab.min);
  return growth;
}

}  // namespace

Object summarize_multiblock_definition(const MultiblockDefinition& definition) {
  return Object()
      .with("id", definition.id)
      .with("size", create_smallest_placement(definition, 0, {}).size)
      .with("formation_mode", definition.mode)
      .with("priority", definition.priority);
}

Object describe_multiblock_definition(const MultiblockDefinition& definition,
                                      std::shared_ptr<const BlockTypes> block_types) {
  Object data = summarize_multiblock_definition(definition);
  data.add("rotations", definition.rotations).add("mirror", definition.mirror);
  for (const Member& member : definition.display.members) data.add(member.key, member.value);
  if (const auto& shapeless = definition.shapeless)
    data.add("min_size", shapeless->min_size).add("max_size", shapeless->max_size);
  if (definition.patterns.size() > 1) {
    data.add("variants", to_array(definition.patterns, [](const Pattern& pattern) { return pattern.name; }));
  }
  BlockStates states;
  states.set_types(std::move(block_types));
  std::optional<Blueprint> blueprint;
  if (definition.has_constraints()) {
    if (auto result = create_blueprint(definition, states, {}, Direction::north))
      blueprint = std::move(*result);
  }
  const Placement placement = blueprint ? blueprint->placement : create_smallest_placement(definition, 0, {});
  data["size"] = placement.size;
  const Grid grid = to_grid(placement);
  add_layers_and_keys(definition, grid, data);
  const KeyIndex core =
      definition.shapeless ? definition.shapeless->core : placement.get_pattern().get_anchor_key();
  data.add("core", definition.has_core ? Value(assign_symbols(definition)[core]) : Value());
  data.add("stats", describe_stats(definition))
      .add("materials", to_array(blueprint ? list_blueprint_materials(*blueprint, grid, states)
                                           : list_materials(definition, grid),
                                 describe_material));
  data.add("counts", to_array(definition.counts, describe_count_constraint));
  if (!definition.uniform.empty())
    data.add("uniform", to_array(definition.uniform, [](const CellFilter& cells) { return cells.symbol; }));
  if (!definition.shapeless && definition.can_grow()) data.add("repeat", describe_repeats(placement));
  return data;
}

Object describe_multiblock_shape(const MultiblockDefinition& definition, uint32_t pattern_index, int growth) {
  const Placement placement = create_grown_placement(definition, pattern_index, {}, growth);
  const Grid grid = to_grid(placement);
  Object data = Object().with("size", placement.size).with("max_growth", compute_max_growth(placement));
  add_layers_and_keys(definition, grid, data);
  data.add("legend", describe_legend(placement, grid));
  data.add("repeat", definition.shapeless ? Array() : describe_repeats(placement));
  data.add("tiers", to_array(definition.tier_rules, [](const TierRule& rule) {
             return Object()
                 .with("symbol", rule.cells.symbol)
                 .with("ingredients",
                       to_array(rule.tiers, [](const Tier& tier) { return tier.ingredient.describe(); }));
           }));
  return data;
}

Object describe_count_constraint(const CountConstraint& count) {
  Object data = Object()
                    .with("ingredient", count.ingredient.describe())
                    .with("min", count.min)
                    .with("max", count.max == CountConstraint().max ? Value() : Value(count.max));
  if (!count.cells.symbol.empty()) data.add("symbol", count.cells.symbol);
  if (count.is_per_layer) data.add("per", "layer");
  return data;
}

}  // namespace millwright
