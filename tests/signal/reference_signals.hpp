#pragma once

#include <map>
#include <set>

#include "signal/signal_fixture.hpp"

namespace millwright {

/// A reference implementation of Signals: nets are computed by flood fill, and every gate samples on every
/// tick.
class ReferenceSignals {
public:
  ReferenceSignals(const SignalFixture& fixture, const Box& bounds) : fixture_(fixture), bounds_(bounds) {}

  /// Rescans the world after an edit or a reload.
  void sync_with_world() {
    types_.clear();
    bounds_.for_each([&](Pos pos) {
      const Id& id = fixture_.world.get_block_state(pos).block.id;
      if (std::exchange(ids_[pos], id) != id) {
        states_.erase(pos);
        std::erase_if(links, [&](const auto& link) { return link.first == pos || link.second == pos; });
      }
      const SignalType* type = find_or_null(*fixture_.types, id);
      if (type == nullptr) return;
      types_[pos] = type;
      states_[pos].try_emplace(type->kind, State{.placed_tick = fixture_.now});
    });
    flood_fill();
  }

  /// Call after each tick of the fixture.
  void tick() {
    std::map<Pos, bool> samples;
    for (const auto& [pos, type] : types_) {
      if (type->kind == SignalKind::gate) samples[pos] = sample_gate(pos, *type);
    }
    for (const auto& [pos, value] : samples)
      get_state(pos).scheduled_outputs[now_ + types_.at(pos)->delay] = value;
    now_ = fixture_.now;
    for (auto& [pos, by_kind] : states_) {
      for (auto& [kind, kind_state] : by_kind) {
        if (const auto due = kind_state.scheduled_outputs.extract(now_)) kind_state.on = due.mapped();
      }
    }
    flood_fill();
  }

  void set(Pos pos, bool on) {
    get_state(pos) = {on};
    flood_fill();
  }
  void press(Pos pos) {
    if (!is_kind(pos, SignalKind::button)) return set(pos, !get_state(pos).on);
    if (get_state(pos).on && get_state(pos).scheduled_outputs.empty()) return;
    set(pos, true);
    get_state(pos).scheduled_outputs[now_ + types_.at(pos)->ticks] = false;
  }

  bool is_kind(Pos pos, SignalKind kind) const {
    return types_.contains(pos) && types_.at(pos)->kind == kind;
  }
  bool is_on(Pos pos) const {
    if (is_kind(pos, SignalKind::wire)) return active_wires_.contains(pos);
    if (is_kind(pos, SignalKind::device)) return get_control(pos) == Control::on;
    return types_.contains(pos) && get_output(pos);
  }
  Control get_control(Pos pos) const {
    if (is_kind(pos, SignalKind::wire)) return is_on(pos) ? Control::on : Control::off;
    Control result = Control::unwired;
    for (const Direction side : all_directions) result = std::max(result, get_side_input(pos, side));
    return result;
  }

  void flood_fill() {
    active_wires_.clear();
    std::vector<Pos> stack;
    const auto visit_wire = [&](Pos pos) {
      if (is_kind(pos, SignalKind::wire) && active_wires_.insert(pos).second) stack.push_back(pos);
    };
    for (const auto& [pos, type] : types_) {
      for (const Direction side : all_directions) {
        if (has_output_toward(pos, side) && get_output(pos)) visit_wire(pos + to_offset(side));
      }
    }
    while (!stack.empty()) {
      const Pos pos = stack.back();
      stack.pop_back();
      Box::from_pos(pos).expand(1).for_each([&](Pos neighbour) {
        if (are_joined(pos, neighbour)) visit_wire(neighbour);
      });
      for (const auto& [a, b] : links) {
        if (a == pos || b == pos) visit_wire(a == pos ? b : a);
      }
    }
  }

  std::set<std::pair<Pos, Pos>> links;

private:
  struct State {
    bool on = false;
    int64_t placed_tick = 0;
    std::map<int64_t, bool> scheduled_outputs;
  };

  State& get_state(Pos pos) { return states_.at(pos).at(types_.at(pos)->kind); }

  bool get_output(Pos pos) const {
    const SignalType& type = *types_.at(pos);
    const State& kind_state = states_.at(pos).at(type.kind);
    if (type.kind == SignalKind::clock) return (now_ - kind_state.placed_tick) % type.period < type.on_ticks;
    return type.kind == SignalKind::constant || kind_state.on;
  }

  bool has_output_toward(Pos pos, Direction side) const {
    if (!types_.contains(pos) || is_kind(pos, SignalKind::wire) || is_kind(pos, SignalKind::device))
      return false;
    const Direction facing = fixture_.world.get_block_state(pos).facing;
    if (is_kind(pos, SignalKind::gate)) return side == facing;
    return !is_kind(pos, SignalKind::sensor) || side != get_opposite(facing);
  }

  Control get_side_input(Pos pos, Direction side) const {
    const Pos neighbour = pos + to_offset(side);
    if (!is_kind(neighbour, SignalKind::wire) && !has_output_toward(neighbour, get_opposite(side)))
      return Control::unwired;
    return is_on(neighbour) ? Control::on : Control::off;
  }

  bool are_joined(Pos a, Pos b) const {
    if (!is_kind(b, SignalKind::wire) || types_.at(a)->color != types_.at(b)->color) return false;
    if (share_face(a, b)) return true;
    return types_.at(a)->diagonal && types_.at(b)->diagonal &&
           std::ranges::none_of(all_directions, [&](Direction side) {
             return share_face(a + to_offset(side), b) && is_kind(a + to_offset(side), SignalKind::gate);
           });
  }
  static bool share_face(Pos a, Pos b) { return Box::from_corners(a, b).get_volume() == 2; }

  bool sample_gate(Pos pos, const SignalType& gate) const {
    bool any = false;
    bool all = true;
    bool odd = false;
    for (const Face face : gate.inputs) {
      const bool on =
          get_side_input(pos,
                         Orientation::from_facing(fixture_.world.get_block_state(pos).facing).apply(face)) ==
          Control::on;
      any = any || on;
      all = all && on;
      odd = odd != on;
    }
    return std::array{any, !any, all, any, odd, !all, !any, !odd}[static_cast<size_t>(gate.op)];
  }

  const SignalFixture& fixture_;
  Box bounds_;
  int64_t now_ = 0;
  std::map<Pos, Id> ids_;
  HashMap<Pos, const SignalType*> types_;
  HashMap<Pos, std::map<SignalKind, State>> states_;
  HashSet<Pos> active_wires_;
};

}  // namespace millwright
