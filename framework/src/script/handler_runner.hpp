#pragma once

#include "script/loaded_scripts.hpp"
#include "simulation/chain_budget.hpp"
#include "simulation/simulation.hpp"

namespace millwright::script {

/// Calls the handlers of a world's scripts, so that none can starve the others. Each handler has its own
/// budget for all its calls in one command or tick, plus a small allowance per call. If the scripts exceed
/// their memory limit, they are restarted.
class HandlerRunner {
public:
  explicit HandlerRunner(ScriptContext& context) : context_(context) {}

  /// Replaces the handlers. `scripts` may be null.
  void start_scripts(std::shared_ptr<LoadedScripts> scripts, ScriptPhase phase);
  /// Their locations are valid until the next start_scripts.
  const std::vector<Handler>& get_handlers() const { return handlers_; }

  /// `callback` is as in Program::call_handler. A returned error has already been logged, subject to rate
  /// limiting.
  std::optional<ScriptError> call_handler(size_t index, const std::function<void(lua_State*)>& callback);
  /// Calls the handler at `index` with `argument`, and discards its result.
  void notify_handler(size_t index, const Value& argument);
  /// Returns whether the handler at `index` is suspended, or has used most of its budget for this command or
  /// tick.
  bool is_budget_low(size_t index) const;
  /// Lists the handlers that exceeded their budget in several consecutive commands or ticks, and no longer
  /// run.
  Array describe_suspended_handlers() const;

private:
  struct HandlerState {
    ExecutionBudget budget;
    std::optional<uint64_t> last_run_chain;
    std::optional<uint64_t> last_failed_chain;
    std::string last_error;
    uint64_t repeat_count = 0;
    /// The number of consecutive chains in which it has exceeded its budget, and the last of them.
    int overrun_count = 0;
    std::optional<uint64_t> last_overrun_chain;

    bool is_suspended() const { return overrun_count == ChainBudget::max_overruns; }
  };

  std::unique_ptr<Program> create_program(ScriptPhase phase);
  void refill_budget(HandlerState& state, const Handler& handler) const;
  void count_overrun(HandlerState& state, const Handler& handler) const;
  void report_error(HandlerState& state, const Handler& handler, const ScriptError& error) const;
  void write_log(LogLevel level, std::string_view line) const;

  ScriptContext& context_;
  std::shared_ptr<LoadedScripts> scripts_;
  std::unique_ptr<Program> program_;
  /// The handlers of the program as first started. A restart at the memory limit is expected to register the
  /// same ones.
  std::vector<Handler> handlers_;
  std::vector<HandlerState> handler_states_;
};

}  // namespace millwright::script
