#pragma once

#include <functional>
#include <map>

#include "core/containers.hpp"
#include "core/timer_queue.hpp"
#include "state/record_table.hpp"
#include "state/rows.hpp"
#include "state/saved_value.hpp"

namespace millwright::script {

struct Timer {
  int64_t due_tick;
  /// The name of the function to call.
  std::string name;
  /// JSON.
  std::string data;
  /// It is no_timer while the timer is suspended or running.
  TimerHandle handle = no_timer;
};

/// The timers that scripts have set. A timer whose function was removed by a reload is suspended until the
/// function is declared again.
class Timers {
public:
  /// The limit per timer name, so that one faulty script cannot exhaust the capacity for other names.
  static constexpr int64_t max_bytes = int64_t{16} << 20U;

  explicit Timers(ChangeSet& changes);

  /// Returns the timer's id, which is never reused. Precondition: the function `timer.name` exists.
  Result<int64_t> add_timer(Timer timer);
  /// Returns whether timer `id` existed.
  bool cancel_timer(int64_t id);
  /// Arms the timers for whose name `has_function` returns true, and suspends the others.
  void arm_timers(const std::function<bool(const std::string&)>& has_function);

  bool has_due_timer(int64_t now) const { return armed_.has_due(now); }
  /// Disarms the timers due at `now`, and returns their ids, ordered by due tick and then by id.
  std::vector<int64_t> take_due_ids(int64_t now);
  /// Does nothing if it is armed already.
  void arm_timer(int64_t id);
  const Timer* find(int64_t id) const { return find_or_null(timers_by_id_, id); }
  size_t size() const { return timers_by_id_.size(); }

  void roll_back(const std::function<bool(const std::string&)>& has_function);

  void write_all(RowWriter& writer) const;
  /// Call `arm_timers` afterwards.
  void read(RowReader& reader);

private:
  void insert_timer(int64_t id, Timer timer);

  std::map<int64_t, Timer> timers_by_id_;
  /// Holds ids.
  TimerQueue<int64_t> armed_;
  std::map<std::string, int64_t> bytes_by_name_;
  Counter last_id_;
  RecordTable<int64_t, Timer> records_;
};

}  // namespace millwright::script
