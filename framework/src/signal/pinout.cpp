#include "signal/pinout.hpp"

namespace millwright::signal {

bool Pinout::is_equivalent(const Pinout& other) const {
  if (type == nullptr || other.type == nullptr) return type == other.type;
  return inputs == other.inputs && outputs == other.outputs && *type == *other.type;
}

void Pinouts::add_state(const BlockState& state) {
  Pinout& pinout = by_state_.emplace_back(Pinout{find_or_null(*types_, state.block.id)});
  if (pinout.type == nullptr) return;
  switch (pinout.type->kind) {
    case SignalKind::wire:
      pinout.color = colors_.try_emplace(pinout.type->color, colors_.size() + 1).first->second;
      break;
    case SignalKind::gate:
      for (const Face face : pinout.type->inputs) {
        pinout.inputs |= get_side_bit(Orientation::from_facing(state.facing).apply(face));
      }
      pinout.outputs = get_side_bit(state.facing);
      break;
    case SignalKind::sensor: pinout.outputs = all_sides ^ get_side_bit(get_opposite(state.facing)); break;
    case SignalKind::device: pinout.inputs = all_sides; break;
    default: pinout.outputs = all_sides;
  }
}

}  // namespace millwright::signal
