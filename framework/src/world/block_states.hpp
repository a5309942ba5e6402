#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/containers.hpp"
#include "core/hash.hpp"
#include "world/block_types.hpp"

namespace millwright {

/// Identifies a block with its properties within one run of one world. It is never saved, and results must
/// never depend on its order. It is valid until World::collect_states, which runs only between outermost
/// changes.
using StateId = uint32_t;
inline constexpr StateId air = 0;
/// A block without a definition takes any properties, and its name is saved in each section that holds it.
inline constexpr size_t max_undefined_block_length = 1024;

struct BlockState {
  /// Includes every property that its type had at placement, so that changing a default does not alter it.
  const Block block;
  /// `block` as text.
  const std::string saved_name;
  /// Of `saved_name`, and 0 for air.
  const Hash hash;

  // The remaining fields are derived from the current definitions.

  /// Null for a plain block, or if the definition was removed.
  const BlockType* type = nullptr;
  /// The display name, which omits properties that have their default value.
  std::string name;
  /// The first state with this `name`. Two states represent the same block if their canonical ids are equal.
  StateId canonical_id = air;
  Direction facing = Direction::north;
  /// Also true for the `cave_air` and `void_air` of a format 1 save. New ones are stored as `air`.
  bool is_air = false;

  std::optional<std::string_view> find_property(std::string_view property) const;
};

/// Interns the block states of a world and assigns their ids.
class BlockStates {
public:
  BlockStates();

  const BlockState& operator[](StateId id) const { return *states_[id]; }
  size_t size() const { return states_.size(); }
  bool is_same_block(StateId a, StateId b) const {
    return states_[a]->canonical_id == states_[b]->canonical_id;
  }

  const BlockTypes& get_types() const { return *types_; }
  void set_types(std::shared_ptr<const BlockTypes> types);

  /// Parses user input and validates it against the block types.
  Result<StateId> parse(std::string_view text);
  /// Returns the state of `block`, with defaults for omitted properties. Precondition: `block` is valid.
  StateId intern_with_defaults(Block block);
  /// Returns the state for `saved_name`, without validating it against the block types.
  Result<StateId> restore(std::string_view saved_name);

  /// Frees the states other than air for which `is_used` is false. Returns the new id of each old id that is
  /// kept.
  std::vector<StateId> erase_unused(const std::vector<bool>& is_used);

private:
  StateId intern(Block block);
  void update_derived_fields(StateId id);

  std::shared_ptr<const BlockTypes> types_;
  std::vector<std::unique_ptr<BlockState>> states_;
  StringMap<StateId> by_saved_name_;
  StringMap<StateId> by_name_;
  StringMap<StateId> parse_cache_;
};

}  // namespace millwright
