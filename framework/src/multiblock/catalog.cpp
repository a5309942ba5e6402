#include "multiblock/catalog.hpp"

#include <tuple>

namespace millwright {

MultiblockCatalog::MultiblockCatalog(std::vector<std::shared_ptr<MultiblockDefinition>> definitions) {
  std::ranges::sort(definitions, [](const auto& a, const auto& b) {
    return std::tie(b->priority, a->id) < std::tie(a->priority, b->id);
  });
  for (uint32_t rank = 0; const auto& definition : definitions) {
    definition->rank = rank++;
    by_id_.emplace(definition->id, definition);
    max_side_length_ = std::max(max_side_length_, definition->max_side_length);
    const auto append_to = [&](DefinitionList& list) {
      if (list.empty() || list.back() != definition.get()) list.push_back(definition.get());
    };
    for (const Key& key : definition->keys) {
      if (key.is_optional && definition->depends_on_key(key)) append_to(wildcard_definitions_);
      for (const Ingredient::Alternative& option : key.ingredient.get_alternatives()) {
        if (option.block) append_to(by_block_[*option.block]);
        if (option.tag) append_to(by_tag_[option.tag.get()]);
      }
    }
  }
}

const MultiblockDefinition* MultiblockCatalog::find(const Id& id) const {
  const auto* found = find_or_null(by_id_, id);
  return found != nullptr ? found->get() : nullptr;
}

Result<const MultiblockDefinition*> MultiblockCatalog::require_definition(const Id& id) const {
  if (const auto* definition = find(id)) return definition;
  return add_suggestion(suggest_id(id, by_id_), fail<"unknown_multiblock", "Unknown multiblock {0}">(id));
}

std::vector<const MultiblockDefinition*> MultiblockCatalog::find_definitions_using(const Id& block) const {
  DefinitionList result = wildcard_definitions_;
  const auto append = [&](const DefinitionList& additional) {
    result.insert(result.end(), additional.begin(), additional.end());
  };
  if (const DefinitionList* block_definitions = find_or_null(by_block_, block)) append(*block_definitions);
  for (const auto& [tag, tag_definitions] : by_tag_) {
    if (tag->member_set.contains(block)) append(tag_definitions);
  }
  std::ranges::sort(result, {}, &MultiblockDefinition::rank);
  result.erase(std::unique(result.begin(), result.end()), result.end());
  return result;
}

}  // namespace millwright
