// Lists the blocks that each multiblock definition accepts, so that a game knows which of its own blocks to
// send.

#include <map>
#include <set>

#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "multiblock/catalog.hpp"
#include "simulation/definitions.hpp"

namespace millwright {
namespace {

std::vector<const Ingredient*> collect_ingredients(const MultiblockDefinition& definition) {
  std::vector<const Ingredient*> ingredients;
  ingredients.reserve(definition.keys.size() + definition.counts.size());
  for (const Key& key : definition.keys) ingredients.push_back(&key.ingredient);
  for (const CountConstraint& count : definition.counts) ingredients.push_back(&count.ingredient);
  return ingredients;
}

std::set<Id> collect_core_blocks(const MultiblockDefinition& definition) {
  std::set<Id> ids;
  const auto add_key = [&](KeyIndex key) {
    for (const Id& id : definition.keys[key].ingredient.get_block_ids()) ids.insert(id);
  };
  if (!definition.has_core) return ids;
  if (definition.shapeless) add_key(definition.shapeless->core);
  for (const Pattern& pattern : definition.patterns) add_key(pattern.get_anchor_key());
  return ids;
}

Object describe_ingredients(const MultiblockDefinition& definition) {
  std::set<Id> blocks;
  std::map<Id, const Tag*> tags;
  for (const Ingredient* ingredient : collect_ingredients(definition)) {
    for (const Id& id : ingredient->get_block_ids()) blocks.insert(id);
    for (const Ingredient::Alternative& alternative : ingredient->get_alternatives()) {
      if (alternative.tag) tags.emplace(alternative.tag->id, alternative.tag.get());
    }
  }
  Object tag_members;
  for (const auto& [id, tag] : tags) tag_members.add(id.get_text(), to_array(tag->members));
  return Object()
      .with("id", definition.id)
      .with("blocks", to_array(blocks))
      .with("cores", to_array(collect_core_blocks(definition)))
      .with("tags", std::move(tag_members));
}

Result<Value> handle_multiblock_ingredients(Call& call) {
  return call.paginate("definitions", call.simulation.get_definitions()->multiblocks->get_all(),
                       [](const auto& entry) { return describe_ingredients(*entry.second); });
}

}  // namespace

void add_ingredient_commands(Commands& commands) {
  commands.add({.syntax = "multiblock ingredients [limit=N] [offset=N]",
                .help = "Lists the `blocks` that each definition names, air included, its `cores`, and the "
                        "members of its `tags`.",
                .access = Access::read_only,
                .run = handle_multiblock_ingredients});
}

}  // namespace millwright
