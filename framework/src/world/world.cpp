#include "world/world.hpp"

#include <utility>

namespace millwright {

// Weights are odd, so that multiplying by one loses no bits.
constexpr std::array<uint64_t, Section::volume> World::cell_weights = [] {
  std::array<uint64_t, Section::volume> weights{};
  uint64_t state = 0;
  for (uint64_t& weight : weights) weight = generate_random_bits(state) | 1U;
  return weights;
}();

uint64_t World::get_section_weight(Pos key) {
  // A key has at most 22 bits in x and z, and 8 in y.
  uint64_t state = static_cast<uint64_t>(key.x + (int64_t{key.z} << 24) + (int64_t{key.y} << 48));
  return generate_random_bits(state) | 1U;
}

StateId World::set(Pos pos, StateId state) {
  return set(pos, state, [](const ChangedRun&) { return true; });
}

Section& World::get_or_add_section(Pos key) {
  const auto [entry, is_new] = sections_.try_emplace(key);
  if (is_new) section_keys_.insert(key);
  return entry->second;
}

void World::erase_if_empty(Pos key, const Section& section) {
  const Section::PaletteEntry& first = section.get_palette().front();
  if (first.state != air || first.count != Section::volume) return;
  sections_.erase(key);
  section_keys_.erase(key);
}

void World::restore_section(Pos key, Section section) {
  const Pos origin = Section::get_bounds(key).min;
  Hash hash;
  section.any_of_runs(0, Section::volume, [&](size_t palette_index, size_t first, size_t end) {
    if (const StateId state = section.get_palette()[palette_index].state; state != air)
      hash += count_change({origin + to_cell_offset(first), static_cast<int32_t>(end - first), air, state});
    return false;
  });
  section.hash = Hash();
  add_hash_change(key, section, hash);
  erase_if_empty(key, get_or_add_section(key) = std::move(section));
}

std::vector<Pos> World::get_section_keys(const Box& box) const {
  std::vector<Pos> keys;
  for_each_section(box, [&](Pos key, const Section&) { keys.push_back(key); });
  std::ranges::sort(keys);
  return keys;
}

void World::collect_states() {
  std::vector<bool> is_used(states_.size());
  for (const auto& [key, section] : sections_) {
    for (const auto& [state, count] : section.get_palette()) {
      if (count > 0) is_used[state] = true;
    }
  }
  change_log_.for_each_unsaved_state([&](StateId state) { is_used[state] = true; });
  const std::vector<StateId> new_ids = states_.erase_unused(is_used);
  for (auto& [key, section] : sections_) section.renumber_states(new_ids);
  change_log_.for_each_unsaved_state([&](StateId& state) { state = new_ids[state]; });
  HashSet<Id> remaining_holders;
  for (StateId state = 0; state < states_.size(); ++state) {
    if (may_hold_records(state)) remaining_holders.insert(states_[state].block.id);
  }
  record_holders_ = std::move(remaining_holders);
  collection_threshold_ = 2 * states_.size() + sections_.size() + min_collection_interval;
}

}  // namespace millwright
