#include "simulation/simulation.hpp"

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "simulation/definitions.hpp"
#include "simulation/history/history.hpp"
#include "simulation/systems.hpp"

namespace millwright {
namespace {

/// For a world whose state in memory can no longer be trusted. Exiting at once keeps it out of the save. The
/// message goes to stderr directly, because a log may need memory or another thread.
[[noreturn]] void exit_without_commit(const char* reason, std::string_view detail) {
  std::fprintf(stderr,
               "millwright: %s (%.*s). Exiting without a commit; the save has every acknowledged change\n",
               reason, static_cast<int>(detail.size()), detail.data());
  std::_Exit(EXIT_FAILURE);
}

/// Returns the name of the block in `bounds`, or an empty string if `bounds` has several blocks.
std::string get_single_block_name(const World& world, const Box& bounds) {
  return bounds.min == bounds.max ? world.get_block_state(bounds.min).name : std::string();
}

std::optional<Id> find_function_tag(const Definitions& definitions, const char* name) {
  const Id id(name);
  return definitions.sources[SourceKind::function_tag].contains(id) ? std::optional(id) : std::nullopt;
}

}  // namespace

Simulation::Simulation() {
  add_systems(*this);
  history_ = &get_system<History>();
  Diagnostics diagnostics;
  apply_definitions(compile({}, diagnostics));
}

// A system may reference earlier systems, so they are destroyed in reverse order.
Simulation::~Simulation() {
  while (!systems_.empty()) systems_.pop_back();
}

void Simulation::add_system(std::unique_ptr<System> system) {
  System* added = systems_.emplace_back(std::move(system)).get();
  if (dynamic_cast<PassiveSystem*>(added) == nullptr) active_systems_.push_back(added);
}

/// Systems cannot undo half of an update.
template <class Update>
void Simulation::update_systems(Update&& update) noexcept {
  try {
    const ScopedValue updating(is_updating_, true);
    update();
    changes_.end_modification();
  } catch (const std::exception& error) {
    exit_without_commit("an exception interrupted an update of the world", error.what());
  }
}

// The phases of a change, after its action has run.
void Simulation::finish_change(Transaction& transaction, bool has_succeeded) {
  update_systems([&] { propagate_changes(); });
  if (!has_succeeded) transaction.roll_back();
  if (!callbacks_.empty() && !is_in_request()) callbacks_.drain(CallbackPhase::before_commit);
  if (history_->is_recording() && transaction.is_outermost()) history_->handle_commit();
  transaction.commit();
  finish_chain();
}

void Simulation::propagate_pending_changes() {
  update_systems([&] { propagate_changes(); });
}

// The phases of a tick. The order of the systems is in systems.cpp.
void Simulation::tick(const TickCallbacks& callbacks) {
  require_not_updating();
  assert(!is_in_request());
  // Each tick starts its own chain, even when a function runs `tick step`.
  const ChainScope scope(*this);
  const History::Suspension suspension(*history_);
  std::optional<ScopedValue<ChainBudget>> nested_budget;
  if (depth_ > 1) nested_budget.emplace(budget_, ChainBudget());
  ++chain_id_;
  const auto& after_phase = callbacks.after_phase;
  update_systems([&] {
    current_tick_.increment();
    for (System* system : active_systems_) {
      if (system->tick()) {
        if (callbacks.between_updates) callbacks.between_updates();
        propagate_changes();
      }
      if (callbacks.between_updates) callbacks.between_updates();
      if (after_phase && !system->get_name().empty()) after_phase(system->get_name());
    }
  });
  changes_.make_changes_permanent();
  if (tick_tag_) queue_hook({.function = *tick_tag_, .is_tag = true});
  finish_chain();
  if (after_phase) after_phase("hooks");
}

RevalidationResult Simulation::apply_definitions(std::shared_ptr<const Definitions> definitions,
                                                 Object loader_report) {
  const ChainScope scope(*this);
  const History::Suspension suspension(*history_);
  const auto previous_definitions = std::exchange(definitions_, std::move(definitions));
  tick_tag_ = find_function_tag(*definitions_, "minecraft:tick");
  RevalidationResult result;
  update_systems([&] {
    memory_budget_.reset_state_caches();
    world_.get_states().set_types(definitions_->blocks);
    for (const auto& system : systems_) system->apply_definitions(*definitions_, result);
    propagate_changes();
    raise_event(EventKind::reloaded, world_bounds, [&] {
      return ReloadEvent{std::move(loader_report), result};
    });
  });
  changes_.make_changes_permanent();
  finish_chain();
  return result;
}

// A later system can affect an earlier one, as a job does a sensor, so this repeats until none has changes.
void Simulation::propagate_changes() {
  for (bool has_changes = true; std::exchange(has_changes, false);) {
    for (System* system : active_systems_) has_changes |= system->propagate_changes();
  }
  pending_edit_event_ = nullptr;
  actor_.clear();
}

/// Runs the remaining callbacks, and after an outermost change frees what nothing refers to any more.
void Simulation::finish_chain() {
  if (!callbacks_.empty() && !is_in_request()) {
    callbacks_.drain(changes_.is_in_transaction() ? CallbackPhase::before_commit
                                                  : CallbackPhase::after_commit);
  }
  if (depth_ > 1) return;
  update_systems([&] {
    changes_.compact();
    if (!world_.should_collect_states()) return;
    world_.collect_states();
    memory_budget_.reset_state_caches();
    for (const auto& system : systems_) system->reset_state_caches();
  });
}

void Simulation::roll_back() noexcept {
  if (changes_.is_modifying())
    exit_without_commit("an exception interrupted an update of the world", "it cannot be rolled back");
  if (changes_.has_changes_to_roll_back()) {
    update_systems([&] {
      restore_blocks();
      for (const auto& system : systems_) system->roll_back();
      changes_.restore_simple_values();
      propagate_changes();
      const std::string_view table = changes_.find_unrestored_table();
      if (!table.empty()) exit_without_commit("a rollback did not restore a table", table);
    });
  }
  callbacks_.discard_since(changes_.get_rollback_epoch());
  history_->handle_rollback();
  pending_edit_event_ = nullptr;
  actor_.clear();
}

void Simulation::restore_blocks() {
  world_.get_change_log().for_each_old_section([&](Pos key, const BlockChangeLog::OldSection& old_section) {
    Edit edit{CellSet(Section::get_bounds(key))};
    const auto add_run = [&](const ChangedRun& run) {
      edit.add_run(run, world_.get_states());
      return true;
    };
    if (const auto* blocks = std::get_if<std::vector<PlacedBlock>>(&old_section)) {
      for (const auto& [pos, state] : *blocks) world_.set(pos, state, add_run);
    } else {
      const Section::Cells& cells = *std::get<std::unique_ptr<Section::Cells>>(old_section);
      world_.transform_blocks(
          Section::get_bounds(key), [&](Pos pos, StateId) { return cells[to_cell_index(pos)]; }, add_run);
    }
    if (edit.placed_states.empty()) return;
    sort_unique(edit.placed_states);
    edit.cells = edit.cells.copy_with_minimal_bounds();
    for (const auto& system : systems_) system->revert_edit(edit);
  });
}

RevalidationResult Simulation::preview_definitions(const Definitions& definitions) const {
  RevalidationResult result;
  for (const auto& system : systems_) system->preview_definitions(definitions, result);
  return result;
}

SubscriptionId Simulation::add_listener(EventKinds kinds, EventListener listener, CallbackPhase phase) {
  const SubscriptionId id = callbacks_.add_listener(phase, kinds, std::move(listener));
  for (const auto& system : systems_) system->handle_new_listener();
  return id;
}

std::shared_ptr<Event> Simulation::queue_event(EventKind kind, const Box& bounds, std::string_view actor,
                                               EventData&& data) {
  auto event = std::make_shared<Event>();
  event->kind = kind;
  event->tick = get_current_tick();
  event->bounds = bounds;
  event->actor = actor;
  event->data = std::move(data);
  callbacks_.push_event(event);
  return event;
}

void Simulation::raise_block_changed(const Box& bounds, uint64_t count, std::string_view actor) {
  if (!has_listener(EventKind::block_changed)) return;
  pending_edit_event_ = queue_event(EventKind::block_changed, bounds, actor,
                                    BlockEvent{count, get_single_block_name(world_, bounds)});
}

void Simulation::raise_block_state_changed(const Box& bounds, uint64_t count) {
  if (pending_edit_event_ == nullptr) return raise_block_changed(bounds, count, {});
  Event& event = *pending_edit_event_;
  event.bounds = event.bounds.unite(bounds);
  std::get<BlockEvent>(event.data).block = get_single_block_name(world_, event.bounds);
}

void Simulation::raise_link_event(const LinkEvent& link, bool is_added) {
  raise_event(
      is_added ? EventKind::link_added : EventKind::link_removed, Box::from_corners(link.from, link.to),
      [&] { return link; }, get_actor());
}

void Simulation::raise_setting_event(SettingType type, Pos pos) {
  raise_event(
      EventKind::setting_changed, Box::from_pos(pos),
      [&] {
        return SettingEvent{type, pos};
      },
      get_actor());
}

void Simulation::raise_hook(SourceKind kind, const Id& definition, std::string_view hook, Pos origin,
                            const std::function<Object()>& make_arguments) {
  if (are_hooks_suppressed) return;
  const Hooks* hooks = find_or_null(definitions_->hooks[kind], definition);
  const Id* function = hooks != nullptr ? find_or_null(*hooks, hook) : nullptr;
  if (function != nullptr) queue_hook({*function, origin, make_arguments ? make_arguments() : Object()});
}

void Simulation::run_load_functions() {
  const auto tag = find_function_tag(*definitions_, "minecraft:load");
  if (!tag) return;
  const Result<> status = apply_change([&]() -> Result<> {
    queue_hook({.function = *tag, .is_tag = true});
    return {};
  });
  if (!status) log(LogLevel::error, status.error().message());
}

void Simulation::queue_hook(HookCall call) {
  if (hook_runners.empty()) return;
  const CallbackKey key{hash_value(call.function), call.origin};
  queue_callback(CallbackPhase::before_commit, key, [this, call = std::move(call)] {
    if (!hook_runners.empty()) hook_runners.front().second(call);
  });
}

void Simulation::handle_callback_exception(CallbackPhase phase) const {
  try {
    throw;
  } catch (const std::exception& error) {
    // Skipping a hook for lack of memory would commit part of a command.
    const bool is_out_of_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    if (is_out_of_memory && phase == CallbackPhase::before_commit && changes_.is_in_transaction()) throw;
    log(LogLevel::error, "A callback failed and was skipped: " + escape_control_characters(error.what()));
  } catch (...) {
    log(LogLevel::error, "A callback failed and was skipped");
  }
}

Failure Simulation::make_chain_too_long_failure(ChainBudget::Status status) {
  Failure failure = budget_.is_work_exhausted()
                        ? ChainBudget::make_work_failure()
                        : fail<"chain_too_long",
                               "Stopped after {0} commands in one chain of functions, hooks and callbacks">(
                              ChainBudget::max_commands);
  if (status == ChainBudget::Status::just_exhausted) log(LogLevel::error, failure.value().message());
  return failure;
}

Failure Simulation::refuse_reentrant_call() {
  return fail<"reentrant_call",
              "The world cannot be changed from a callback that runs inside a tick, such as on_offer">();
}

Result<> Simulation::check_outside_request(std::string_view operation) const {
  if (!is_in_request()) return {};
  return fail<"not_transactional", "'{0}' cannot be rolled back, so it cannot run in a transaction">(
      operation);
}

void Simulation::require_not_updating() const {
  if (is_updating_) throw std::logic_error(refuse_reentrant_call().value().message());
}

Hash Simulation::digest() const {
  return world_.get_hash().combine(changes_.get_hash([this](RowWriter& writer) { write_all(writer); }));
}

void Simulation::write_all(RowWriter& writer) const {
  current_tick_.write_all(writer);
  for (const auto& system : systems_) system->write_all(writer);
}

void Simulation::read(RowReader& reader) {
  assert(!changes_.is_tracking());
  HashingRowReader hashing_reader(reader, stored_hashes_);
  current_tick_.read(hashing_reader);
  for (const auto& system : systems_) system->read(hashing_reader);
  update_systems([&] { propagate_changes(); });
  // These callbacks only reflect restored state.
  callbacks_.discard_since(0);
}

void Simulation::start_saving() {
  changes_.start_saving([this](RowWriter& writer) { write_all(writer); }, stored_hashes_);
}

RowBatch Simulation::take_changed_rows() {
  RowBatch rows = changes_.take_rows();
  history_->write_changes(rows);
  return rows;
}

}  // namespace millwright
