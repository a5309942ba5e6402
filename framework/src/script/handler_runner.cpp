#include "script/handler_runner.hpp"

#include <bit>
#include <utility>

#include <fmt/core.h>

#include "command/commands.hpp"
#include "script/value_conversion.hpp"

namespace millwright::script {
namespace {

using namespace std::chrono_literals;

// Sanitized and unoptimised builds make scripts about ten times slower.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || !defined(__OPTIMIZE__)
constexpr auto max_run_time = 20s;
#else
constexpr auto max_run_time = 2s;
#endif

constexpr ExecutionBudget chain_budget{10'000'000, max_run_time};
/// A power callback runs on every tick, so one that loops must not consume the entire tick.
constexpr ExecutionBudget power_tick_budget{200'000, max_run_time};
/// Added on each call, so that a handler can process any number of events. After its budget is exhausted, a
/// handler has only this.
constexpr int64_t instructions_per_call = 2000;

}  // namespace

void HandlerRunner::start_scripts(std::shared_ptr<LoadedScripts> scripts, ScriptPhase phase) {
  scripts_ = std::move(scripts);
  program_ = nullptr;
  if (scripts_ != nullptr) program_ = create_program(phase);
  handlers_ = program_ != nullptr ? program_->get_handlers() : std::vector<Handler>();
  handler_states_.assign(handlers_.size(), {});
  if (program_ == nullptr || phase != ScriptPhase::loading) return;
  for (const std::string& line : program_->printed_lines) write_log(LogLevel::info, line);
}

// The scripts were loaded outside the world, with an empty storage. If they accessed it, they run again with
// the world's storage.
std::unique_ptr<Program> HandlerRunner::create_program(ScriptPhase phase) {
  Diagnostics diagnostics;
  auto program =
      scripts_->has_used_storage() ? scripts_->rerun_scripts(diagnostics, &context_.storage, phase) : nullptr;
  for (const Diagnostic& error : diagnostics.get_sorted(Severity::error)) {
    write_log(LogLevel::error,
              fmt::format("{}:{}: {}. The scripts failed on the contents of millwright.storage, and "
                          "were loaded as if it were empty",
                          error.file, error.line, error.message));
  }
  if (program == nullptr || diagnostics.get_error_count() > 0) program = scripts_->take_program();
  program->attach_context(context_);
  return program;
}

std::optional<ScriptError> HandlerRunner::call_handler(size_t index,
                                                       const std::function<void(lua_State*)>& callback) {
  const Handler& handler = handlers_.at(index);
  HandlerState& state = handler_states_[index];
  if (state.is_suspended()) return ScriptError{handler.location, "suspended"};
  refill_budget(state, handler);
  const std::vector<Handler>& current_handlers = program_->get_handlers();
  std::optional<ScriptError> error;
  if (state.budget.time.count() < 0) {
    error = {handler.location, "skipped because it has run for too long in this command or tick"};
  } else if (index >= current_handlers.size() || current_handlers[index].trigger != handler.trigger ||
             current_handlers[index].name != handler.name) {
    error = {handler.location,
             "skipped because the scripts did not declare it when they were restarted; reload them"};
  } else {
    error = program_->call_handler(current_handlers[index], state.budget, callback);
  }
  if (error) report_error(state, handler, *error);
  if (state.budget.instructions < 0 || state.budget.time.count() < 0) count_overrun(state, handler);
  if (!program_->is_running() && program_->exceeds_memory_limit()) {
    write_log(LogLevel::error,
              fmt::format("{}:{}: scripts retain more than {} MiB of memory, and are restarted; only "
                          "millwright.storage is preserved",
                          handler.location.script->file, handler.location.line,
                          Program::max_retained_bytes >> 20U));
    program_ = nullptr;
    program_ = create_program(ScriptPhase::reopening);
  }
  return error;
}

void HandlerRunner::notify_handler(size_t index, const Value& argument) {
  call_handler(index, [&](lua_State* lua) {
    push_value(lua, argument);
    lua_call(lua, 1, 0);
  });
}

bool HandlerRunner::is_budget_low(size_t index) const {
  const HandlerState& state = handler_states_[index];
  if (state.is_suspended()) return true;
  return state.last_run_chain == context_.commands.get_simulation().get_chain_id() &&
         (state.budget.instructions < chain_budget.instructions / 10 ||
          state.budget.time < chain_budget.time / 10);
}

void HandlerRunner::refill_budget(HandlerState& state, const Handler& handler) const {
  const uint64_t chain = context_.commands.get_simulation().get_chain_id();
  if (state.last_run_chain != chain) {
    if (state.last_overrun_chain != state.last_run_chain) state.overrun_count = 0;
    state.last_run_chain = chain;
    state.budget = handler.get_node_type() ? power_tick_budget : chain_budget;
  }
  state.budget.instructions = std::max<int64_t>(state.budget.instructions, 0) + instructions_per_call;
}

// A command is exempt, because its arguments decide its cost: one caller could otherwise disable it for all.
void HandlerRunner::count_overrun(HandlerState& state, const Handler& handler) const {
  if (handler.trigger == Handler::Trigger::command || state.last_overrun_chain == state.last_run_chain)
    return;
  state.last_overrun_chain = state.last_run_chain;
  if (++state.overrun_count < ChainBudget::max_overruns) return;
  write_log(LogLevel::error, fmt::format("{}:{}: the {} '{}' is suspended until the next reload, because it "
                                         "exceeded its budget {} times in a row",
                                         handler.location.script->file, handler.location.line,
                                         get_enum_name(handler.trigger), handler.name, state.overrun_count));
}

Array HandlerRunner::describe_suspended_handlers() const {
  Array descriptions;
  for (size_t index = 0; index < handlers_.size(); ++index) {
    if (!handler_states_[index].is_suspended()) continue;
    const Handler& handler = handlers_[index];
    descriptions.emplace_back(Object()
                                  .with("file", handler.location.script->file)
                                  .with("line", handler.location.line)
                                  .with("kind", get_enum_name(handler.trigger))
                                  .with("name", handler.name));
  }
  return descriptions;
}

// Only the first error in a chain is logged, and repeats of the same error are logged with exponential
// backoff.
void HandlerRunner::report_error(HandlerState& state, const Handler& handler,
                                 const ScriptError& error) const {
  if (std::exchange(state.last_failed_chain, state.last_run_chain) == state.last_run_chain) return;
  std::string line =
      fmt::format("{}:{}: error in the {} '{}': {}", error.location.script->file, error.location.line,
                  get_enum_name(handler.trigger), handler.name, error.message);
  state.repeat_count = std::exchange(state.last_error, line) == line ? state.repeat_count + 1 : 1;
  if (state.repeat_count > 8 && !std::has_single_bit(state.repeat_count)) return;
  if (state.repeat_count > 1) line += fmt::format(" ({} times)", state.repeat_count);
  write_log(LogLevel::error, line);
}

void HandlerRunner::write_log(LogLevel level, std::string_view line) const {
  context_.commands.get_simulation().log(level, escape_control_characters(line));
}

}  // namespace millwright::script
