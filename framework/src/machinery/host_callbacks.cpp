#include "machinery/host_callbacks.hpp"

#include "machinery/signal_input.hpp"
#include "simulation/assembly_system.hpp"
#include "simulation/multiblock_system.hpp"
#include "simulation/signal_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

/// Returns a function whose copies all call one `callback`, which so keeps its state across load_from_bytes.
template <class Callback>
Callback share_callback(Callback callback) {
  return [shared = std::make_shared<Callback>(std::move(callback))](const auto&... arguments) {
    return (*shared)(arguments...);
  };
}

}  // namespace

template <class Key, class Callback>
CallbackId HostCallbacks::add_to_table(CallbackTable<Key, Callback>& table, Key key, Callback callback) {
  const CallbackId id = allocate_id();
  const auto entry =
      table.emplace(std::pair(std::move(key), id), std::make_shared<const Callback>(std::move(callback)))
          .first;
  registrations_[id].uninstall = [&table, entry] { table.erase(entry); };
  return id;
}

template <class Key, class Callback, class Invoke>
void HostCallbacks::queue_calls(const CallbackTable<Key, Callback>& table, const Key& key, Pos pos,
                                const Invoke& invoke) {
  for (auto entry = table.lower_bound({key, CallbackId{}}); entry != table.end() && entry->first.first == key;
       ++entry) {
    simulation_->queue_callback(CallbackPhase::after_commit,
                                {std::hash<const void*>()(entry->second.get()), pos},
                                [weak_callback = std::weak_ptr(entry->second), invoke] {
                                  if (const auto callback = weak_callback.lock()) invoke(*callback);
                                });
  }
}

void HostCallbacks::attach(Simulation& simulation) {
  simulation_ = &simulation;
  const auto self = shared_from_this();
  simulation.get_system<MultiblockSystem>().changed.subscribe([self](std::span<const InstanceChange> batch) {
    for (const InstanceChange& change : batch) self->queue_multiblock_calls(change);
  });
  simulation.get_system<AssemblySystem>().changed.subscribe(
      [self](const AssemblyChange& change) { self->queue_assembly_calls(change); });
  simulation.get_system<SignalSystem>().control_changed.subscribe([self](Pos pos, Control control) {
    self->queue_calls(self->signal_callbacks_, pos, pos,
                      [=](const auto& callback) { callback(pos, to_signal_input(control)); });
  });
  for (const auto& [id, registration] : registrations_) {
    if (registration.reinstall) registration.reinstall();
  }
}

void HostCallbacks::queue_multiblock_calls(const InstanceChange& change) {
  const Instance& instance = *change.instance;
  // As with hooks, a dormant instance triggers no callbacks, even when it breaks.
  if (multiblock_callbacks_.empty() || instance.resolved_definition == nullptr) return;
  queue_calls(multiblock_callbacks_, {change.kind, instance.definition}, instance.core,
              [instance = change.instance](const auto& callback) { callback(*instance); });
}

void HostCallbacks::queue_assembly_calls(const AssemblyChange& change) {
  using Kind = AssemblyChange::Kind;
  if (assembly_callbacks_.empty() || change.kind == Kind::altered || change.kind == Kind::state_changed)
    return;
  queue_calls(assembly_callbacks_, {change.kind, change.assembly->definition}, change.get_subject().core,
              [change](const auto& callback) { callback(change); });
}

CallbackId HostCallbacks::add(InstanceChange::Kind kind, const Id& multiblock,
                              Machinery::MultiblockCallback callback) {
  return add_to_table(multiblock_callbacks_, {kind, multiblock}, std::move(callback));
}

CallbackId HostCallbacks::add(AssemblyChange::Kind kind, const Id& assembly,
                              Machinery::AssemblyCallback callback) {
  return add_to_table(assembly_callbacks_, {kind, assembly}, std::move(callback));
}

CallbackId HostCallbacks::add(Pos pos, Machinery::SignalCallback callback) {
  const CallbackId id = add_to_table(signal_callbacks_, pos, std::move(callback));
  Registration& registration = registrations_[id];
  registration.reinstall = [this, pos] { simulation_->get_system<SignalSystem>().signals.watch(pos); };
  registration.uninstall = [this, pos, erase_from_table = registration.uninstall] {
    simulation_->get_system<SignalSystem>().signals.unwatch(pos);
    erase_from_table();
  };
  registration.reinstall();
  return id;
}

CallbackId HostCallbacks::add(EventKinds kinds, Machinery::EventCallback callback) {
  const auto handle = std::make_shared<SubscriptionId>();
  const auto listener = share_callback(std::move(callback));
  const CallbackId id = allocate_id();
  registrations_[id] = {[=, this] { *handle = simulation_->add_listener(kinds, listener); },
                        [=, this] { simulation_->remove_listener(*handle); }};
  registrations_[id].reinstall();
  return id;
}

CallbackId HostCallbacks::add(NodeType type, const Id& block, NodeCallback callback) {
  const auto install = [=, this](const NodeCallback& node_callback) {
    simulation_->get_system<PowerSystem>().power.callbacks.set_callback(block, type, CallbackOwner::host,
                                                                        node_callback);
  };
  const CallbackId id = allocate_id();
  registrations_.erase(std::exchange(power_callback_ids_[{block, type}], id));
  registrations_[id] = {
      [install, shared_callback = share_callback(std::move(callback))] { install(shared_callback); },
      [install] { install({}); }};
  registrations_[id].reinstall();
  return id;
}

void HostCallbacks::remove(CallbackId id) {
  if (const auto entry = registrations_.extract(id)) entry.mapped().uninstall();
}

}  // namespace millwright
