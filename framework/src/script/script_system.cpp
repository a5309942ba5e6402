#include "script/script_system.hpp"

#include <cmath>
#include <utility>

#include "command/commands.hpp"
#include "command/event_json.hpp"
#include "core/json.hpp"
#include "script/value_conversion.hpp"
#include "simulation/definitions.hpp"
#include "simulation/power_system.hpp"

namespace millwright::script {
namespace {

using Trigger = Handler::Trigger;

constexpr Table state_table{"script_state", "id", "random, initialised", TableUpdate::at_checkpoint};

/// Returns the result of an acceptor callback, which is on top of the stack, clamped to [0, `offer`].
Milliwatts read_accepted_power(lua_State* lua, Milliwatts offer) {
  if (lua_type(lua, -1) != LUA_TNUMBER || std::isnan(lua_tonumber(lua, -1))) {
    raise_error(lua, "an acceptor callback must return the accepted power in watts");
  }
  return std::llround(
      std::clamp(lua_tonumber(lua, -1) * milliwatts_per_watt, 0.0, static_cast<double>(offer)));
}

void write_script_state(RowWriter& writer, const ScriptState& state) {
  writer.put(state_table, Row::from_values(1, state.random_state, state.is_initialised));
}

}  // namespace

ScriptSystem::ScriptSystem(Commands& commands)
    : simulation_(commands.get_simulation()),
      context_{commands,
               StoredTables(simulation_.get_change_set()),
               Timers(simulation_.get_change_set()),
               {simulation_.get_change_set(), {}, write_script_state}} {
  commands.status_providers.emplace_back([this](Object& status) {
    if (Array handlers = runner_.describe_suspended_handlers(); !handlers.empty())
      status.add("suspended_handlers", std::move(handlers));
  });
  commands.count_providers.emplace_back([this](Object& counts) {
    counts.add("script_timers", context_.timers.size());
    counts.add("script_storage_bytes", context_.storage.get_saved_bytes());
  });
}

// The scripts were loaded with an empty storage, and may still fail on the contents of this world's storage.
void ScriptSystem::check_definitions(const Definitions& definitions, Diagnostics& diagnostics) const {
  const auto scripts = LoadedScripts::from_sources(definitions.sources);
  if (scripts == nullptr || !scripts->has_used_storage()) return;
  ChangeSet untracked_changes;
  StoredTables storage_copy(untracked_changes);
  storage_copy.copy_from(context_.storage);
  scripts->rerun_scripts(diagnostics, &storage_copy, ScriptPhase::loading);
}

void ScriptSystem::apply_definitions(const Definitions& definitions, RevalidationResult& /*result*/) {
  ++load_count_;
  scripts_ = LoadedScripts::from_sources(definitions.sources);
  start_scripts(ScriptPhase::loading);
}

void ScriptSystem::start_scripts(ScriptPhase phase) {
  runner_.start_scripts(scripts_, phase);
  if (scripts_ != nullptr && scripts_->has_used_storage())
    context_.state.set({context_.state.get().random_state, true});
  interval_handlers_.clear();
  timer_handlers_.clear();
  for (size_t index = 0; const Handler& handler : runner_.get_handlers()) {
    if (handler.trigger == Trigger::interval) interval_handlers_.push_back(index);
    if (handler.trigger == Trigger::timer) timer_handlers_[handler.name] = index;
    ++index;
  }
  arm_timers();
  subscribe_to_events();
  add_commands();
  set_power_callbacks();
}

void ScriptSystem::arm_timers() {
  context_.timers.arm_timers([&](const std::string& name) { return timer_handlers_.contains(name); });
}

void ScriptSystem::subscribe_to_events() {
  EventKinds subscribed_kinds;
  std::array<std::vector<size_t>, EventKinds().size()> handlers_by_kind;
  for (size_t index = 0; const Handler& handler : runner_.get_handlers()) {
    subscribed_kinds |= handler.events;
    for (size_t kind = 0; kind < handlers_by_kind.size(); ++kind) {
      if (handler.events[kind]) handlers_by_kind[kind].push_back(index);
    }
    ++index;
  }
  if (load_count_ == 1) subscribed_kinds.reset(static_cast<size_t>(EventKind::reloaded));
  simulation_.get_system<PowerSystem>().power.notifier.set_flip_saving(
      subscribed_kinds[static_cast<size_t>(EventKind::power_changed)]);
  auto listener = [this, handlers_by_kind = std::move(handlers_by_kind)](const Event& event) {
    const Value argument = describe_event(event);
    for (const size_t index : handlers_by_kind[static_cast<size_t>(event.kind)])
      runner_.notify_handler(index, argument);
  };
  simulation_.remove_listener(listener_, CallbackPhase::before_commit);
  listener_ = simulation_.add_listener(subscribed_kinds, std::move(listener), CallbackPhase::before_commit);
}

void ScriptSystem::add_commands() {
  commands_.clear();
  for (size_t index = 0; index < runner_.get_handlers().size(); ++index) {
    const Handler& handler = runner_.get_handlers()[index];
    if (handler.trigger != Trigger::command) continue;
    const auto result = commands_.add_command(
        handler, [this, index](const auto& work) { return runner_.call_handler(index, work); });
    if (!result)
      simulation_.log(LogLevel::error, escape_control_characters(handler.location.script->file + ": " +
                                                                 result.error().message()));
  }
}

// Setting a callback scans the world for its blocks, so a callback that survives a reload only has its
// handler index updated.
void ScriptSystem::set_power_callbacks() {
  Power& power = simulation_.get_system<PowerSystem>().power;
  for (auto& [key, index] : power_callbacks_) index = SIZE_MAX;
  for (size_t index = 0; index < runner_.get_handlers().size(); ++index) {
    const Handler& handler = runner_.get_handlers()[index];
    if (!handler.get_node_type()) continue;
    const auto [entry, inserted] =
        power_callbacks_.insert_or_assign({Id(handler.name), *handler.get_node_type()}, index);
    if (!inserted) continue;
    power.callbacks.set_callback(
        Id(handler.name), *handler.get_node_type(), CallbackOwner::script,
        [this, &index = entry->second](Pos pos, std::string_view node, Milliwatts amount) {
          return call_power_handler(index, pos, node, amount);
        });
  }
  std::erase_if(power_callbacks_, [&](const auto& entry) {
    if (entry.second == SIZE_MAX)
      power.callbacks.set_callback(entry.first.first, entry.first.second, CallbackOwner::script, {});
    return entry.second == SIZE_MAX;
  });
}

Milliwatts ScriptSystem::call_power_handler(size_t handler_index, Pos pos, std::string_view node,
                                            Milliwatts amount) {
  Milliwatts accepted_power = 0;
  const auto error = runner_.call_handler(handler_index, [&](lua_State* lua) {
    push_value(lua, as_watts(amount));
    push_value(lua, pos);
    push_string(lua, node);
    lua_call(lua, 3, 1);
    if (runner_.get_handlers()[handler_index].trigger == Trigger::acceptor)
      accepted_power = read_accepted_power(lua, amount);
  });
  return error ? 0 : accepted_power;
}

bool ScriptSystem::tick() {
  if (context_.timers.has_due_timer(simulation_.get_current_tick()))
    simulation_.queue_callback(CallbackPhase::before_commit, {std::hash<const void*>()(&timer_handlers_)},
                               [this] { run_due_timers(); });
  for (const size_t index : interval_handlers_) {
    if (simulation_.get_current_tick() % runner_.get_handlers()[index].period != 0) continue;
    simulation_.queue_callback(
        CallbackPhase::before_commit, {std::hash<const void*>()(&runner_.get_handlers()[index])},
        [this, index] { runner_.notify_handler(index, simulation_.get_current_tick()); });
  }
  return false;
}

void ScriptSystem::run_due_timers() {
  for (const int64_t id : context_.timers.take_due_ids(simulation_.get_current_tick())) {
    const Timer* timer = context_.timers.find(id);
    if (timer == nullptr) continue;
    const size_t handler_index = timer_handlers_.at(timer->name);
    // The call would be aborted and the timer lost, so it is deferred to the next tick.
    if (runner_.is_budget_low(handler_index)) {
      context_.timers.arm_timer(id);
      continue;
    }
    const Value data = parse_json(timer->data).value.value_or(Value());
    context_.timers.cancel_timer(id);
    runner_.notify_handler(handler_index, data);
  }
}

void ScriptSystem::write_all(RowWriter& writer) const {
  context_.storage.write_all(writer);
  context_.timers.write_all(writer);
  context_.state.write_all(writer);
}

void ScriptSystem::roll_back() {
  context_.storage.roll_back();
  context_.timers.roll_back([&](const std::string& name) { return timer_handlers_.contains(name); });
}

void ScriptSystem::read(RowReader& reader) {
  context_.storage.read(reader);
  context_.timers.read(reader);
  context_.state.set({});
  reader.for_each_row(state_table, [&](RowCursor& row) {
    row.read_integer(1, 1);
    context_.state.set({static_cast<uint64_t>(row.read_integer()), row.read_integer(0, 1) != 0});
  });
  if (scripts_ != nullptr && scripts_->has_used_storage())
    return start_scripts(context_.state.get().is_initialised ? ScriptPhase::reopening : ScriptPhase::loading);
  arm_timers();
}

}  // namespace millwright::script
