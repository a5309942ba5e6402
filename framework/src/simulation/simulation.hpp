#pragma once

#include <functional>
#include <list>
#include <memory>
#include <vector>

#include "core/hash.hpp"
#include "core/scoped_value.hpp"
#include "millwright/simulation/handle.hpp"
#include "simulation/callback_queue.hpp"
#include "simulation/memory_budget.hpp"
#include "simulation/sources.hpp"
#include "simulation/system.hpp"
#include "state/saved_value.hpp"
#include "world/world.hpp"

namespace millwright {

class History;

/// A queued call to a pack function, triggered by a hook.
struct HookCall {
  Id function;
  /// The origin for `~` coordinates.
  Pos origin;
  /// The values substituted for `$(name)`.
  Object arguments;
  /// Whether `function` is the id of a function tag.
  bool is_tag = false;
};

/// Either may be empty. Neither may change the world.
struct TickCallbacks {
  /// Called with each system's name after that system has run, for timing.
  std::function<void(std::string_view)> after_phase;
  /// Called where no record is being modified, so it may take rows from the change set.
  std::function<void()> between_updates;
};

/// A world and all systems that act on it. It is single-threaded and has no I/O, clock or global state: the
/// same calls produce the same digest. Every modification of a system must run inside `apply_change`. When
/// that returns, the other systems are up to date, and the triggered listeners, callbacks and hooks have run,
/// in order and never in the middle of a change.
class Simulation {
public:
  /// Creates an empty world with no definitions.
  Simulation();
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation();

  const World& get_world() const { return world_; }
  ChangeSet& get_change_set() { return changes_; }
  BlockStates& get_block_states() { return world_.get_states(); }
  const std::shared_ptr<const Definitions>& get_definitions() const { return definitions_; }
  /// The number of ticks that have run.
  int64_t get_current_tick() const { return current_tick_.get(); }
  /// Identifies the current chain. Each outermost change and each tick starts a new one. It is not saved.
  uint64_t get_chain_id() const { return chain_id_; }

  /// Returns the system of the given type, as in `get_system<MultiblockSystem>()`.
  template <class SystemType>
  SystemType& get_system() const {
    const auto it = std::ranges::find_if(
        systems_, [](const auto& system) { return get_dynamic_type(*system) == typeid(SystemType); });
    return static_cast<SystemType&>(*systems_.at(it - systems_.begin()));
  }
  const std::vector<std::unique_ptr<System>>& get_systems() const { return systems_; }
  /// All but the passive ones.
  std::span<System* const> get_active_systems() const { return active_systems_; }
  MemoryBudget& get_memory_budget() { return memory_budget_; }
  ChainBudget& get_chain_budget() { return budget_; }
  History& get_history() const { return *history_; }
  /// Appends `system`. Call before loading a save.
  void add_system(std::unique_ptr<System> system);

  /// Runs `action`, which returns a Result, in a transaction, and then all that follows from it. If it fails
  /// or throws, the world is as before and nothing is notified, except that a tick or reload inside it stays,
  /// with all before that. An exception that interrupts a system in the middle of an update ends the process.
  ///
  /// It is refused if its chain has exhausted the ChainBudget, or while a system is being updated.
  template <class Action>
  auto apply_change(Action&& action, OnFailure on_failure = OnFailure::roll_back) -> decltype(action()) {
    if (is_updating_) return refuse_reentrant_call();
    const ChainScope scope(*this);
    if (scope.status != ChainBudget::Status::available) return make_chain_too_long_failure(scope.status);
    Transaction transaction(*this, on_failure);
    auto result = action();
    finish_change(transaction, result.has_value());
    return result;
  }
  /// Like apply_change, with the rules of a request: no hook or handler runs until `action` has succeeded,
  /// and nothing that cannot be rolled back may run inside it. `actor` makes each change that names none.
  template <class Action>
  auto run_transaction(Action&& action, std::string_view actor = {}) -> decltype(action()) {
    return apply_change([&] {
      const ScopedValue depth(request_depth_, depth_);
      const ScopedValue default_actor(default_actor_, actor.empty() ? default_actor_ : actor);
      return action();
    });
  }
  /// Whether the action of a run_transaction is running.
  bool is_in_request() const { return request_depth_ > 0; }
  /// Whether that action started the running change itself, and not through a function or another command.
  bool is_request_step() const { return is_in_request() && depth_ == request_depth_ + 1; }
  /// Fails inside run_transaction. `operation` names what cannot be rolled back.
  Result<> check_outside_request(std::string_view operation) const;
  /// Whether the running change is not inside another one.
  bool is_outermost_change() const { return depth_ == 1; }
  /// Whether no change, tick or callback is running.
  bool is_idle() const { return depth_ == 0; }
  /// Fails inside a callback that a system calls in the middle of its update, such as an acceptor's.
  Result<> check_not_updating() const { return is_updating_ ? refuse_reentrant_call() : Result<>(); }
  /// The same for calls that return no Result. Throws std::logic_error.
  void require_not_updating() const;

