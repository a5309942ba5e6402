#pragma once

#include <deque>

#include "core/id_map.hpp"
#include "core/prefetch.hpp"
#include "machine/machine_observer.hpp"
#include "state/change_set.hpp"
#include "statistics/outage_history.hpp"
#include "statistics/sampled_counter.hpp"

namespace millwright {

/// Counts what machines do. Nothing is saved or hashed, and ticks count from its creation. Amounts and jobs
/// that a transaction adds are logged, so that its rollback subtracts them.
class Statistics final : public MachineObserver, private ChangeLog {
public:
  struct ResourceCounters {
    Id resource;
    SampledCounter produced;
    SampledCounter consumed;
  };

  explicit Statistics(ChangeSet& changes) : ChangeLog(changes) {}

  /// Call it just before Machines::tick.
  void tick() {
    if (!removed_machines_.empty()) erase_removed_machines();
    ++tick_count_;
  }
  int64_t get_tick_count() const { return tick_count_; }

  /// Returns zeros if there is no such machine.
  MachineStatistics get_machine_statistics(MachineId machine) const;
  /// Returns `off` if there is no such machine.
  MachineActivity get_activity(MachineId machine) const;
  /// See OutageHistory.
  double get_power_availability(MachineId machine) const;
  /// The sums over all machines, including those that no longer exist.
  MachineStatistics get_world_statistics() const;

  /// In order of first use. A rollback can leave an entry whose totals are 0.
  const std::deque<ResourceCounters>& get_resource_counters() const { return resources_; }
  /// Returns the resources that have been produced or consumed, sorted.
  std::vector<Id> list_resources() const;
  /// Returns zeros for a resource that has not been produced or consumed.
  ResourceProduction get_production(const Id& resource, ProductionWindow window) const;

  void set_activity(MachineId machine, MachineActivity activity) override;
  void prefetch_machine(MachineId machine) const override { prefetch_object(find_record(machine)); }
  void remove_machine(MachineId machine) override;
  void add_finished_job(MachineId machine) override;
  void add_consumed(const Id& resource, int64_t amount) override;
  void add_produced(const Id& resource, int64_t amount) override;
  void adjust_flow(const Id& resource, int64_t amount_per_tick, int sign) override;

private:
  struct MachineRecord {
    /// Without the ticks after `activity_tick`.
    MachineStatistics statistics;
    int64_t activity_tick = 0;
    /// Empty while the machine does not exist.
    std::optional<MachineActivity> activity;
    /// Whether it has an entry in `outages_`.
    bool has_outages = false;
  };
  /// An amount that was added to `counter`, or a job of `machine` if that is null.
  struct UndoEntry {
    Epoch epoch;
    SampledCounter* counter;
    int64_t amount;
    MachineId machine;
  };

  MachineRecord* find_record(MachineId machine) const { return machines_[machine.scope].find(machine.id); }
  MachineRecord& get_or_create_record(MachineId machine);
  void change_activity(MachineId machine, MachineRecord& record, std::optional<MachineActivity> activity);
  void erase_removed_machines();
  ResourceCounters& get_or_create_counters(const Id& resource);
  void add_amount(SampledCounter& counter, int64_t amount);

  void for_each_change(Epoch /*since*/, const RowsVisitor& /*visit*/) const override {}
  void restore_old_values(Epoch since) override;
  void clear_entries() override { undo_log_.clear(); }

  int64_t tick_count_ = 0;
  EnumArray<MachineScope, IdMap<MachineRecord>> machines_;
  HashMap<MachineId, OutageHistory> outages_;
  /// Their records stay until the next tick, because a rollback may restore them.
  HashSet<MachineId> removed_machines_;
  int64_t finished_job_count_ = 0;
  EnumArray<MachineActivity, RateCounter> activity_ticks_;
  std::deque<ResourceCounters> resources_;
  HashMap<Id, ResourceCounters*> counters_by_resource_;
  /// In order of epoch.
  std::vector<UndoEntry> undo_log_;
};

}  // namespace millwright
