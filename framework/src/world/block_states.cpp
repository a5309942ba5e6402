#include "world/block_states.hpp"

namespace millwright {
namespace {

constexpr size_t max_parse_cache_size = 1U << 16U;

}  // namespace

std::optional<std::string_view> BlockState::find_property(std::string_view property) const {
  if (const auto* value = find_or_null(block.properties, property)) return *value;
  return BlockTypes::find_default_value(type, property);
}

BlockStates::BlockStates() : types_(std::make_shared<BlockTypes>()) {
  intern({Id("minecraft:air")});
}

void BlockStates::set_types(std::shared_ptr<const BlockTypes> types) {
  types_ = std::move(types);
  by_name_.clear();
  parse_cache_.clear();
  for (StateId id = 0; id < states_.size(); ++id) update_derived_fields(id);
}

Result<StateId> BlockStates::parse(std::string_view text) {
  if (const StateId* cached_id = find_or_null(parse_cache_, text)) return *cached_id;
  auto block = Block::parse(text);
  if (!block) return fail(block);
  if (const auto status = types_->validate(*block); !status) return fail(status);
  if (types_->find(block->id) == nullptr && to_text(*block).size() > max_undefined_block_length) {
    return fail<"too_large.block", "The block {0} has {1} characters with its properties; the limit is {2}">(
        block->id, to_text(*block).size(), max_undefined_block_length);
  }
  if (parse_cache_.size() == max_parse_cache_size) parse_cache_.clear();
  return parse_cache_[std::string(text)] = intern_with_defaults(std::move(*block));
}

StateId BlockStates::intern_with_defaults(Block block) {
  if (is_air_block(block.id)) return air;
  const BlockType* type = types_->find(block.id);
  if (const auto* facing = find_or_null(block.properties, "facing");
      facing != nullptr && BlockTypes::find_default_value(type, "facing") == *facing) {
    block.properties.erase("facing");
  }
  if (type != nullptr) {
    for (const auto& [name, values] : type->properties) block.properties.emplace(name, values.front());
  }
  return intern(std::move(block));
}

Result<StateId> BlockStates::restore(std::string_view saved_name) {
  if (const StateId* cached_id = find_or_null(by_saved_name_, saved_name)) return *cached_id;
  return Block::parse(saved_name).map([&](Block&& block) { return intern(std::move(block)); });
}

StateId BlockStates::intern(Block block) {
  std::string saved_name = to_text(block);
  if (const StateId* id = find_or_null(by_saved_name_, saved_name)) return *id;
  const auto id = static_cast<StateId>(states_.size());
  const Hash hash = id == air ? Hash() : Hash(saved_name);
  states_.push_back(std::make_unique<BlockState>(BlockState{std::move(block), saved_name, hash}));
  update_derived_fields(id);
  // Last, so that a state is never found half-initialised after a failed allocation.
  by_saved_name_.emplace(std::move(saved_name), id);
  return id;
}

std::vector<StateId> BlockStates::erase_unused(const std::vector<bool>& is_used) {
  std::vector<StateId> new_ids(states_.size());
  by_saved_name_ = StringMap<StateId>();
  for (StateId old_id = 0; auto& state : std::exchange(states_, {})) {
    if (old_id == air || is_used[old_id]) {
      by_saved_name_[state->saved_name] = new_ids[old_id] = static_cast<StateId>(states_.size());
      states_.push_back(std::move(state));
    }
    ++old_id;
  }
  set_types(types_);
  return new_ids;
}

void BlockStates::update_derived_fields(StateId id) {
  BlockState& state = *states_[id];
  state.type = types_->find(state.block.id);
  Block display_block = state.block;
  std::erase_if(display_block.properties, [&](const auto& property) {
    return BlockTypes::find_default_value(state.type, property.first) == property.second;
  });
  state.is_air = is_air_block(state.block.id);
  state.name = to_text(display_block);
  state.canonical_id = by_name_.try_emplace(state.name, id).first->second;
  state.facing = parse_enum<Direction>(*state.find_property("facing")).value_or(Direction::north);
}

}  // namespace millwright
