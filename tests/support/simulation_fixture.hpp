#pragma once

#include <gtest/gtest.h>

#include "command/commands.hpp"
#include "command/event_json.hpp"
#include "command/reload_replies.hpp"
#include "command/render.hpp"
#include "command/tick_commands.hpp"
#include "core/json.hpp"
#include "simulation/definitions.hpp"
#include "simulation/simulation.hpp"

#include "support/memory_rows.hpp"
#include "support/value_path.hpp"

namespace millwright {

/// A simulation that a test drives with commands and inline definitions.
class SimulationFixture {
public:
  /// Callbacks through which a higher layer extends each simulation and each load.
  struct Extension {
    std::function<void(Commands&)> attach;
    std::function<void(Sources&, Diagnostics&)> load;
  };

  SimulationFixture() : SimulationFixture(Extension()) {}
  explicit SimulationFixture(Extension extension) : extension_(std::move(extension)) {
    create_runtime();
    get_simulation().start_saving();
  }
  SimulationFixture(const SimulationFixture&) = delete;
  SimulationFixture& operator=(const SimulationFixture&) = delete;

  /// Sets the source of a definition for the next reload. An empty `text` removes the definition.
  SimulationFixture& define(SourceKind kind, const std::string& id, const std::string& text) {
    files_[{kind, id}] = text;
    return *this;
  }
  /// Compiles the current definitions and returns all diagnostics, formatted as by `millwright check`.
  std::string check_definitions() const {
    Diagnostics diagnostics;
    compile_definitions(diagnostics);
    std::string text;
    for (const Diagnostic& diagnostic : diagnostics.get_sorted()) text += to_text(diagnostic) + '\n';
    return text;
  }
  Value reload() {
    Diagnostics diagnostics;
    const auto definitions = compile_definitions(diagnostics);
    if (definitions == nullptr) throw std::runtime_error(check_definitions());
    return describe_revalidation(get_simulation().apply_definitions(definitions));
  }

  /// Runs `line` and returns its data. Throws if the command fails.
  Value run(const std::string& line) {
    const auto result = try_run(line);
    if (!result) throw std::runtime_error(line + ": " + result.error().message());
    return *result;
  }
  std::string query_field(const std::string& line, std::string_view path) {
    return get_field(run(line), path);
  }
  Result<Value> try_run(const std::string& line) { return runtime_->commands.run(caller, line).result; }
  /// Runs `line` and returns its error code, or `ok`.
  std::string run_for_code(const std::string& line) {
    const auto result = try_run(line);
    return result ? "ok" : std::string(result.error().code());
  }
  /// Runs `line` and returns the rendered reply, as a client would receive it.
  std::string run_for_reply(const std::string& line) {
    std::string text;
    const Reply command_reply = runtime_->commands.run(caller, line);
    render_reply(command_reply, caller, *get_simulation().get_definitions(), text);
    return text;
  }

  /// Saves pending changes. Returns the number of rows that were put or erased, apart from history.
  size_t commit() {
    RowBatch batch = get_simulation().take_changed_rows();
    batch.append_deferred_rows();
    rows_.apply_batch(batch);
    size_t row_count = 0;
    for (size_t index = 0; index < batch.size(); ++index)
      row_count += batch[index].table->name != "history" ? 1 : 0;
    return row_count;
  }

  /// Saves pending changes, then replaces the simulation with a new one loaded from the saved state.
  void restart() {
    commit();
    const std::unique_ptr<Runtime> previous = std::move(runtime_);
    create_runtime();
    get_simulation().apply_definitions(previous->simulation.get_definitions());
    const World& world = previous->simulation.get_world();
    world.for_each_matching_block(
        world_bounds, [](StateId) { return true; },
        [&](Pos pos, StateId state) {
          get_simulation().get_mutable_world().set(
              pos, *get_simulation().get_block_states().restore(world.get_states()[state].saved_name));
        });
    get_simulation().read(rows_);
    get_simulation().start_saving();
    EXPECT_EQ(get_simulation().digest(), previous->simulation.digest()) << "after a restart";
  }

  /// Appends the events whose name starts with `prefix` to `events`, until the next restart.
  void record_events(std::string_view prefix) {
    get_simulation().add_listener(*find_events_by_prefix(prefix),
                                  [this](const Event& event) { events.emplace_back(describe_event(event)); });
  }

  Simulation& get_simulation() { return runtime_->simulation; }
  Commands& get_commands() { return runtime_->commands; }

  Caller caller{4};
  std::vector<Value> events;
  std::vector<std::string> log;

private:
  struct Runtime {
    Simulation simulation;
    TickControl tick_control{.frozen = true, .run_tick = [this] { simulation.tick(); }};
    Commands commands{simulation};
  };

  void create_runtime() {
    runtime_ = std::make_unique<Runtime>();
    add_tick_commands(runtime_->commands, runtime_->tick_control);
    if (extension_.attach) extension_.attach(runtime_->commands);
    get_simulation().log = [this](LogLevel, std::string_view line) { log.emplace_back(line); };
  }

  std::shared_ptr<const Definitions> compile_definitions(Diagnostics& diagnostics) const {
    Sources sources;
    for (const auto& [key, text] : files_) {
      if (text.empty()) continue;
      const auto& [kind, id] = key;
      auto document = kind == SourceKind::structure ? Document{id, text}
                      : kind == SourceKind::function || kind == SourceKind::script
                          ? read_text(id, text, diagnostics)
                          : read_json(id, text, diagnostics);
      if (document) {
        sources.add(kind, Id(id), std::move(*document));
      } else {
        sources.add_unreadable(kind, Id(id));
      }
    }
    if (extension_.load) extension_.load(sources, diagnostics);
    return compile(std::move(sources), diagnostics);
  }

  Extension extension_;
  std::map<std::pair<SourceKind, std::string>, std::string> files_;
  MemoryRows rows_;
  std::unique_ptr<Runtime> runtime_;
};

}  // namespace millwright
