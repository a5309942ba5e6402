// Time, commands and queries.

#include "signal/signals.hpp"

#include <utility>

namespace millwright {
namespace {

std::vector<Direction> to_directions(signal::SideMask sides) {
  std::vector<Direction> directions;
  std::ranges::copy_if(all_directions, std::back_inserter(directions),
                       [&](Direction direction) { return signal::has_side(sides, direction); });
  return directions;
}

Failure make_no_signal_failure(const World& world, Pos pos) {
  return fail<"no_signal", "The block at {0} is {1}, which has no signal section">(
      pos, world.get_block_state(pos).name);
}

}  // namespace

Signals::Signals(const World& world, ChangeSet& changes, std::shared_ptr<const SignalTypes> types)
    : world_(world), changes_(changes), pinouts_(std::move(types)) {
  records_.enable_snapshots();
}

void Signals::tick() {
  ++now_;
  step_gates();
  timers_.pop_due(now_, [this](Circuit::Element element) { handle_timer(element); });
}

void Signals::step_gates() {
  for (const Circuit::Element gate : circuit_.step()) schedule_gate_flip(gate);
  if (!activity_ && !changes_.is_tracking()) return;
  for (const signal::ElementMask gates : circuit_.get_stepped_gates()) {
    if (activity_)
      gates.for_each([&](Circuit::Element gate) { activity_->flipped.push_back(elements_[gate].pos); });
    if (changes_.is_tracking()) record_flipped_gates(gates);
  }
}

// Recording each flip beforehand would cost far more than the flip. Instead a gate is recorded after its
// first flip since a flush, and its old output is then the opposite of the new one.
void Signals::record_flipped_gates(signal::ElementMask gates) {
  RecordedGates& recorded = recorded_gates_[gates.group];
  if (recorded.flush_epoch != changes_.get_flush_epoch()) recorded = {changes_.get_flush_epoch()};
  gates.bits &= ~recorded.bits;
  recorded.bits |= gates.bits;
  gates.for_each([&](Circuit::Element gate) {
    Epoch stamp = 0;
    records_.record(elements_[gate].pos, stamp, [&] {
      auto record = get_record(elements_[gate].pos, gate);
      record->front().on = !record->front().on;
      return record;
    });
  });
}

void Signals::schedule_gate_flip(Circuit::Element gate) {
  record_element(gate);
  auto& flip_ticks = elements_[gate].timing.flip_ticks;
  const int64_t tick = now_ - 1 + get_element_type(gate).delay;
  if (flip_ticks.empty() || flip_ticks.back() < tick) return schedule_flip(gate, tick);
  // A reload has shortened the delay. Flips cannot be reordered, so this one and the previous one cancel.
  flip_ticks.pop_back();
}

void Signals::schedule_flip(Circuit::Element element, int64_t tick) {
  elements_[element].timing.flip_ticks.push_back(tick);
  timers_.schedule(tick, element);
}

void Signals::handle_timer(Circuit::Element element) {
  TimingState& timing = elements_[element].timing;
  if (timing.flip_ticks.empty() || timing.flip_ticks.front() != now_) return;
  // A clock's row holds only its start.
  const bool is_clock = timing.kind == SignalKind::clock;
  if (!is_clock) record_element(element);
  timing.flip_ticks.pop_front();
  if (is_clock) return update_clock(element);
  flip_output(element);
}

void Signals::update_clock(Circuit::Element clock) {
  const SignalType& type = get_element_type(clock);
  const int64_t phase = (now_ - elements_[clock].timing.start_tick) % type.period;
  const bool on = phase < type.on_ticks;
  set_output(clock, on);
  if (type.on_ticks % type.period != 0)
    schedule_flip(clock, now_ - phase + (on ? type.on_ticks : type.period));
}

void Signals::record_element(Circuit::Element element) {
  const Pos pos = elements_[element].pos;
  records_.record(pos, elements_[element].stamp, [&] { return get_record(pos, element); });
}

void Signals::flip_output(Circuit::Element element) {
  circuit_.flip_output(element);
  if (activity_) activity_->flipped.push_back(elements_[element].pos);
}

void Signals::set_output(Circuit::Element element, bool on) {
  if (circuit_.is_output_on(element) != on) flip_output(element);
}

Result<Signals::Circuit::Element> Signals::require_operable_element(Pos pos) const {
  const Circuit::Element* element = find_or_null(blocks_, pos);
  if (element != nullptr && is_operable(elements_[*element].timing.kind)) return *element;
  const SignalType* type = find_type(pos);
  if (type == nullptr) return make_no_signal_failure(world_, pos);

  return fail<"not_operable", "The block at {0} is a {1}; only switches and buttons can be set or pressed">(
      pos, type->kind);
}

Result<> Signals::set(Pos pos, bool on) {
  const auto element = require_operable_element(pos);
  if (!element) return fail(element);
  record_element(*element);
  elements_[*element].timing.flip_ticks.clear();
  set_output(*element, on);
  return {};
}

Result<> Signals::press(Pos pos) {
  const auto element = require_operable_element(pos);
  if (!element) return fail(element);
  const TimingState& timing = elements_[*element].timing;
  if (timing.kind != SignalKind::button) return set(pos, !is_on(pos));
  const bool held = is_on(pos) && timing.flip_ticks.empty();
  if (held) return {};
  return set(pos, true).map([&] { schedule_flip(*element, now_ + get_element_type(*element).ticks); });
}

Result<bool> Signals::link(Pos a, Pos b) {
  for (const Pos end : {a, b}) {
    if (wiring_.get_vertex(end) != none) continue;
    return fail<"not_a_wire", "The block at {0} is {1}; only signal wires can be linked">(
        end, world_.get_block_state(end).name);
  }
  if (a == b) return fail<"self_link.signal", "A wire cannot be linked to itself">();
  ++rewire_count_;
  return wiring_.link(a, b);
}

Result<> Signals::unlink(Pos a, Pos b) {
  if (!wiring_.unlink(a, b))
    return fail<"no_link.signal", "There is no signal link between {0} and {1}">(a, b);
  ++rewire_count_;
  circuit_.finish_edit();
  return {};
}

void Signals::set_sensor_output(Pos pos, bool on) {
  const Circuit::Element sensor = blocks_.at(pos);
  if (circuit_.is_output_on(sensor) == on) return;
  record_element(sensor);
  flip_output(sensor);
}

const SignalType* Signals::find_type(Pos pos) const {
  if (const auto* element = find_or_null(blocks_, pos)) return &get_element_type(*element);
  return wiring_.get_vertex(pos) != none ? &pinouts_.get_types()->at(world_.get_block_state(pos).block.id)
                                         : nullptr;
}

bool Signals::is_on(Pos pos) const {
  if (const Circuit::Vertex wire = wiring_.get_vertex(pos); wire != none) return circuit_.is_net_on(wire);
  const auto* element = find_or_null(blocks_, pos);
  if (element == nullptr) return false;
  const bool is_device = elements_[*element].timing.kind == SignalKind::device;
  return is_device ? circuit_.is_any_input_on(*element) : circuit_.is_output_on(*element);
}

Result<SignalInfo> Signals::get_info(Pos pos) const {
  SignalInfo info{.type = find_type(pos), .on = is_on(pos)};
  if (info.type == nullptr) return make_no_signal_failure(world_, pos);
  if (info.type->kind == SignalKind::wire) {
    info.links = wiring_.get_linked_positions(pos);
    info.active_driver_count = circuit_.get_active_driver_count(wiring_.get_vertex(pos));
    return info;
  }
  const Element& element = elements_[blocks_.at(pos)];
  info.inputs = to_directions(pinouts_[element.state].inputs);
  info.outputs = to_directions(pinouts_[element.state].outputs);
  if (!element.timing.flip_ticks.empty()) info.next_change_tick = element.timing.flip_ticks.front();
  return info;
}

std::vector<Pos> Signals::find_active_blocks(const Box& box) const {
  std::vector<Pos> found;
  world_.for_each_matching_block(
      box, [&](StateId state) { return pinouts_.get_types()->contains(world_.get_states()[state].block.id); },
      [&](Pos pos, StateId) {
        if (is_on(pos)) found.push_back(pos);
      });
  std::ranges::sort(found);
  return found;
}

Control Signals::get_control(Pos pos) const {
  // A watch gets its listener when a signal block is first placed beside it.
  const Watch* watch = watches_.find(pos);
  return watch != nullptr && watch->listener == none ? Control::unwired : compute_control(pos);
}

Control Signals::compute_control(Pos pos) const {
  if (wiring_.get_vertex(pos) != none) return is_on(pos) ? Control::on : Control::off;
  Control control = Control::unwired;
  for (const Direction side : all_directions) {
    const Pos neighbour_pos = pos + to_offset(side);
    if (wiring_.get_vertex(neighbour_pos) == none && find_adjacent_driver(pos, side) == none) continue;
    if (is_on(neighbour_pos)) return Control::on;
    control = Control::off;
  }
  return control;
}

SignalChanges Signals::take_changes() {
  SignalChanges changes;
  for (const Circuit::Element listener : circuit_.take_notified_listeners()) {
    Element& element = elements_[listener];
    if (element.state != air) {
      const bool on = element.timing.kind == SignalKind::device && circuit_.is_any_input_on(listener);
      if (std::exchange(element.reported, on) != on) changes.devices.emplace_back(element.pos, on);
    } else if (Watch* watch = watches_.find(element.pos)) {
      const Control current = compute_control(element.pos);
      if (std::exchange(watch->reported, current) != current)
        changes.controls.emplace_back(element.pos, current);
    }
  }
  std::ranges::sort(changes.devices);
  std::ranges::sort(changes.controls);
  return changes;
}

}  // namespace millwright
