#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <boost/container/devector.hpp>

#include "core/timer_queue.hpp"
#include "signal/wiring.hpp"
#include "state/record_table.hpp"
#include "state/rows.hpp"
#include "world/edit.hpp"

namespace millwright {

/// The combined state of the wires and outputs adjacent to a block: `on` if any of them is on.
enum class Control : uint8_t { unwired, off, on };
constexpr auto get_enum_names(Control) {
  return make_names("unwired", "off", "on");
}

/// Whether `signal set` and `signal press` apply to it.
inline bool is_operable(SignalKind kind) {
  return kind == SignalKind::toggle || kind == SignalKind::button || kind == SignalKind::sticky_button;
}

/// The current state of a signal block.
struct SignalInfo {
  /// Valid until the definitions are next swapped.
  const SignalType* type;
  /// The state of a wire's net, of a device, or of any other block's output.
  bool on;
  std::vector<Direction> inputs;
  std::vector<Direction> outputs;
  /// The other end of each of a wire's links.
  std::vector<Pos> links;
  /// The number of active outputs that drive a wire's net.
  uint32_t active_driver_count = 0;
  /// The tick at which a timer next changes the output.
  std::optional<int64_t> next_change_tick;
};

/// The changes since the last take_changes call. Each list is sorted by position and omits changes that were
/// reverted.
struct SignalChanges {
  SmallVector<std::pair<Pos, bool>, 4> devices;
  /// Watched positions only.
  SmallVector<std::pair<Pos, Control>, 4> controls;
};

/// Where blocks may have turned on or off. Positions may repeat.
struct SignalActivity {
  /// Blocks whose output flipped.
  std::vector<Pos> flipped;
  /// Positions where a signal block was placed, removed or redefined.
  std::vector<Pos> rebuilt;
};

/// The wires, sources, gates, sensors and devices of a world. Nets follow their drivers immediately; only
/// gates and timers wait for a tick. Sensors do not poll: the system that owns the measured value calls
/// set_sensor_output.
class Signals {
public:
  /// `world` must outlive this object, and must contain no signal blocks unless `read` is called next.
  Signals(const World& world, ChangeSet& changes, std::shared_ptr<const SignalTypes> types);
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;

  void apply(const Edit& edit);
  /// Rebuilds the blocks whose section differs. State and links that the new section does not use are
  /// retained until the block is removed.
  void set_types(std::shared_ptr<const SignalTypes> types);
  /// Advances by one tick.
  void tick();

  /// Sets the output of a switch, button or sticky button and cancels any pending release.
  Result<> set(Pos pos, bool on);
  /// Toggles a switch or sticky button, or restarts a button's pulse.
  Result<> press(Pos pos);
  /// Joins two wires of any colours. Returns false if they were linked already.
  Result<bool> link(Pos a, Pos b);
  Result<> unlink(Pos a, Pos b);
  /// Sets the output of the sensor at `pos`.
  void set_sensor_output(Pos pos, bool on);

  /// Returns the number of signal blocks.
  size_t size() const { return wiring_.size() + blocks_.size(); }
  /// Returns null if the block at `pos` has no signal section.
  const SignalType* find_type(Pos pos) const;
  /// Returns SignalInfo::on, or false if the block has no signal section.
  bool is_on(Pos pos) const;
  Result<SignalInfo> get_info(Pos pos) const;
  /// Returns the sorted positions of the blocks in `box` that are on.
  std::vector<Pos> find_active_blocks(const Box& box) const;
  /// Differs from any earlier value if a block may have turned on or off since. It is not saved.
  uint64_t get_revision() const { return rewire_count_ + circuit_.get_flip_count(); }
  /// Returns the number of gate and source output changes since construction.
  uint64_t get_flip_count() const { return circuit_.get_flip_count(); }

  /// `pos` need not be watched. For a wire, only its own net is considered.
  Control get_control(Pos pos) const;
  /// Reports subsequent changes of `get_control(pos)`, even if the block is replaced. Watches are
  /// reference-counted, so each needs its own `unwatch`, and are not saved. An unwired watch costs only a
  /// table entry.
  void watch(Pos pos);
  void unwatch(Pos pos);

  bool has_changes() const { return circuit_.has_notified_listeners(); }
  SignalChanges take_changes();
  bool has_changed_sensors() const { return !changed_sensors_.empty(); }
  /// Returns the positions where a sensor was added, removed, rotated or redefined since the last call. May
  /// contain duplicates.
  std::vector<Pos> take_changed_sensors() { return std::exchange(changed_sensors_, {}); }

  /// While it is enabled, `take_activity` returns what has happened since its last call.
  void set_activity_logging(bool enabled) {
    activity_ = enabled ? std::optional(SignalActivity()) : std::nullopt;
  }
  SignalActivity take_activity() { return std::exchange(activity_.value(), {}); }
  const signal::Wiring& get_wiring() const { return wiring_; }
  void set_link_observer(LinkObserver observer) { wiring_.set_link_observer(std::move(observer)); }

