#pragma once

#include <map>
#include <memory>
#include <string>

#include "signal/signals.hpp"

#include "support/memory_rows.hpp"

namespace millwright {

/// The signal section of each block, by its path in the `minecraft` namespace.
using SignalSections = std::map<std::string, std::string>;

/// A world with only the signal system, edited in the same way as by the simulation.
class SignalFixture {
public:
  explicit SignalFixture(const SignalSections& sections) {
    define_blocks(sections);
    signals = std::make_unique<Signals>(world, save.get_changes(), types);
    save.open(*signals, now);
  }

  void reload(const SignalSections& sections) {
    define_blocks(sections);
    signals->set_types(types);
  }

  /// Sets each block of `box` to `get_state(pos)`, as one edit.
  template <class StateFunction>
  void apply_edit(const Box& box, StateFunction&& get_state) {
    Edit edit{CellSet(box)};
    box.for_each([&](Pos pos) {
      const StateId after = get_state(pos);
      const StateId before = world.set(pos, after);
      if (before == after) return;
      edit.cells.insert(pos);
      if (world.get_states()[before].type != nullptr || world.get_states()[after].type != nullptr) {
        edit.defined_changes.push_back({pos, before, after});
      }
    });
    signals->apply(edit);
  }
  StateId parse_state(std::string_view block) { return world.get_states().parse(block).value(); }
  void fill(const Box& box, std::string_view block) {
    apply_edit(box, [placed = parse_state(block)](Pos) { return placed; });
  }
  void place(Pos pos, std::string_view block) { fill(Box::from_pos(pos), block); }

  void tick(int count = 1) {
    for (; count > 0; --count, ++now) signals->tick();
  }
  bool is_on(Pos pos) const { return signals->is_on(pos); }

  void restart() {
    save.close();
    signals = std::make_unique<Signals>(world, save.get_changes(), types);
    save.open(*signals, now);
  }

  ChangeSet block_changes;
  World world{block_changes};
  SystemSave save;
  std::shared_ptr<SignalTypes> types;
  std::unique_ptr<Signals> signals;
  int64_t now = 0;

private:
  void define_blocks(const SignalSections& sections) {
    types = std::make_shared<SignalTypes>();
    const auto blocks = std::make_shared<BlockTypes>();
    for (const auto& [name, json] : sections) {
      Diagnostics diagnostics;
      const Document document = read_json(name, json, diagnostics).value();
      const Id id("minecraft:" + name);
      types->emplace(id, read_signal_type(Field(document, diagnostics)).value());
      if (diagnostics.get_error_count() > 0)
        throw std::invalid_argument(to_text(diagnostics.get_sorted().front()));
      blocks->add(id, {});
    }
    world.get_states().set_types(blocks);
  }
};

}  // namespace millwright
