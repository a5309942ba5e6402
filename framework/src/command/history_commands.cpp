#include <charconv>

#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/stepped_read.hpp"
#include "simulation/editor.hpp"
#include "simulation/history/history.hpp"
#include "simulation/history/undo.hpp"
#include "store/contents.hpp"

namespace millwright {
namespace {

constexpr size_t max_listed_conflicts = 10'000;
constexpr int64_t max_listed_entries = 4096;

/// Parses an age such as `90s`, `10m` or `1h30m`, into milliseconds.
Result<int64_t> parse_history_age(std::string_view text) {
  constexpr std::string_view units = "smhdw";
  constexpr std::array<int64_t, 5> unit_seconds{1, 60, 3600, 86'400, 604'800};
  constexpr int64_t max_seconds = int64_t{1} << 40U;
  int64_t seconds = 0;
  const char* const end = text.data() + text.size();
  const char* next = text.data();
  do {
    uint32_t count = 0;
    const auto [unit, error] = std::from_chars(next, end, count);
    if (error != std::errc() || unit == end || units.find(*unit) == std::string_view::npos) {
      return fail<"invalid_argument.age",
                  "since={0} is not an age; expected a number and s, m, h, d or w, as in 10m">(text);
    }
    seconds = std::min(seconds + count * unit_seconds[units.find(*unit)], max_seconds);
    next = unit + 1;
  } while (next != end);
  return seconds * 1000;
}

Result<history::EntryFilter> read_history_filter(const Call& call) {
  const Result<Box> region = call.get_region();
  if (!region) return fail(region);
  history::EntryFilter filter{.region = region->intersect(world_bounds),
                              .actor = call.find<std::string_view>("actor")};
  if (const auto id = call.find<int64_t>("id")) filter.min_id = filter.max_id = *id;
  if (!call.has("since")) return filter;
  return parse_history_age(call.get_text("since")).map([&](int64_t age) {
    filter.min_time = call.simulation.get_history().get_current_time() - age;
    return filter;
  });
}

Value describe_history_entry(history::EntryId id, const history::Entry& entry, bool is_undone) {
  return Object()
      .with("id", id)
      .with("time", entry.time / 1000)
      .with("tick", entry.tick)
      .with("by", entry.actor.empty() ? std::nullopt : std::optional(entry.actor))
      .with("command", history::format_command_text(entry))
      .with("min", entry.bounds.min)
      .with("max", entry.bounds.max)
      .with("changed", entry.changed_block_count)
      .with("dropped", to_object(history::read_dropped_contents(entry)))
      .with("undone", is_undone);
}

/// Searches the history from the newest entry, a bounded number of entries in each step.
class HistoryListTask final : public Task {
public:
  HistoryListTask(History& history, const history::EntryFilter& filter, int64_t limit)
      : history_(history), actor_(filter.actor.value_or("")), filter_(filter), limit_(limit) {
    if (filter.actor) filter_.actor = actor_;
    filter_.max_id = std::min(filter.max_id, history.get_log().get_next_id() - 1);
    filter_.min_id = std::max(filter.min_id, history.get_log().find_min_id(filter.min_time));
  }

  std::optional<Result<Value>> run_step() override {
    history::EntryFilter window = filter_;
    window.min_id = std::max(filter_.min_id, filter_.max_id - entries_per_step + 1);
    filter_.max_id = window.min_id - 1;
    bool has_more = false;
    history_.for_each_entry(window, [&](history::EntryId id, const history::Entry& entry, bool is_undone) {
      has_more = std::ssize(entries_) == limit_;
      if (!has_more) entries_.push_back(describe_history_entry(id, entry, is_undone));
      return !has_more;
    });
    if (!has_more && filter_.max_id >= filter_.min_id) return std::nullopt;
    const size_t entry_count = entries_.size();
    return Value(
        Object().with("count", entry_count).with("more", has_more).with("entries", std::move(entries_)));
  }

private:
  static constexpr int64_t entries_per_step = 65'536;

  const History& history_;
  const std::string actor_;
  /// Its ids are those that remain to be searched.
  history::EntryFilter filter_;
  const int64_t limit_;
  Array entries_;
};

Result<Value> handle_history_list(Call& call) {
  auto filter = read_history_filter(call);
  if (!filter) return fail(filter);
  if (const auto before = call.find<int64_t>("before"))
    filter->max_id = std::min(filter->max_id, *before - 1);
  auto task = std::make_unique<HistoryListTask>(
      call.simulation.get_history(), *filter,
      std::min(call.find<int64_t>("limit").value_or(1000), max_listed_entries));
  return start_stepped_read(call, std::move(task));
}

Result<> check_history_entry_exists(const History& history, history::EntryId id) {
  bool exists = false;
  history.for_each_entry({.min_id = id, .max_id = id}, [&](history::EntryId, const history::Entry&, bool) {
    exists = true;
    return false;
  });
  if (exists) return {};
  return fail<"unknown_entry", "The history has no entry {0}; it may have expired">(id);
}

Result<Value> handle_history_undo(Call& call) {
  const auto filter = read_history_filter(call);
  if (!filter) return fail(filter);
  if (const auto valid = check_name_length("by", call.get_text("by")); !valid) return fail(valid);
  if (const auto id = call.find<int64_t>("id")) {
    if (const auto exists = check_history_entry_exists(call.simulation.get_history(), *id); !exists)
      return fail(exists);
  }
  history::UndoOptions options{.restores_contents = call.find<bool>("contents").value_or(true),
                               .is_dry_run = call.get_flag("dry_run")};
  if (call.has("id") || call.has("actor") || call.has("from") || call.has("since")) options.filter = *filter;
  call.simulation.set_actor(call.get_text("by"));
  const auto result = history::undo_entries(call.simulation, options);
  if (!result) return fail(result);
  Object data = Object()
                    .with("undone", result->undone_ids.size())
                    .with("restored", result->restored_blocks.count_members())
                    .with("contents", to_object(result->contents))
                    .with("conflict_count", result->conflicts.count_members())
                    .with("conflicts", to_array(result->conflicts.list_members(max_listed_conflicts)));
  if (!result->dropped.empty()) data.add("dropped", to_object(result->dropped));
  return data;
}

}  // namespace

void add_history_commands(Commands& commands) {
  commands.add_placeholder(
      "AGE", {Placeholder::Type::word, "A time before now, such as `90s`, `10m`, `1h30m` or `7d`."});
  commands.add(
      {.syntax = "history list [id=N] [actor=NAME] [from=X,Y,Z] [to=X,Y,Z] [since=AGE] [before=N] [limit=N]",
       .help = "Lists the commands that have edited the world, newest first. `before` is an entry's id.",
       .feedback = "{count} {count|entry|entries}",
       .access = Access::read_only,
       .run = handle_history_list});
  commands.add(
      {.syntax = "history undo [id=N] [actor=NAME] [from=X,Y,Z] [to=X,Y,Z] [since=AGE] [contents=BOOL] "
                 "[dry_run=BOOL] [by=NAME]",
       .help = "Undoes the matching entries, or the newest. With `contents=false`, blocks return empty.",
       .feedback =
           "Undid {undone} {undone|entry|entries} and restored {restored} {restored|block|blocks}, with "
           "{conflict_count} {conflict_count|conflict|conflicts}",
       .level = 3,
       .run = handle_history_undo});
}

}  // namespace millwright
