#pragma once

#include <set>

#include "multiblock/multiblocks.hpp"

#include "support/memory_rows.hpp"

namespace millwright {

/// The fields of an instance that are compared with the reference model.
struct InstanceSnapshot {
  InstanceId id;
  std::string definition;
  std::set<Pos> cells;
  Pos core;
  Stats stats;

  friend bool operator==(const InstanceSnapshot&, const InstanceSnapshot&) = default;
  friend std::ostream& operator<<(std::ostream& out, const InstanceSnapshot& snapshot) {
    out << '#' << snapshot.id << ' ' << snapshot.definition << " core " << to_text(snapshot.core) << ':';
    for (const Pos pos : snapshot.cells) out << " (" << to_text(pos) << ')';
    for (const auto& [name, value] : snapshot.stats) out << ' ' << name << '=' << to_text(value);
    return out;
  }
};

/// A world with only the multiblock system.
class MultiblockFixture {
public:
  explicit MultiblockFixture(size_t watch_capacity = WatchIndex::default_capacity)
      : multiblocks(std::make_unique<Multiblocks>(world, save.get_changes(), watch_capacity)),
        watch_capacity_(watch_capacity) {
    save.open(*multiblocks);
  }

  /// The definitions are named t:0, t:1 and so on. Returns false if any is invalid.
  bool load_definitions(const std::vector<Value>& roots) {
    const TagRegistry tags;
    IngredientReader ingredients(world.get_states().get_types(), tags);
    Diagnostics diagnostics;
    std::vector<std::shared_ptr<MultiblockDefinition>> definitions;
    for (const Value& root : roots) {
      const Document document{"test", "", root};
      const Id id("t:" + std::to_string(definitions.size()));
      definitions.push_back(read_multiblock(id, Field(document, diagnostics), ingredients, {}));
      definitions.back()->fingerprint = Hash::from_value(root);
    }
    if (diagnostics.get_error_count() > 0) return false;
    catalog_ = std::make_shared<MultiblockCatalog>(std::move(definitions));
    multiblocks->set_catalog(catalog_);
    return true;
  }

  /// Applies `blocks` as one edit. Returns the positions that changed.
  std::set<Pos> apply_edit(const std::map<Pos, std::string>& blocks) {
    Box frame = Box::from_pos(blocks.begin()->first);
    for (const auto& [pos, block] : blocks) frame = frame.unite(Box::from_pos(pos));
    Edit edit{CellSet(frame)};
    std::set<Pos> changed;
    for (const auto& [pos, block] : blocks) {
      const StateId state = *world.get_states().parse(block);
      if (world.set(pos, state) == state) continue;
      changed.insert(pos);
      edit.cells.insert(pos);
      edit.placed_states.push_back(state);
    }
    if (!changed.empty()) multiblocks->apply_edit(edit);
    return changed;
  }

  /// Loads the definitions before the blocks, in the same order as opening a save.
  void restart() {
    save.close();
    std::vector<PlacedBlock> blocks;
    world.for_each_matching_block(
        world_bounds, [](StateId) { return true; },
        [&](Pos pos, StateId state) {
          blocks.push_back({pos, state});
        });
    for (const PlacedBlock& block : blocks) world.set(block.pos, air);
    multiblocks = std::make_unique<Multiblocks>(world, save.get_changes(), watch_capacity_);
    multiblocks->set_catalog(catalog_);
    for (const auto& [pos, state] : blocks) world.set(pos, state);
    save.open(*multiblocks);
  }

  std::vector<InstanceSnapshot> get_instances() const {
    std::vector<InstanceSnapshot> result;
    for (const auto& [id, instance] : multiblocks->get_all()) {
      InstanceSnapshot& snapshot = result.emplace_back(
          InstanceSnapshot{id, instance->definition.get_text(), {}, instance->core, instance->stats});
      instance->cells.for_each([&](Pos pos) { snapshot.cells.insert(pos); });
    }
    return result;
  }

  ChangeSet block_changes;
  World world{block_changes};
  SystemSave save;
  std::unique_ptr<Multiblocks> multiblocks;

private:
  size_t watch_capacity_;
  std::shared_ptr<const MultiblockCatalog> catalog_;
};

}  // namespace millwright
