#include "multiblock/formed_property.hpp"

namespace millwright {
namespace {

StateId apply_formed_property(BlockStates& states, StateId state, const std::string& property, bool formed) {
  Block block = states[state].block;
  if (formed) {
    block.properties[property] = "true";
  } else if (states[state].find_property(property) != "true") {
    return state;
  } else if (states[state].type != nullptr) {
    block.properties[property] = "false";
  } else {
    block.properties.erase(property);
  }
  return states.get_types().validate(block) ? states.intern_with_defaults(std::move(block)) : state;
}

}  // namespace

FormedPropertyUpdate update_formed_property(World& world, const Multiblocks& multiblocks,
                                            const StaleFormedProperty& stale) {
  std::vector<const Instance*> owners;
  multiblocks.for_each_overlapping(stale.cells.get_bounds(), [&](const auto& instance) {
    if (instance->resolved_definition != nullptr &&
        instance->resolved_definition->formed_property == stale.property)
      owners.push_back(instance.get());
  });
  HashMap<std::pair<StateId, bool>, StateId> state_cache;
  FormedPropertyUpdate update;
  stale.cells.for_each([&](Pos pos) {
    const bool formed =
        std::ranges::any_of(owners, [&](const Instance* owner) { return owner->cells.contains(pos); });
    const StateId previous_state = world.get(pos);
    const auto [entry, inserted] = state_cache.try_emplace(std::pair(previous_state, formed));
    if (inserted)
      entry->second = apply_formed_property(world.get_states(), previous_state, stale.property, formed);
    if (world.get_states().is_same_block(previous_state, entry->second)) return;
    world.set(pos, entry->second);
    update.bounds = update.count++ == 0 ? Box::from_pos(pos) : update.bounds.unite(Box::from_pos(pos));
  });
  return update;
}

void clear_formed_properties(BlockStates& states, const Multiblocks& multiblocks, const Box& box,
                             std::span<StateId> copied_states) {
  multiblocks.for_each_overlapping(box, [&](const auto& instance) {
    if (instance->resolved_definition == nullptr || instance->resolved_definition->formed_property.empty())
      return;
    HashMap<StateId, StateId> state_cache;
    instance->cells.any_of_in_box(box, [&](Pos pos) {
      StateId& state = copied_states[box.get_index(pos)];
      const auto [entry, inserted] = state_cache.try_emplace(state);
      if (inserted)
        entry->second =
            apply_formed_property(states, state, instance->resolved_definition->formed_property, false);
      state = entry->second;
      return false;
    });
  });
}

}  // namespace millwright
