// Builds the circuit from blocks: after an edit, after a reload, and for watches.

#include <map>
#include <utility>

#include "signal/signals.hpp"

namespace millwright {

using signal::ElementSpec;
using signal::has_side;
using signal::Pinout;
using signal::Role;

namespace {

constexpr ElementSpec listener_spec{Role::listener, signal::all_sides};

}  // namespace

void Signals::apply(const Edit& edit) {
  // An edit omits the removal of a block that has no definition.
  std::vector<Pos> removed;
  if (!retained_blocks_.empty()) {
    for_each_in_box(retained_blocks_, edit.cells.get_bounds(), [&](Pos pos, const RetainedBlock& retained) {
      if (world_.get_block_state(pos).block.id != retained.block) removed.push_back(pos);
    });
  }
  for (const Pos pos : removed) erase_retained_state(pos);

  const BlockStates& states = world_.get_states();
  pinouts_.add_new_states(states);
  std::vector<Change> changes;
  for (const auto& [pos, before, after] : edit.defined_changes) {
    if (pinouts_[before].type == nullptr && pinouts_[after].type == nullptr) continue;
    const bool same_block = states[before].block.id == states[after].block.id;
    if (!same_block || !pinouts_[before].is_equivalent(pinouts_[after])) changes.push_back({pos, same_block});
  }
  if (!changes.empty()) rebuild_blocks(changes);
}

void Signals::set_types(std::shared_ptr<const SignalTypes> types) {
  pinouts_.add_new_states(world_.get_states());
  const signal::Pinouts old_pinouts = std::exchange(pinouts_, signal::Pinouts(std::move(types)));
  pinouts_.add_new_states(world_.get_states());
  std::vector<bool> is_changed;
  for (StateId state = 0; state < world_.get_states().size(); ++state) {
    is_changed.push_back(!old_pinouts[state].is_equivalent(pinouts_[state]));
  }
  if (!contains(is_changed, true)) return;
  std::vector<Change> changes;
  world_.for_each_matching_block(
      world_bounds, [&](StateId state) -> bool { return is_changed[state]; },
      [&](Pos pos, StateId) {
        changes.push_back({pos, true});
      });
  rebuild_blocks(changes);
}

void Signals::reset_state_caches() {
  pinouts_ = signal::Pinouts(pinouts_.get_types());
  pinouts_.add_new_states(world_.get_states());
  for (const auto& [pos, element] : blocks_) elements_[element].state = world_.get(pos);
}

void Signals::restore_output(Pos pos, SignalKind kind, bool on, int64_t start_tick,
                             std::span<const int64_t> flip_ticks) {
  std::optional<BlockRecord> record = blocks_.contains(pos) ? get_record(pos) : std::nullopt;
  const SignalType* type = find_type(pos);
  if (!record || type == nullptr || type->kind != kind || record->front().timing.kind != kind) return;
  DetachedState& state = record->front();
  state.on = on;
  state.timing.start_tick = std::clamp<int64_t>(start_tick, 0, now_);
  state.timing.flip_ticks.assign(flip_ticks.begin(), flip_ticks.end());
  const Change change{pos, true, &*record};
  circuit_.finish_edit();
  rebuild_blocks({&change, 1});
}

void Signals::roll_back() {
  std::map<Pos, BlockRecord> records;
  for (auto& [pos, record] : records_.get_old_values())
    records[pos] = std::move(record).value_or(BlockRecord());
  // An end that is not a wire retains its links only if it is rebuilt.
  for (const Pos end : wiring_.roll_back_links()) {
    if (wiring_.get_vertex(end) == none) records.try_emplace(end, get_record(end).value_or(BlockRecord()));
  }
  std::vector<Change> changes;
  changes.reserve(records.size());
  for (const auto& [pos, record] : records) changes.push_back({pos, true, &record});
  circuit_.finish_edit();
  pinouts_.add_new_states(world_.get_states());
  rebuild_blocks(changes);
}

void Signals::rebuild_blocks(std::span<const Change> changes) {
  ++rewire_count_;
  std::vector<Pos> positions;
  positions.reserve(changes.size());
  for (const Change& change : changes) {
    remove_block(change);
    positions.push_back(change.pos);
  }
  if (activity_) activity_->rebuilt.insert(activity_->rebuilt.end(), positions.begin(), positions.end());
  std::vector<Circuit::Pin> pins = collect_adjacent_pins(positions);
  for (const Circuit::Pin pin : pins) circuit_.disconnect_pin(pin);
  wiring_.update_joins(positions);
  for (const Pos pos : positions) add_block(pos);

  for (const Pos pos : positions) {
    const auto* element = find_or_null(blocks_, pos);
    if (element == nullptr) continue;
    for (const Direction side : all_directions) connect_pin({*element, side});
  }
  for (const Circuit::Pin pin : pins) connect_pin(pin);
  circuit_.finish_edit();
}

void Signals::remove_block(const Change& change) {
  const Pos pos = change.pos;
  if (retained_blocks_.contains(pos)) records_.record(pos);
  wiring_.remove_wire(pos);
  if (const auto found = blocks_.find(pos); found != blocks_.end()) {
    Element& element = elements_[found->second];
    const SignalKind kind = element.timing.kind;
    if (has_state(kind)) records_.record(pos);
    const bool on = kind == SignalKind::device ? element.reported : circuit_.is_output_on(found->second);
    if (kind == SignalKind::sensor) changed_sensors_.push_back(pos);
    if (change.same_block) get_or_create_retained(pos).states.push_back({std::move(element.timing), on});
    remove_element(found->second);
    blocks_.erase(found);
  }
  if (change.restored != nullptr) {
    get_or_create_retained(pos).states.assign(change.restored->begin(), change.restored->end());
  } else if (!change.same_block) {
    erase_retained_state(pos);
  } else if (!wiring_.get_linked_positions(pos).empty()) {
    get_or_create_retained(pos);
  }
}

/// Initializes the block at `pos` from its retained state, if any, and retains only the state that it does
/// not use.
void Signals::add_block(Pos pos) {
  const StateId state = world_.get(pos);
  const SignalType* type = pinouts_[state].type;
  const bool is_wire = pinouts_[state].is_kind(SignalKind::wire);
  if (type != nullptr && has_state(type->kind)) records_.record(pos);
  std::optional<DetachedState> matching_state;
  if (RetainedBlock* retained = find_or_null(retained_blocks_, pos)) {
    std::vector<DetachedState> unused;
    for (DetachedState& detached : retained->states) {
      if (pinouts_[state].is_kind(detached.timing.kind)) {
        matching_state = std::move(detached);
      } else if (needs_saving(detached.timing, detached.on)) {
        unused.push_back(std::move(detached));
      }
    }
    retained->states = std::move(unused);
    if (retained->states.empty() && (is_wire || wiring_.get_linked_positions(pos).empty()))
      retained_blocks_.erase(pos);
  }
  if (type == nullptr || is_wire) return;
  initialize_block(pos, state,
                   matching_state ? std::move(*matching_state)
                                  : DetachedState{{type->kind, now_}, type->kind == SignalKind::constant});
}

void Signals::initialize_block(Pos pos, StateId state, DetachedState detached) {
  const SignalType& type = *pinouts_[state].type;
  auto& flip_ticks = detached.timing.flip_ticks;
  if (type.kind == SignalKind::clock) flip_ticks.clear();
  // Apply the flips that became due while the state was detached.
  for (; !flip_ticks.empty() && flip_ticks.front() <= now_; flip_ticks.pop_front())
    detached.on = !detached.on;

  ElementSpec spec{.input_sides = pinouts_[state].inputs, .on = detached.on};
  if (type.kind == SignalKind::device) spec = listener_spec;
  if (type.kind == SignalKind::gate) {
    spec.role = type.delay == 1 && flip_ticks.empty() ? Role::gate : Role::delayed_gate;
    spec.sampled = detached.on != (flip_ticks.size() % 2 == 1);
    spec.op = type.op;
  }
  const Circuit::Element element = blocks_[pos] = add_element(pos, state, spec);
  elements_[element].timing = {type.kind, detached.timing.start_tick};
  elements_[element].reported = type.kind == SignalKind::device && detached.on;
  for (const int64_t tick : flip_ticks) schedule_flip(element, tick);
  if (type.kind == SignalKind::clock) update_clock(element);
  if (type.kind == SignalKind::sensor) changed_sensors_.push_back(pos);
}

Signals::RetainedBlock& Signals::get_or_create_retained(Pos pos) {
  RetainedBlock& retained = retained_blocks_[pos];
  retained.block = world_.get_block_state(pos).block.id;
  return retained;
}

/// Precondition: the block at `pos` has been removed, along with its wire if it had one.
void Signals::erase_retained_state(Pos pos) {
  if (retained_blocks_.contains(pos)) records_.record(pos);
  retained_blocks_.erase(pos);
  for (const Pos linked_pos : wiring_.get_linked_positions(pos)) wiring_.unlink(pos, linked_pos);
}

Signals::Circuit::Element Signals::add_element(Pos pos, StateId state, const ElementSpec& spec) {
  const Circuit::Element element = circuit_.add_element(spec);
  if (element == elements_.size()) {
    elements_.emplace_back();
    recorded_gates_.resize(signal::get_group(element) + 1);
  }
  elements_[element] = {pos, state};
  return element;
}

void Signals::remove_element(Circuit::Element element) {
  circuit_.remove_element(element);
  elements_[element] = {};
}

void Signals::watch(Pos pos) {
  Watch& watch = watches_[pos];
  if (watch.count++ > 0) return;
  watch.reported = compute_control(pos);
  if (watch.reported == Control::unwired) return;
  for (const Direction side : all_directions) connect_pin({get_or_create_listener(pos, watch), side});
}

void Signals::unwatch(Pos pos) {
  Watch& watch = *watches_.find(pos);
  if (--watch.count > 0) return;
  if (watch.listener != none) remove_element(watch.listener);
  watches_.erase(pos);
  circuit_.finish_edit();
}

Signals::Circuit::Element Signals::get_or_create_listener(Pos pos, Watch& watch) {
  if (watch.listener == none) watch.listener = add_element(pos, air, listener_spec);
  return watch.listener;
}

/// Returns the pins on either side of each face of `positions`. Precondition: remove_block was called for
/// each.
std::vector<Signals::Circuit::Pin> Signals::collect_adjacent_pins(std::span<const Pos> positions) {
  std::vector<Circuit::Pin> pins;
  for (const Pos pos : positions) {
    Watch* pos_watch = watches_.find(pos);
    for (const Direction side : all_directions) {
      if (pos_watch != nullptr) pins.push_back({get_or_create_listener(pos, *pos_watch), side});
      const Pos neighbour = pos - to_offset(side);
      if (const auto* element = find_or_null(blocks_, neighbour)) pins.push_back({*element, side});
      if (Watch* watch = watches_.find(neighbour))
        pins.push_back({get_or_create_listener(neighbour, *watch), side});
    }
  }
  return pins;
}

/// Connects `pin` to the adjacent wire or output, if any. An output with no adjacent wire gets a net only
/// when an input connects to it.
void Signals::connect_pin(Circuit::Pin pin) {
  const Element& element = elements_[pin.element];
  const Pinout pinout = element.state != air ? pinouts_[element.state] : Pinout{.inputs = signal::all_sides};
  const bool is_output = has_side(pinout.outputs, pin.side);
  if ((!is_output && !has_side(pinout.inputs, pin.side)) || circuit_.get_pin_vertex(pin) != none) return;

  const Pos section = Section::get_key(element.pos);
  Circuit::Vertex to = element.state == air ? wiring_.get_vertex(element.pos) : none;
  if (to == none) to = wiring_.get_vertex(element.pos + to_offset(pin.side));
  if (to == none && !is_output) {
    const Circuit::Pin output{find_adjacent_driver(element.pos, pin.side), get_opposite(pin.side)};
    if (output.element == none) return;
    if (circuit_.get_pin_vertex(output) == none) circuit_.connect_pin(output, section, none);
    to = circuit_.get_pin_vertex(output);
  }
  if (to != none) circuit_.connect_pin(pin, section, to);
}

/// Returns the neighbour of `pos` on `side` if it has an output facing `pos`, else `none`.
Signals::Circuit::Element Signals::find_adjacent_driver(Pos pos, Direction side) const {
  const auto* neighbour = find_or_null(blocks_, pos + to_offset(side));
  return neighbour != nullptr && has_side(pinouts_[elements_[*neighbour].state].outputs, get_opposite(side))
             ? *neighbour
             : none;
}

}  // namespace millwright
