#pragma once

#include "multiblock/definition.hpp"
#include "world/block_reader.hpp"

namespace millwright {

/// Tests blocks against the keys of one definition in one orientation. The world must not change during its
/// lifetime. Caches the last section and, per key, the last accepted and rejected states.
class KeyMatcher {
public:
  KeyMatcher(const World& world, const MultiblockDefinition& definition, const Orientation& orientation)
      : world_(world), keys_(definition.keys), orientation_(orientation), cache_(keys_.size()) {}

  StateId get_state(Pos pos) { return blocks_.get_state(pos); }

  bool accepts_state(KeyIndex key, StateId state) {
    CacheEntry& entry = cache_[key];
    if (state == entry.accepted) return true;
    if (state == entry.rejected) return false;
    const bool accepted = keys_[key].ingredient.accepts(world_.get_states()[state], orientation_);
    (accepted ? entry.accepted : entry.rejected) = state;
    return accepted;
  }

  /// Whether the block at `pos` satisfies `key`. Always true for key 0 and for optional keys.
  bool is_satisfied(KeyIndex key, Pos pos) {
    return key == 0 || keys_[key].is_optional || accepts_state(key, get_state(pos));
  }

  /// Whether the block at `pos` is valid on a face or on an edge of the box `shapeless`.
  bool is_surface_block(const ShapelessSpec& shapeless, Pos pos) {
    const StateId state = get_state(pos);
    return accepts_state(shapeless.shell, state) || accepts_state(shapeless.edges, state);
  }

private:
  struct CacheEntry {
    StateId accepted = UINT32_MAX;
    StateId rejected = UINT32_MAX;
  };

  const World& world_;
  const std::vector<Key>& keys_;
  Orientation orientation_;
  SmallVector<CacheEntry, 16> cache_;
  BlockReader blocks_{world_};
};

}  // namespace millwright