  /// Brings all systems up to date in the middle of an action. It runs no hook or handler.
  void propagate_pending_changes();
  /// While this is set, raise_hook does nothing.
  bool are_hooks_suppressed = false;

  /// Names who makes the running change, until all systems have followed it.
  void set_actor(std::string_view actor) { actor_ = actor; }
  /// Empty if the change names nobody.
  std::string_view get_actor() const { return actor_.empty() ? default_actor_ : actor_; }
  /// The actor that was passed to the running run_transaction, or empty.
  std::string_view get_default_actor() const { return default_actor_; }

  void tick(const TickCallbacks& callbacks = {});
  /// Replaces the definitions without destroying any state. `loader_report` is passed on in the `reloaded`
  /// event.
  RevalidationResult apply_definitions(std::shared_ptr<const Definitions> definitions,
                                       Object loader_report = {});
  /// Returns what apply_definitions would return, without changing any state.
  RevalidationResult preview_definitions(const Definitions& definitions) const;

  /// Calls `listener` with each event of `kinds`. An exception from it is logged, and the other listeners
  /// still run.
  SubscriptionId add_listener(EventKinds kinds, EventListener listener,
                              CallbackPhase phase = CallbackPhase::after_commit);
  /// `phase` is the one that was passed to add_listener. Any listener may call this.
  void remove_listener(SubscriptionId id, CallbackPhase phase = CallbackPhase::after_commit) {
    callbacks_.remove_listener(phase, id);
  }
  bool has_listener(EventKind kind) const { return callbacks_.has_listener(kind); }
  /// Queues an event. `make_data` returns an alternative of EventData, and is called only if `kind` has a
  /// listener.
  template <class MakeData>
  void raise_event(EventKind kind, const Box& bounds, MakeData&& make_data, std::string_view actor = {}) {
    if (has_listener(kind)) queue_event(kind, bounds, actor, make_data());
  }
  /// Raises `block.changed`.
  void raise_block_changed(const Box& bounds, uint64_t count, std::string_view actor);
  /// Raises `block.changed` for states that a system has set. If an edit caused them, extends that edit's
  /// event to cover `bounds` instead.
  void raise_block_state_changed(const Box& bounds, uint64_t count);
  /// Raises `link.added` or `link.removed`.
  void raise_link_event(const LinkEvent& link, bool is_added);
  /// Raises `setting.changed`.
  void raise_setting_event(SettingType type, Pos pos);
  /// Queues the function, if any, that `definition` specifies for `hook`.
  void raise_hook(SourceKind kind, const Id& definition, std::string_view hook, Pos origin,
                  const std::function<Object()>& make_arguments = {});
  /// Runs the functions of `#minecraft:load`. Call it after packs are applied to a loaded world.
  void run_load_functions();
  /// An exception from `callback` is logged, and the other callbacks still run.
  void queue_callback(CallbackPhase phase, CallbackKey key, std::function<void()> callback) {
    callbacks_.push_callback(phase, key, std::move(callback));
  }

  /// Each Commands object adds one for its lifetime. The oldest runs the hooks; with none they do nothing.
  std::list<std::pair<const void*, std::function<void(const HookCall&)>>> hook_runners;
  /// Receives errors from callbacks and hooks, and the output of `say`.
  std::function<void(LogLevel, std::string_view)> log = [](LogLevel, std::string_view) {};

