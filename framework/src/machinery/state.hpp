#pragma once

#include "machinery/host_callbacks.hpp"
#include "machinery/host_interface.hpp"
#include "machinery/standalone_world.hpp"

namespace millwright {

/// The private part of a Machinery: its world, and what the definitions of that world are made from.
class Machinery::State {
public:
  /// The entry points of the script layer, which a game need not link.
  struct ScriptSupport {
    void (*attach)(Commands&);
    void (*load)(Sources&, Diagnostics&);
    void (*check)(const Sources&, const Definitions*, Commands&, Diagnostics&);
  };
  struct DefinitionInputs {
    Sources packs;
    Declarations declarations;
    std::optional<ScriptSupport> scripts;
  };

  /// Creates its own world if `borrowed_host` is null.
  explicit State(HostInterface* borrowed_host);

  HostInterface& get_host() const { return host_; }
  Simulation& get_simulation() const { return host_.get_simulation(); }
  template <class SystemType>
  SystemType& get_system() const {
    return get_simulation().get_system<SystemType>();
  }

  /// Fails if the world is a server's. `operation` names the call that is refused.
  Result<> check_owns_world(std::string_view operation) const;
  /// Fails inside a change or a callback.
  Result<> check_idle(std::string_view operation) const;

  const DefinitionInputs& get_inputs() const { return inputs_; }
  /// Compiles `inputs` and applies the result, unless that or `diagnostics` has an error.
  Result<> load_definitions(DefinitionInputs inputs, Diagnostics diagnostics = {});
  /// Replaces the world with one that has the same definitions and is filled by `read`, unless that fails.
  /// Precondition: check_owns_world and check_idle succeed.
  Result<> replace_world(const std::function<Result<>(Simulation&)>& read);
  uint64_t get_signal_revision() const;

  /// Logs the error of `result`, for the calls whose result a game is likely to ignore.
  template <class T>
  Result<T> log_failure(Result<T> result) const {
    if (!result) get_simulation().log(LogLevel::error, result.error().message());
    return result;
  }

  const std::shared_ptr<HostCallbacks> callbacks = std::make_shared<HostCallbacks>();
  std::map<std::pair<std::type_index, Id>, std::any> providers;

private:
  std::shared_ptr<const Definitions> compile_inputs(const DefinitionInputs& inputs,
                                                    Diagnostics& diagnostics) const;

  std::unique_ptr<StandaloneWorld> owned_world_;
  std::unique_ptr<HostInterface> owned_host_;
  HostInterface& host_;
  DefinitionInputs inputs_;
  /// Keeps the revision increasing when the world is replaced.
  uint64_t signal_revision_offset_ = 0;
};

}  // namespace millwright