  /// For an undo: sets the output and timers of the block at `pos`, if its type is `kind`. `start_tick` is
  /// that of a clock, and `flip_ticks` are ascending and later than the current tick.
  void restore_output(Pos pos, SignalKind kind, bool on, int64_t start_tick,
                      std::span<const int64_t> flip_ticks);
  /// Restores outputs, timers and links. The reverted blocks have been passed to `apply`.
  void roll_back();
  void reset_state_caches();

  void write_all(RowWriter& writer) const;
  /// Loads a save made after tick `now`. The world's blocks must already be loaded. Reports every sensor as
  /// changed, and no device.
  void read(RowReader& reader, int64_t now);

private:
  using Circuit = signal::Circuit;
  static constexpr Circuit::Element none = Circuit::none;

  /// The persistent state of a block, excluding its output.
  struct TimingState {
    SignalKind kind = SignalKind::device;
    /// The tick at which a clock was placed.
    int64_t start_tick = 0;
    /// The ticks at which the output will flip, in ascending order.
    boost::container::devector<int64_t> flip_ticks;
  };
  /// A signal block other than a wire, or the listener of a watch.
  struct Element {
    Pos pos;
    /// Air for a watch.
    StateId state = air;
    /// A device's last reported state.
    bool reported = false;
    TimingState timing;
    Epoch stamp = 0;
  };

  /// The gates of one group whose flips need no recording while the change set's flush epoch is
  /// `flush_epoch`.
  struct RecordedGates {
    Epoch flush_epoch = 0;
    uint64_t bits = 0;
  };
  struct Watch {
    uint32_t count = 0;
    Circuit::Element listener = none;
    Control reported = Control::unwired;
  };
  /// The state of a block that is not in the circuit.
  struct DetachedState {
    TimingState timing;
    bool on = false;
  };
  /// A block with state or links that its current definition does not use.
  struct RetainedBlock {
    Id block;
    std::vector<DetachedState> states;
  };
  /// The record of a block: the state of its element, if that has any, and then its retained states.
  using BlockRecord = SmallVector<DetachedState, 1>;
  struct Change {
    Pos pos;
    /// Whether only its properties or its definition differ, so that it keeps its state.
    bool same_block;
    /// If set, it replaces the state of the block.
    const BlockRecord* restored = nullptr;
  };

  // signals_edits.cpp
  void rebuild_blocks(std::span<const Change> changes);
  void remove_block(const Change& change);
  void add_block(Pos pos);
  void initialize_block(Pos pos, StateId state, DetachedState detached);
  RetainedBlock& get_or_create_retained(Pos pos);
  void erase_retained_state(Pos pos);
  Circuit::Element add_element(Pos pos, StateId state, const signal::ElementSpec& spec);
  void remove_element(Circuit::Element element);
  Circuit::Element get_or_create_listener(Pos pos, Watch& watch);
  std::vector<Circuit::Pin> collect_adjacent_pins(std::span<const Pos> positions);
  void connect_pin(Circuit::Pin pin);
  Circuit::Element find_adjacent_driver(Pos pos, Direction side) const;

  // signals.cpp
  const SignalType& get_element_type(Circuit::Element element) const {
    return *pinouts_[elements_[element].state].type;
  }
  Result<Circuit::Element> require_operable_element(Pos pos) const;
  Control compute_control(Pos pos) const;
  void record_element(Circuit::Element element);
  void set_output(Circuit::Element element, bool on);
  void flip_output(Circuit::Element element);
  void schedule_flip(Circuit::Element element, int64_t tick);
  void schedule_gate_flip(Circuit::Element gate);
  void update_clock(Circuit::Element clock);
  void handle_timer(Circuit::Element element);
  void step_gates();
  void record_flipped_gates(signal::ElementMask gates);

  // signals_rows.cpp
  static bool needs_saving(const TimingState& timing, bool on);
  static Row to_state_row(Pos pos, const TimingState& timing, bool on);
  std::optional<BlockRecord> get_record(Pos pos) const;
  /// `element` is that of the block at `pos`, or none.
  std::optional<BlockRecord> get_record(Pos pos, Circuit::Element element) const;
  static void write_record(RowWriter& writer, const Pos& pos, const BlockRecord& record);
  void read_state(RowCursor& row);

  const World& world_;
  ChangeSet& changes_;
  signal::Pinouts pinouts_;
  Circuit circuit_;
  signal::Wiring wiring_{world_, changes_, pinouts_, circuit_};
  int64_t now_ = 0;
  uint64_t rewire_count_ = 0;

  std::vector<Element> elements_;
  HashMap<Pos, Circuit::Element> blocks_;
  PosMap<Watch> watches_;
  HashMap<Pos, RetainedBlock> retained_blocks_;
  /// The elements that may have a flip due at each tick. The entry of a cancelled flip remains and is
  /// skipped.
  TimerQueue<Circuit::Element> timers_;

  std::vector<Pos> changed_sensors_;
  std::optional<SignalActivity> activity_;
  RecordTable<Pos, BlockRecord> records_{changes_, [this](Pos pos) { return get_record(pos); }, write_record};
  /// Indexed by element group.
  std::vector<RecordedGates> recorded_gates_;
};

}  // namespace millwright
