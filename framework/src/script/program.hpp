#pragma once

#include "command/command.hpp"
#include "millwright/events.hpp"
#include "power/node.hpp"
#include "script/interpreter.hpp"
#include "script/stored_tables.hpp"
#include "script/timers.hpp"
#include "simulation/sources.hpp"

namespace millwright::script {

/// The one row of `script_state`.
struct ScriptState {
  /// Of `math.random`.
  uint64_t random_state = 0;
  /// Whether scripts have accessed the storage while loading, in this world.
  bool is_initialised = false;

  friend bool operator==(const ScriptState&, const ScriptState&) = default;
};

/// The world state that scripts can access.
struct ScriptContext {
  Commands& commands;
  StoredTables storage;
  Timers timers;
  SavedValue<ScriptState> state;
};

/// A function that a script registered while loading, and its trigger.
struct Handler {
  enum class Trigger : uint8_t { event, interval, timer, command, acceptor, producer };

  Trigger trigger;
  /// The event prefix, the interval in ticks, the timer or command name, or the block id, depending on
  /// `trigger`.
  std::string name;
  EventKinds events;
  int64_t period = 0;
  /// `command.run` is unset.
  Command command;
  ScriptLocation location;
  /// A reference in the Lua registry.
  int function_reference = LUA_NOREF;

  /// Returns whether no other handler may have the same trigger and name.
  bool is_unique() const { return trigger != Trigger::event && trigger != Trigger::interval; }
  /// Returns the node type if this is a power callback.
  std::optional<NodeType> get_node_type() const {
    if (trigger == Trigger::acceptor) return NodeType::acceptor;
    return trigger == Trigger::producer ? std::optional(NodeType::producer) : std::nullopt;
  }
};
constexpr auto get_enum_names(Handler::Trigger) {
  return make_names("handler", "interval", "timer", "command", "acceptor", "producer");
}

enum class ScriptPhase : uint8_t {
  loading,
  /// Loading again without a reload, as after a restart. Writes to storage repeat those of the original load,
  /// so they are ignored.
  reopening,
  handling,
  /// In a power callback, where the world must not change.
  power_callback
};

/// One execution of all the scripts, and the handlers that they registered.
class Program : public Interpreter {
public:
  /// The maximum memory that scripts may retain between calls.
  static constexpr size_t max_retained_bytes = max_live_bytes / 2;

  /// Runs the scripts in id order; they modify `sources`. They access `storage`, or an empty storage if it is
  /// null.
  Program(Sources& sources, Diagnostics& diagnostics, StoredTables* storage = nullptr,
          ScriptPhase phase = ScriptPhase::loading);

  static Program& from_state(lua_State* lua) { return static_cast<Program&>(Interpreter::from_state(lua)); }

  /// Must be called before any handler. `context` must outlive the program.
  void attach_context(ScriptContext& context);
  /// Runs `callback` with the function of `handler` on the stack.
  std::optional<ScriptError> call_handler(const Handler& handler, ExecutionBudget& budget,
                                          const std::function<void(lua_State*)>& callback);
  /// Returns whether more than max_retained_bytes is retained. Garbage is collected, and the limit checked,
  /// only above twice that.
  bool exceeds_memory_limit();

  const std::vector<Handler>& get_handlers() const { return handlers_; }
  /// Returns the index of a unique handler.
  std::optional<size_t> find_handler(Handler::Trigger trigger, const std::string& name) const;
  /// Returns whether loading accessed the storage, and so may depend on its contents.
  bool has_used_storage() const { return used_storage_; }
  /// The output of `print` during loading.
  std::vector<std::string> printed_lines;

  // For the functions that scripts call. In the wrong phase, each raises an error that contains
  // `function_name`.

  Sources& require_sources(lua_State* lua, std::string_view function_name) const;
  ScriptContext& require_context(lua_State* lua, std::string_view function_name) const;
  /// Precondition: the handler's function is on top of the stack.
  void add_handler(lua_State* lua, std::string_view function_name, Handler handler);
  bool is_loading() const { return context_ == nullptr; }
  StoredTables& get_storage() const { return *storage_; }
  void record_storage_access() { used_storage_ |= is_loading(); }
  /// Loading always starts from the same state, so that every load produces the same definitions.
  uint64_t get_random_state() const {
    return is_loading() ? loading_random_state_ : context_->state.get().random_state;
  }
  void set_random_state(uint64_t state);

  /// The state of the running call.
  struct CallState {
    ScriptPhase phase;
    int64_t added_storage_bytes = 0;
  } call_state;

private:
  void run_setup(const std::function<void(lua_State*)>& callback);
  size_t get_retained_bytes() const {
    return get_allocated_bytes() + static_cast<size_t>(storage_->get_unsaved_bytes());
  }

  Sources* sources_;
  ScriptContext* context_ = nullptr;
  ChangeSet untracked_changes_;
  StoredTables empty_storage_{untracked_changes_};
  StoredTables* storage_;
  int storage_proxy_ = LUA_NOREF;
  bool used_storage_ = false;
  uint64_t loading_random_state_ = 0;
  std::vector<Handler> handlers_;
  std::map<std::pair<Handler::Trigger, std::string>, size_t> unique_handler_indexes_;
};

// Each adds functions to the table `millwright`, which is on top of the stack, and is defined in the file of
// the same name.
void add_definition_functions(lua_State* lua);
void add_handler_functions(lua_State* lua);
void add_world_functions(lua_State* lua);

}  // namespace millwright::script
