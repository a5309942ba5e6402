#include "statistics/statistics.hpp"

namespace millwright {
namespace {

bool needs_power(MachineActivity activity) {
  return activity == MachineActivity::running || activity == MachineActivity::unpowered;
}

}  // namespace

MachineStatistics Statistics::get_machine_statistics(MachineId machine) const {
  const MachineRecord* record = find_record(machine);
  if (record == nullptr || !record->activity) return {};
  MachineStatistics statistics = record->statistics;
  statistics.tick_counts[static_cast<size_t>(*record->activity)] += tick_count_ - record->activity_tick;
  return statistics;
}

MachineActivity Statistics::get_activity(MachineId machine) const {
  const MachineRecord* record = find_record(machine);
  return record != nullptr ? record->activity.value_or(MachineActivity::off) : MachineActivity::off;
}

double Statistics::get_power_availability(MachineId machine) const {
  const MachineActivity activity = get_activity(machine);
  const OutageHistory* recorded = find_or_null(outages_, machine);
  OutageHistory outages = recorded != nullptr ? *recorded : OutageHistory();
  if (recorded != nullptr && needs_power(activity))
    outages.add_period(activity == MachineActivity::running,
                       tick_count_ - find_record(machine)->activity_tick);
  return outages.get_availability(activity != MachineActivity::unpowered);
}

MachineStatistics Statistics::get_world_statistics() const {
  MachineStatistics statistics{finished_job_count_};
  std::ranges::transform(activity_ticks_, statistics.tick_counts.begin(), [&](const RateCounter& counter) {
    return static_cast<int64_t>(counter.get_total(tick_count_));
  });
  return statistics;
}

std::vector<Id> Statistics::list_resources() const {
  std::vector<Id> ids;
  for (const auto& [resource, produced, consumed] : resources_) {
    if (produced.get_total(tick_count_) > 0 || consumed.get_total(tick_count_) > 0) ids.push_back(resource);
  }
  std::ranges::sort(ids);
  return ids;
}

ResourceProduction Statistics::get_production(const Id& resource, ProductionWindow window) const {
  const ResourceCounters unused;
  const auto* entry = find_or_null(counters_by_resource_, resource);
  const ResourceCounters& counters = entry != nullptr ? **entry : unused;
  return {resource, counters.produced.get_mean_rate(window, tick_count_),
          counters.consumed.get_mean_rate(window, tick_count_),
          counters.produced.get_series(window, tick_count_),
          counters.consumed.get_series(window, tick_count_)};
}

Statistics::MachineRecord& Statistics::get_or_create_record(MachineId machine) {
  MachineRecord* record = find_record(machine);
  return record != nullptr ? *record : machines_[machine.scope].insert_or_assign(machine.id, {});
}

void Statistics::change_activity(MachineId machine, MachineRecord& record,
                                 std::optional<MachineActivity> activity) {
  const int64_t elapsed_ticks = tick_count_ - std::exchange(record.activity_tick, tick_count_);
  if (const auto previous = std::exchange(record.activity, activity)) {
    record.statistics.tick_counts[static_cast<size_t>(*previous)] += elapsed_ticks;
    activity_ticks_[*previous].adjust_rate(-1, tick_count_);
    record.has_outages |= previous == MachineActivity::unpowered && elapsed_ticks > 0;
    if (record.has_outages && needs_power(*previous))
      outages_[machine].add_period(previous == MachineActivity::running, elapsed_ticks);
  }
  if (activity) activity_ticks_[*activity].adjust_rate(1, tick_count_);
}

void Statistics::set_activity(MachineId machine, MachineActivity activity) {
  MachineRecord& record = get_or_create_record(machine);
  if (record.activity != activity) change_activity(machine, record, activity);
}

void Statistics::remove_machine(MachineId machine) {
  MachineRecord* record = find_record(machine);
  if (record == nullptr) return;
  change_activity(machine, *record, std::nullopt);
  removed_machines_.insert(machine);
}

void Statistics::erase_removed_machines() {
  for (const MachineId machine : std::exchange(removed_machines_, {})) {
    if (find_record(machine)->activity) continue;
    machines_[machine.scope].erase(machine.id);
    outages_.erase(machine);
  }
}

void Statistics::add_finished_job(MachineId machine) {
  if (changes_.is_in_transaction()) undo_log_.push_back({changes_.add_entry(*this), nullptr, 1, machine});
  ++get_or_create_record(machine).statistics.finished_job_count;
  ++finished_job_count_;
}

Statistics::ResourceCounters& Statistics::get_or_create_counters(const Id& resource) {
  ResourceCounters*& counters = counters_by_resource_[resource];
  if (counters == nullptr) counters = &resources_.emplace_back(ResourceCounters{resource});
  return *counters;
}

void Statistics::add_amount(SampledCounter& counter, int64_t amount) {
  if (changes_.is_in_transaction()) undo_log_.push_back({changes_.add_entry(*this), &counter, amount, {}});
  counter.add(amount, tick_count_);
}

void Statistics::add_consumed(const Id& resource, int64_t amount) {
  add_amount(get_or_create_counters(resource).consumed, amount);
}

void Statistics::add_produced(const Id& resource, int64_t amount) {
  add_amount(get_or_create_counters(resource).produced, amount);
}

void Statistics::adjust_flow(const Id& resource, int64_t amount_per_tick, int sign) {
  ResourceCounters& counters = get_or_create_counters(resource);
  (amount_per_tick < 0 ? counters.consumed : counters.produced)
      .adjust_rate(std::abs(amount_per_tick) * sign, tick_count_);
}

// No tick lies between the entries and now, so their records still exist and no sample includes them.
void Statistics::restore_old_values(Epoch since) {
  for (; !undo_log_.empty() && undo_log_.back().epoch >= since; undo_log_.pop_back()) {
    const UndoEntry& entry = undo_log_.back();
    if (entry.counter != nullptr) {
      entry.counter->add(-entry.amount, tick_count_);
    } else {
      --find_record(entry.machine)->statistics.finished_job_count;
      --finished_job_count_;
    }
  }
}

}  // namespace millwright
