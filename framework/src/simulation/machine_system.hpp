#pragma once

#include "machine/machines.hpp"
#include "simulation/store_sensors.hpp"
#include "simulation/system.hpp"
#include "statistics/statistics.hpp"

namespace millwright {

class AssemblySystem;
class Power;
class SignalSystem;
class Simulation;

/// Integrates machines into a simulation: connects jobs to power and signals, reports running state to
/// assemblies and sensors, and raises machine events.
class MachineSystem : public System, private MachineEnvironment {
public:
  /// While it exists, everything that is dropped is also added to `total`, unless it is rolled back.
  /// Scopes nest.
  class DropScope {
  public:
    DropScope(MachineSystem& system, Contents& total) : system_(system), total_(total) {
      system_.drop_scopes_.push_back(this);
    }
    DropScope(const DropScope&) = delete;
    DropScope& operator=(const DropScope&) = delete;
    ~DropScope() { system_.drop_scopes_.pop_back(); }

    void add_drop(const Contents& contents, Epoch epoch);
    /// Subtracts what was dropped at or after `epoch`.
    void remove_drops_since(Epoch epoch);

  private:
    MachineSystem& system_;
    Contents& total_;
    /// In order of epoch.
    std::vector<std::pair<Epoch, Contents>> drops_;
  };

  explicit MachineSystem(Simulation& simulation);

  Statistics statistics;
  Machines machines;

  /// Returns the first machine that contains `pos`, or the first with `definition`.
  Result<MachineInfo> require_machine(Pos pos, const std::optional<Id>& definition) const;
  /// `info` describes a machine of this world.
  Bottleneck find_bottleneck(const MachineInfo& info);

  std::string_view get_name() const override { return "machines"; }
  void apply_edit(const Edit& edit, Contents& dropped) override;
  void apply_definitions(const Definitions& definitions, RevalidationResult& result) override;
  bool tick() override;
  bool propagate_changes() override;
  void revert_edit(const Edit& edit) override { machines.apply_edit(edit); }
  void roll_back() override;
  void reset_state_caches() override { machines.reset_state_caches(); }
  void write_all(RowWriter& writer) const override { machines.write_all(writer); }
  void read(RowReader& reader) override;

private:
  void set_watts(Pos pos, PowerUse use, std::optional<Milliwatts> watts) override;
  int64_t get_supply(Pos pos, PowerUse use) const override;
  std::optional<PowerConnection> find_connection(Pos pos, PowerUse use) const override;
  uint64_t get_topology_revision() const override;
  Milliwatts get_unserved_demand(Pos pos, Milliwatts limit, BatteryRole batteries) override;
  Milliwatts get_spare_power(Pos pos, Milliwatts limit, int64_t ticks) override;
  void set_supply_watched(Pos pos, bool watched) override;
  bool is_job_change_reported(MachineChanges::JobChange::Kind kind) const override;
  bool is_switched_off(Pos pos) const override;
  void set_signal_watched(Pos pos, bool watched) override;

  void publish_running_state(MachineId machine);
  void publish_changes(MachineChanges changes);
  void raise_drop_events(const Drops& drops, std::string_view actor);

  Simulation& simulation_;
  const Multiblocks& multiblocks_;
  AssemblySystem& assembly_system_;
  SignalSystem& signal_system_;
  Power& power_;
  StoreSensors store_sensors_;
  /// False until a sensor has read whether a machine is running.
  bool may_have_running_sensors_ = false;
  std::vector<DropScope*> drop_scopes_;
};

}  // namespace millwright
