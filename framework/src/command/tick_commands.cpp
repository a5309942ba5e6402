#include "command/tick_commands.hpp"

#include "command/commands.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

Value describe_tick_state(const Simulation& simulation, const TickControl& tick_control) {
  return Object()
      .with("tick", simulation.get_current_tick())
      .with("frozen", tick_control.frozen)
      .with("rate", tick_control.rate);
}

/// Runs one tick per step.
class SprintTask : public Task {
public:
  SprintTask(const Simulation& simulation, const TickControl& tick_control, int64_t total_ticks)
      : simulation_(simulation), tick_control_(tick_control), total_ticks_(total_ticks) {}

  std::optional<Result<Value>> run_step() override {
    tick_control_.run_tick();
    if (++completed_ticks_ < total_ticks_) return std::nullopt;
    return describe_tick_state(simulation_, tick_control_);
  }
  std::optional<double> get_progress() const override {
    return double(completed_ticks_) / double(total_ticks_);
  }

private:
  const Simulation& simulation_;
  const TickControl& tick_control_;
  int64_t total_ticks_;
  int64_t completed_ticks_ = 0;
};

}  // namespace

void add_tick_commands(Commands& commands, TickControl& tick_control) {
  commands.add_placeholder("RATE",
                           {Placeholder::Type::integer, "Ticks a second, from 1 to 10,000.", {}, 1, 10'000});
  commands.add_placeholder(
      "TICKS", {Placeholder::Type::duration,
                "A number of ticks, 1 or more, or a time: `30t`, `1.5s` (20 ticks each), `1d` (24,000).",
                {},
                1,
                INT32_MAX});
  const auto add_command = [&](const char* syntax, const char* help, const char* feedback, Access access,
                               const std::function<void(Call&)>& action) {
    const auto run = [&tick_control, action](Call& call) {
      action(call);
      return describe_tick_state(call.simulation, tick_control);
    };
    commands.add({.syntax = syntax,
                  .help = help,
                  .feedback = feedback,
                  .access = access,
                  .level = 3,
                  .is_transactional = access == Access::read_only,
                  .run = run});
  };
  const auto make_setter = [&tick_control](const std::function<void(Call&)>& apply_setting) {
    return [&tick_control, apply_setting](Call& call) {
      apply_setting(call);
      tick_control.on_changed();
    };
  };
  const auto start_sprint = [&tick_control](Call& call) {
    call.task =
        std::make_unique<SprintTask>(call.simulation, tick_control, call.find<int64_t>(0).value_or(1));
  };
  add_command("tick query", "Shows the tick, the rate and whether the clock is frozen.", "",
              Access::read_only, [](Call&) {});
  add_command("tick freeze", "Stops the clock.", "Frozen at tick {tick}", Access::read_write,
              make_setter([&tick_control](Call&) { tick_control.frozen = true; }));
  add_command("tick unfreeze", "Starts the clock.", "Running from tick {tick}", Access::read_write,
              make_setter([&tick_control](Call&) { tick_control.frozen = false; }));
  add_command("tick rate RATE", "Sets how often the clock ticks. A tick is 1/20 s of world time at any rate.",
              "{rate} {rate|tick|ticks} a second", Access::read_write,
              make_setter([&tick_control](Call& call) {
                tick_control.rate = static_cast<int>(call.get<int64_t>(0));
              }));
  add_command("tick step [TICKS]",
              "Runs one tick, or that many, at full speed, and replies when they are saved.",
              "Now at tick {tick}", Access::read_write, start_sprint);
  add_command("tick sprint TICKS", "Runs that many ticks at full speed, and replies when they are saved.",
              "Now at tick {tick}", Access::read_write, start_sprint);
}

}  // namespace millwright