  /// Returns a hash of all saved state. It is kept incrementally from the first call, or from start_saving.
  Hash digest() const;
  /// For storage, and for systems that set blocks without notifying other systems. All other code must use
  /// Editor.
  World& get_mutable_world() { return world_; }
  /// Writes all state except blocks.
  void write_all(RowWriter& writer) const;
  /// Loads all state except blocks. Call once, after apply_definitions and after the blocks are loaded.
  /// Throws CorruptSave.
  void read(RowReader& reader);
  /// Starts to keep changes for take_changed_rows. Call it once, after `read` if there is a save.
  void start_saving();
  /// The operations that bring the save up to date, except for blocks. Call it between changes.
  RowBatch take_changed_rows();

private:
  /// Scope guard that counts a change toward the current chain, or starts a new chain.
  class ChainScope {
  public:
    explicit ChainScope(Simulation& simulation) : depth_(simulation.depth_) {
      if (depth_ > 0) {
        status = simulation.budget_.charge_command();
      } else {
        ++simulation.chain_id_;
        simulation.budget_.reset();
      }
      ++depth_;
    }
    ChainScope(const ChainScope&) = delete;
    ChainScope& operator=(const ChainScope&) = delete;
    ~ChainScope() { --depth_; }

    ChainBudget::Status status = ChainBudget::Status::available;

  private:
    int& depth_;
  };

  /// Rolls back when it is destroyed, unless it has been committed.
  class Transaction {
  public:
    Transaction(Simulation& simulation, OnFailure on_failure)
        : simulation_(simulation), is_open_(on_failure == OnFailure::roll_back) {
      if (is_open_) simulation.changes_.begin_transaction();
    }
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction() { roll_back(); }

    bool is_outermost() const { return is_open_ && simulation_.changes_.get_transaction_depth() == 1; }
    void commit() {
      if (std::exchange(is_open_, false)) simulation_.changes_.end_transaction();
    }
    void roll_back() noexcept {
      if (is_open_) simulation_.roll_back();
      commit();
    }

  private:
    Simulation& simulation_;
    bool is_open_;
  };

  static const std::type_info& get_dynamic_type(const System& system) { return typeid(system); }
  std::shared_ptr<Event> queue_event(EventKind kind, const Box& bounds, std::string_view actor,
                                     EventData&& data);
  void queue_hook(HookCall call);
  Failure make_chain_too_long_failure(ChainBudget::Status status);
  static Failure refuse_reentrant_call();
  void handle_callback_exception(CallbackPhase phase) const;

  template <class Update>
  void update_systems(Update&& update) noexcept;
  void finish_change(Transaction& transaction, bool has_succeeded);
  void propagate_changes();
  void finish_chain();
  void roll_back() noexcept;
  void restore_blocks();

  /// Reading the digest flushes it.
  mutable ChangeSet changes_;
  /// What `read` found in the save.
  TableHashes stored_hashes_;
  World world_{changes_};
  std::shared_ptr<const Definitions> definitions_;
  /// `minecraft:tick`, if the definitions have that function tag.
  std::optional<Id> tick_tag_;
  Counter current_tick_{changes_, "tick", 0};
  /// The `block.changed` event of the edit whose effects are still being propagated.
  std::shared_ptr<Event> pending_edit_event_;
  int depth_ = 0;
  bool is_updating_ = false;
  std::string actor_;
  /// `depth_` in the innermost run_transaction, or 0.
  int request_depth_ = 0;
  std::string_view default_actor_;
  ChainBudget budget_;
  MemoryBudget memory_budget_;
  CallbackQueue callbacks_{changes_, budget_,
                           [this](CallbackPhase phase) { handle_callback_exception(phase); }};
  uint64_t chain_id_ = 0;
  std::vector<std::unique_ptr<System>> systems_;
  std::vector<System*> active_systems_;
  /// One of `systems_`.
  History* history_ = nullptr;
};

}  // namespace millwright
