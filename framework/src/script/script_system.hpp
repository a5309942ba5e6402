#pragma once

#include "script/handler_runner.hpp"
#include "script/script_commands.hpp"

namespace millwright::script {

/// Connects script handlers to a simulation's events, ticks, commands and power callbacks, and saves the
/// scripts' state.
class ScriptSystem : public System {
public:
  explicit ScriptSystem(Commands& commands);

  std::string_view get_name() const override { return "scripts"; }
  void check_definitions(const Definitions& definitions, Diagnostics& diagnostics) const override;
  void apply_definitions(const Definitions& definitions, RevalidationResult& result) override;
  bool tick() override;
  bool propagate_changes() override { return false; }
  void roll_back() override;
  void write_all(RowWriter& writer) const override;
  void read(RowReader& reader) override;

private:
  void start_scripts(ScriptPhase phase);
  void arm_timers();
  void subscribe_to_events();
  void add_commands();
  void set_power_callbacks();
  Milliwatts call_power_handler(size_t handler_index, Pos pos, std::string_view node, Milliwatts amount);
  void run_due_timers();

  Simulation& simulation_;
  ScriptContext context_;
  HandlerRunner runner_{context_};
  ScriptCommands commands_{context_.commands};
  std::shared_ptr<LoadedScripts> scripts_;

  SubscriptionId listener_ = 0;
  /// The first load opens the world, and is not reported to scripts as a reload.
  uint64_t load_count_ = 0;
  // These contain handler indexes.
  std::vector<size_t> interval_handlers_;
  StringMap<size_t> timer_handlers_;
  std::map<std::pair<Id, NodeType>, size_t> power_callbacks_;
};

}  // namespace millwright::script
