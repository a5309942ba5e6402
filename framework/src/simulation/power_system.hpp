#pragma once

#include "power/power.hpp"
#include "signal/signals.hpp"
#include "simulation/system.hpp"

namespace millwright {

class Assembly;
class SignalSystem;
class Simulation;
struct AssemblyChange;
struct Compilation;
struct Sensor;

/// Reads the `power`, `load` and `apc` sections of every block.
void compile_power(Compilation& compilation);

/// Integrates power into a simulation: drives switches from signals, evaluates sensors, reads watts from
/// stats, and raises `power.changed`. To observe a block, watch its position in `power.notifier` and
/// subscribe to `ticked`. To run a machine, call `power.settings.set_job_watts`; the next tick reports the
/// result.
class PowerSystem : public System {
public:
  explicit PowerSystem(Simulation& simulation);

  Power power;
  /// Published when the current tick has a result for a watched block; query `power` for its powered state
  /// and flow. Every subscriber is notified for every watched block, and must tolerate spurious
  /// notifications.
  EventDispatcher<std::span<const Pos>> ticked;
  /// Published before each tick of the grid. Subscribers may set the watts of jobs.
  EventDispatcher<> before_tick;

  /// Fails if a signal wire or output is adjacent to `pos`.
  Result<> set_switch(Pos pos, bool on);
  /// True if a signal wire or output is adjacent to `pos`.
  bool is_signal_controlled(Pos pos) const;

  /// Returns the total over the batteries of the formed members of `assembly`.
  EnergyLevel get_energy(const Assembly& assembly) const;
  /// Charges those batteries, oldest member first, or discharges them if `amount` is negative. Returns the
  /// energy moved, with the sign of `amount`.
  Int128 add_energy(const Assembly& assembly, Int128 amount);

  std::string_view get_name() const override { return "power"; }
  void apply_edit(const Edit& edit, Contents& /*dropped*/) override {
    if (!edit.is_plain()) revert_edit(edit);
  }
  void apply_definitions(const Definitions& definitions, RevalidationResult& result) override;
  bool tick() override;
  bool propagate_changes() override;
  void revert_edit(const Edit& edit) override { power.blocks.apply_edit(edit); }
  void roll_back() override;
  void reset_state_caches() override { power.reset_state_caches(); }
  void write_all(RowWriter& writer) const override { power.write_all(writer); }
  void read(RowReader& reader) override;

private:
  void read_stale_stats();
  std::optional<Decimal> find_stat(Pos pos, const StatWatts& stat_source);
  void handle_assembly_change(const AssemblyChange& change);
  std::vector<Pos> list_batteries(const Assembly& assembly) const;
  Result<> apply_switch_state(Pos pos, bool on);
  /// `control` is that of `pos`, if the caller knows it.
  void sync_switch_with_signal(Pos pos, std::optional<Control> control = std::nullopt);
  void watch_sensor_target(Pos target);
  void invalidate_sensors(Pos target);
  bool read_powered(const Sensor& sensor);
  bool read_charge(const Sensor& sensor);
  void publish_changes(const PowerChanges& changes);

  Simulation& simulation_;
  SignalSystem& signal_system_;
  /// By assembly id: the blocks that have read its stats since it last changed.
  HashMap<int64_t, HashSet<Pos>> stat_readers_;
  HashSet<Pos> switches_;
  /// Blocks watched for sensors. The value is true if a sensor has read the block since its last
  /// invalidation.
  HashMap<Pos, bool> sensor_targets_;
  /// True from publishing a tick's results until the sensors are evaluated, which happens before the next
  /// propagate_changes call.
  bool is_publishing_tick_ = false;
  /// Later systems restore their jobs during loading, so the last tick is recomputed only after one pass of
  /// propagate_changes.
  int passes_until_recompute_ = 0;
};

}  // namespace millwright
