#pragma once

#include <span>

#include "core/value.hpp"
#include "millwright/units.hpp"
#include "world/edit.hpp"
#include "world/ingredient.hpp"
#include "world/world.hpp"

namespace millwright {

class Simulation;

enum class FillMode : uint8_t { replace, hollow, outline, keep };
constexpr auto get_enum_names(FillMode) {
  return make_names("replace", "hollow", "outline", "keep");
}

struct CloneOptions {
  /// Whether air is skipped.
  bool is_masked = false;
  /// If not null, only the blocks that it accepts are copied.
  const Ingredient* filter = nullptr;
  /// Whether the copied blocks are removed from the source.
  bool is_move = false;
};

struct EditResult {
  uint64_t changed_count = 0;
  /// The resources that the removed blocks held.
  Contents dropped;
};

/// Fails if `box` extends outside the world.
Result<> check_in_world(const Box& box);

/// The limit on a name that is saved or repeated in events, such as `by`.
inline constexpr size_t max_name_characters = 255;
/// The slow path of check_name_length, which counts characters.
Result<> check_long_name(std::string_view parameter, std::string_view name);
/// Fails if `name`, the value of `parameter`, is longer than max_name_characters.
inline Result<> check_name_length(std::string_view parameter, std::string_view name) {
  return name.size() <= max_name_characters ? Result<>() : check_long_name(parameter, name);
}

/// Modifies blocks, and notifies the systems once per call, after all blocks are written. Use it inside
/// Simulation::apply_change. `actor` is recorded in events and in the structures that form. An edit fails,
/// and changes nothing, if the MemoryBudget refuses it.
class Editor {
public:
  static constexpr uint64_t max_volume = uint64_t{1} << 24U;

  explicit Editor(Simulation& simulation, std::string_view actor = {})
      : simulation_(simulation), actor_(actor) {}

  Result<EditResult> set_block(Pos pos, StateId state);
  /// If `filter` is not null, only the blocks that it accepts are changed.
  Result<EditResult> fill_box(const Box& box, StateId state, FillMode mode = FillMode::replace,
                              const Ingredient* filter = nullptr);
  /// `to` is the minimum corner of the destination, which may overlap `from`.
  Result<EditResult> clone_box(const Box& from, Pos to, const CloneOptions& options = {});
  /// Precondition: `states` has one state for each block of `box`, in the order of Box::get_index.
  Result<EditResult> write_box(const Box& box, std::span<const StateId> states);
  /// Precondition: the positions in `blocks` are distinct.
  Result<EditResult> place_blocks(std::span<const PlacedBlock> blocks);

  /// Fails if `box` extends outside the world or contains more than max_volume blocks.
  static Result<> check_box(const Box& box);

private:
  class EditBuilder;

  Result<EditResult> write_block(Pos pos, StateId state);
  uint64_t get_block_bytes(StateId state) const;
  uint64_t sum_block_bytes(std::span<const StateId> states) const;
  template <class Transform>
  Result<> reserve_memory(const Box& box, uint64_t max_bytes, Transform&& transform) const;

  Simulation& simulation_;
  std::string_view actor_;
};

}  // namespace millwright
