#pragma once

#include <map>
#include <string>

#include "command/commands.hpp"

namespace millwright {

/// Implements the public handles to a simulation and its commands. The handles outlive a simulation that
/// load_from_bytes replaces.
class HostInterface final : public SimulationHandle, public CommandRegistry {
public:
  /// Takes over the log of the simulation of `commands` for the lifetime of this object.
  explicit HostInterface(Commands& commands);
  ~HostInterface() override;
  /// This is the only class that derives from SimulationHandle.
  static HostInterface& from_handle(SimulationHandle& handle) { return static_cast<HostInterface&>(handle); }

  Commands& get_commands() const { return *commands_; }
  Simulation& get_simulation() const { return commands_->get_simulation(); }
  /// Redirects the handles to `commands` and its simulation.
  void bind(Commands& commands);
  /// Registers with `commands` each command that the host has added.
  void copy_host_commands(Commands& commands) const;

  Hash digest() const override { return get_simulation().digest(); }
  int64_t get_current_tick() const override { return get_simulation().get_current_tick(); }
  Result<> add(Command command) override;
  void remove(std::string_view name) override;

private:
  Commands* commands_ = nullptr;
  std::map<std::string, Command> host_commands_;
};

}  // namespace millwright
