#pragma once

#include <map>
#include <memory>

#include "millwright/simulation/machinery.hpp"
#include "multiblock/instance.hpp"
#include "simulation/power_system.hpp"

namespace millwright {

/// The callbacks of one Machinery. The simulation shares ownership, because it may outlive the Machinery.
/// Precondition for adding and removing: no system is being updated.
class HostCallbacks : public std::enable_shared_from_this<HostCallbacks> {
public:
  /// Moves the callbacks to `simulation`. The previous simulation must not change afterwards.
  void attach(Simulation& simulation);

  CallbackId add(InstanceChange::Kind kind, const Id& multiblock, Machinery::MultiblockCallback callback);
  CallbackId add(AssemblyChange::Kind kind, const Id& assembly, Machinery::AssemblyCallback callback);
  CallbackId add(Pos pos, Machinery::SignalCallback callback);
  CallbackId add(EventKinds kinds, Machinery::EventCallback callback);
  CallbackId add(NodeType type, const Id& block, NodeCallback callback);
  void remove(CallbackId id);

private:
  /// Sorted by key, then in registration order. A queued call holds a weak pointer, which removal expires.
  template <class Key, class Callback>
  using CallbackTable = std::map<std::pair<Key, CallbackId>, std::shared_ptr<const Callback>>;

  struct Registration {
    /// Repeats the registration on a new simulation. Empty if there is nothing to repeat.
    std::function<void()> reinstall;
    std::function<void()> uninstall;
  };

  CallbackId allocate_id() { return CallbackId{++last_id_}; }
  template <class Key, class Callback>
  CallbackId add_to_table(CallbackTable<Key, Callback>& table, Key key, Callback callback);
  template <class Key, class Callback, class Invoke>
  void queue_calls(const CallbackTable<Key, Callback>& table, const Key& key, Pos pos, const Invoke& invoke);
  void queue_multiblock_calls(const InstanceChange& change);
  void queue_assembly_calls(const AssemblyChange& change);

  Simulation* simulation_ = nullptr;
  uint64_t last_id_ = 0;
  std::map<CallbackId, Registration> registrations_;
  CallbackTable<std::pair<InstanceChange::Kind, Id>, Machinery::MultiblockCallback> multiblock_callbacks_;
  CallbackTable<std::pair<AssemblyChange::Kind, Id>, Machinery::AssemblyCallback> assembly_callbacks_;
  CallbackTable<Pos, Machinery::SignalCallback> signal_callbacks_;
  std::map<std::pair<Id, NodeType>, CallbackId> power_callback_ids_;
};

}  // namespace millwright
