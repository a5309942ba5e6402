#include "script/timers.hpp"

#include <utility>

#include "core/json.hpp"

namespace millwright::script {
namespace {

constexpr Table timers_table{"script_timers", "id", "due, name, data", TableUpdate::at_checkpoint};

int64_t estimate_timer_bytes(const Timer& timer) {
  return 128 + std::ssize(timer.name) + std::ssize(timer.data);
}

void write_timer(RowWriter& writer, const int64_t& id, const Timer& timer) {
  writer.put(timers_table, Row::from_values(id, timer.due_tick, timer.name, timer.data));
}

}  // namespace

Timers::Timers(ChangeSet& changes)
    : last_id_(changes, "script_timers", 0),
      records_(
          changes,
          [this](int64_t id) { return find(id) != nullptr ? std::optional(*find(id)) : std::nullopt; },
          write_timer) {}

Result<int64_t> Timers::add_timer(Timer timer) {
  if (bytes_by_name_[timer.name] + estimate_timer_bytes(timer) > max_bytes) {
    return fail<"too_many_timers", "The timers named '{0}' may use at most {1} MiB in total">(
        timer.name, max_bytes >> 20U);
  }
  const int64_t id = last_id_.increment() + 1;
  insert_timer(id, std::move(timer));
  arm_timer(id);
  return id;
}

void Timers::insert_timer(int64_t id, Timer timer) {
  records_.record(id);
  timer.handle = no_timer;
  int64_t& bytes = bytes_by_name_[timer.name];
  bytes += estimate_timer_bytes(timers_by_id_.emplace(id, std::move(timer)).first->second);
}

bool Timers::cancel_timer(int64_t id) {
  Timer* timer = find_or_null(timers_by_id_, id);
  if (timer == nullptr) return false;
  records_.record(id);
  armed_.cancel(timer->handle);
  bytes_by_name_[timer->name] -= estimate_timer_bytes(*timer);
  timers_by_id_.erase(id);
  return true;
}

void Timers::arm_timer(int64_t id) {
  Timer& timer = timers_by_id_.at(id);
  if (timer.handle == no_timer) timer.handle = armed_.schedule(timer.due_tick, id);
}

void Timers::arm_timers(const std::function<bool(const std::string&)>& has_function) {
  for (auto& [id, timer] : timers_by_id_) {
    armed_.cancel(timer.handle);
    if (has_function(timer.name)) arm_timer(id);
  }
}

std::vector<int64_t> Timers::take_due_ids(int64_t now) {
  std::vector<int64_t> ids;
  armed_.pop_due(now, [&](int64_t id) { timers_by_id_.at(ids.emplace_back(id)).handle = no_timer; });
  std::ranges::sort(ids, {}, [&](int64_t id) { return std::pair(find(id)->due_tick, id); });
  return ids;
}

void Timers::roll_back(const std::function<bool(const std::string&)>& has_function) {
  for (const auto& [id, timer] : records_.get_old_values()) {
    cancel_timer(id);
    if (!timer) continue;
    insert_timer(id, *timer);
    if (has_function(timer->name)) arm_timer(id);
  }
}

void Timers::write_all(RowWriter& writer) const {
  for (const auto& [id, timer] : timers_by_id_) write_timer(writer, id, timer);
  last_id_.write_all(writer);
}

void Timers::read(RowReader& reader) {
  last_id_.read(reader);
  reader.for_each_row(timers_table, [&](RowCursor& row) {
    const int64_t id = row.read_integer(1, last_id_.get());
    Timer timer{row.read_integer(0), row.read_text(), row.read_text()};
    if (!parse_json(timer.data).value) row.throw_corrupt_save();
    insert_timer(id, std::move(timer));
  });
}

}  // namespace millwright::script
