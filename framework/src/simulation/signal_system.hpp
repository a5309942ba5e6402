#pragma once

#include "signal/lit_tracker.hpp"
#include "simulation/sensors.hpp"
#include "simulation/system.hpp"

namespace millwright {

class Simulation;
struct Compilation;

/// Reads the `signal` section of every block.
void compile_signals(Compilation& compilation);

/// Integrates signals into a simulation: raises device events and hooks, and lets later systems observe
/// signals or evaluate sensors. To observe a signal, watch its position in `signals` and subscribe to
/// `control_changed`. To evaluate sensors, call `sensors.add_evaluator` once, and `sensors.invalidate_region`
/// where the result may have changed.
class SignalSystem : public System {
public:
  explicit SignalSystem(Simulation& simulation);

  Signals signals;
  Sensors sensors;
  /// Published when the control of a watched position changes. Every subscriber is notified for every watched
  /// position.
  EventDispatcher<Pos, Control> control_changed;

  std::string_view get_name() const override { return "signals"; }
  void apply_edit(const Edit& edit, Contents& dropped) override;
  void apply_definitions(const Definitions& definitions, RevalidationResult& result) override;
  bool tick() override {
    signals.tick();
    return signals.has_changes() || lit_tracker_;
  }
  bool propagate_changes() override;
  void handle_new_listener() override;
  void revert_edit(const Edit& edit) override;
  /// Sensors are evaluated later, once what they read is restored too.
  void roll_back() override { signals.roll_back(); }
  void reset_state_caches() override { signals.reset_state_caches(); }
  void write_all(RowWriter& writer) const override { signals.write_all(writer); }
  void read(RowReader& reader) override;

private:
  void raise_event_and_hook(Pos device, bool on);
  bool needs_lit_tracker() const;
  void raise_lit_events();

  Simulation& simulation_;
  /// Exists only while its events have a listener.
  std::optional<LitTracker> lit_tracker_;
};

}  // namespace millwright
