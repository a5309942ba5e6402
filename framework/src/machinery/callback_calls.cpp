// The calls of Machinery that validate a callback and pass it to HostCallbacks.

#include "machinery/state.hpp"
#include "simulation/editor.hpp"

namespace millwright {
namespace {

/// Returns `add(*key)` if `key` is valid and a callback can be added now. Logs a failure.
template <class State, class Key, class Add>
Result<CallbackId> register_callback(State& state, const Result<Key>& key, const Add& add) {
  return state.log_failure(state.get_simulation().check_not_updating().and_then([&]() -> Result<CallbackId> {
    if (!key) return fail(key);
    return add(*key);
  }));
}

template <class State, class Kind, class Callback>
Result<CallbackId> register_keyed_callback(State& state, Kind kind, std::string_view definition,
                                           Callback callback) {
  return register_callback(state, Id::parse(definition),
                           [&](const Id& id) { return state.callbacks->add(kind, id, std::move(callback)); });
}

}  // namespace

Result<CallbackId> Machinery::on_multiblock_formed(std::string_view multiblock, MultiblockCallback callback) {
  return register_keyed_callback(*state_, InstanceChange::Kind::formed, multiblock, std::move(callback));
}

Result<CallbackId> Machinery::on_multiblock_broken(std::string_view multiblock, MultiblockCallback callback) {
  return register_keyed_callback(*state_, InstanceChange::Kind::broken, multiblock, std::move(callback));
}

Result<CallbackId> Machinery::on_assembly_formed(std::string_view assembly, AssemblyCallback callback) {
  return register_keyed_callback(*state_, AssemblyChange::Kind::formed, assembly, std::move(callback));
}

Result<CallbackId> Machinery::on_assembly_broken(std::string_view assembly, AssemblyCallback callback) {
  return register_keyed_callback(*state_, AssemblyChange::Kind::broken, assembly, std::move(callback));
}

Result<CallbackId> Machinery::on_member_joined(std::string_view assembly, AssemblyCallback callback) {
  return register_keyed_callback(*state_, AssemblyChange::Kind::member_joined, assembly, std::move(callback));
}

Result<CallbackId> Machinery::on_member_left(std::string_view assembly, AssemblyCallback callback) {
  return register_keyed_callback(*state_, AssemblyChange::Kind::member_left, assembly, std::move(callback));
}

Result<CallbackId> Machinery::on_event(std::string_view prefix, EventCallback callback) {
  return register_callback(*state_, find_events_by_prefix(prefix), [&](EventKinds kinds) {
    return state_->callbacks->add(kinds, std::move(callback));
  });
}

Result<CallbackId> Machinery::on_signal_input(Pos pos, SignalCallback callback) {
  return register_callback(*state_, check_in_world(Box::from_pos(pos)).map([&] { return pos; }),
                           [&](Pos key) { return state_->callbacks->add(key, std::move(callback)); });
}

Result<CallbackId> Machinery::on_offer(std::string_view block, OfferCallback callback) {
  return register_keyed_callback(
      *state_, NodeType::acceptor, block,
      [callback = std::move(callback)](Pos pos, std::string_view, Milliwatts offered) {
        return callback(pos, offered);
      });
}

Result<CallbackId> Machinery::on_taken(std::string_view block, TakenCallback callback) {
  return register_keyed_callback(
      *state_, NodeType::producer, block,
      [callback = std::move(callback)](Pos pos, std::string_view, Milliwatts taken) {
        callback(pos, taken);
        return taken;
      });
}

Result<> Machinery::remove_callback(CallbackId id) {
  return state_->log_failure(state_->get_simulation().check_not_updating()).map([&] {
    state_->callbacks->remove(id);
  });
}

}  // namespace millwright
