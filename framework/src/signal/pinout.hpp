#pragma once

#include <memory>
#include <vector>

#include "signal/signal_type.hpp"
#include "world/block_states.hpp"

namespace millwright::signal {

/// A set of directions, one bit each.
using SideMask = uint8_t;
inline constexpr SideMask all_sides = 0b111111;

constexpr SideMask get_side_bit(Direction direction) {
  return static_cast<SideMask>(1U << static_cast<unsigned>(direction));
}
constexpr bool has_side(SideMask sides, Direction direction) {
  return (sides & get_side_bit(direction)) != 0;
}

/// A block's signal section, rotated to the block's facing.
struct Pinout {
  /// Null if the block has no signal section.
  const SignalType* type = nullptr;
  /// Equal for wires of one colour, and 0 for all other blocks.
  uint32_t color = 0;
  SideMask inputs = 0;
  SideMask outputs = 0;

  bool is_kind(SignalKind kind) const { return type != nullptr && type->kind == kind; }
  /// Whether blocks with this pinout and with `other` behave identically.
  bool is_equivalent(const Pinout& other) const;
};

/// The pinout of each block state under one set of definitions.
class Pinouts {
public:
  explicit Pinouts(std::shared_ptr<const SignalTypes> types) : types_(std::move(types)) {}

  const std::shared_ptr<const SignalTypes>& get_types() const { return types_; }
  /// Computes the pinouts of the states added since the last call.
  void add_new_states(const BlockStates& states) {
    while (by_state_.size() < states.size()) add_state(states[static_cast<StateId>(by_state_.size())]);
  }
  const Pinout& operator[](StateId state) const { return by_state_[state]; }

private:
  void add_state(const BlockState& state);

  std::shared_ptr<const SignalTypes> types_;
  std::vector<Pinout> by_state_;
  StringMap<uint32_t> colors_;
};

}  // namespace millwright::signal
