#include "simulation/history/undo.hpp"

#include "simulation/editor.hpp"
#include "simulation/history/block_changes.hpp"
#include "simulation/history/contents_undo.hpp"
#include "simulation/history/history.hpp"
#include "simulation/history/settings_undo.hpp"
#include "simulation/history/structure_undo.hpp"
#include "simulation/multiblock_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright::history {
namespace {

constexpr size_t max_undone_entries = size_t{1} << 20U;

struct UndoSelection {
  /// From the newest.
  std::vector<EntryId> ids;
  BoundsBuilder bounds;
};

UndoSelection select_entries(const History& history, const UndoOptions& options) {
  EntryFilter filter = options.filter.value_or(EntryFilter());
  // Otherwise repeating an undo would reverse it.
  filter.is_in_force = filter.min_id != filter.max_id;
  UndoSelection selection;
  history.for_each_entry(filter, [&](EntryId id, const Entry& entry, bool is_undone) {
    if (is_undone) return true;
    selection.ids.push_back(id);
    selection.bounds.add_box(entry.bounds);
    return options.filter && selection.ids.size() <= max_undone_entries;
  });
  return selection;
}

/// Returns the blocks to place. A block's properties may have changed since, as a structure or a tick changes
/// them.
std::vector<PlacedBlock> plan_blocks(UndoContext& context, LaterChanges& later_changes) {
  const World& world = context.simulation.get_world();
  BlockStates& states = context.simulation.get_block_states();
  std::vector<PlacedBlock> blocks;
  for_each_block_run(context.entry, [&](const BlockRun& run) {
    const Result<StateId> before = states.restore(run.before);
    const Result<StateId> after = states.restore(run.after);
    if (!before || !after) throw_corrupt_entry();
    const Id& placed_id = states[*after].block.id;
    const bool is_replacement = states[*before].block.id != placed_id;
    run.for_each_pos([&](Pos pos) {
      const StateId current = world.get(pos);
      if (later_changes.conflicts_with_block(pos) ||
          (current != *after && states[current].block.id != placed_id)) {
        later_changes.add_block(pos);
        return context.add_conflict(pos);
      }
      blocks.push_back({pos, *before});
      context.result.restored_blocks.insert(pos);
      if (is_replacement && !context.records.empty()) context.replaced_blocks.insert(pos);
    });
  });
  return blocks;
}

/// Uses as few edits as the limit on their volume allows, so that no structure forms from part of the blocks.
Result<> place_old_blocks(UndoContext& context, std::span<const PlacedBlock> blocks) {
  while (!blocks.empty()) {
    Box frame = Box::from_pos(blocks.front().pos);
    const auto end = std::ranges::find_if(blocks, [&](const PlacedBlock& block) {
      frame = frame.unite(Box::from_pos(block.pos));
      const Pos size = frame.size();
      return int64_t{size.x} * size.z > int64_t{Editor::max_volume} ||
             frame.get_volume() > Editor::max_volume;
    });
    const auto edit = Editor(context.simulation).place_blocks({blocks.begin(), end});
    if (!edit) return fail(edit);
    context.result.dropped.add(edit->dropped);
    context.has_restored = true;
    blocks = {end, blocks.end()};
  }
  return {};
}

/// Contents and jobs are in place before any machine is updated, so that none starts a second job.
Result<> undo_entry(UndoContext& context, LaterChanges& later_changes) {
  const std::vector<PlacedBlock> blocks = plan_blocks(context, later_changes);
  const bool has_block_conflicts = context.has_conflicts;
  ContentsUndo contents(context);
  contents.remove_gains();
  context.simulation.get_system<MultiblockSystem>().multiblocks.begin_undo();
  Result<> status = place_old_blocks(context, blocks);
  restore_structures(context, blocks, has_block_conflicts);
  if (!status) return status;
  contents.restore_losses();
  restore_settings(context);
  context.simulation.propagate_pending_changes();
  return {};
}

/// Returns the id of the newest entry that stays in force, if it is later than one of `selection`, or else 0.
EntryId find_newest_unselected_id(const EntryLog& log, const UndoSelection& selection) {
  EntryId found_id = 0;
  log.for_each_entry({.min_id = selection.ids.back(), .is_in_force = true},
                     [&](EntryId id, const Entry&, bool) {
                       if (!std::ranges::binary_search(selection.ids, id, std::greater())) found_id = id;
                       return found_id == 0;
                     });
  return found_id;
}

/// Walks back through the entries that overlap the selection. Those that stay in force protect their
/// positions.
Result<UndoResult> undo_selection(Simulation& simulation, const UndoOptions& options,
                                  const UndoSelection& selection) {
  // What the hooks did is part of each entry, and running them again could create resources.
  const ScopedValue suppressed(simulation.are_hooks_suppressed, true);
  const std::string actor(simulation.get_actor());
  UndoResult result;
  Result<> status;
  LaterChanges later_changes;
  const EntryLog& log = simulation.get_history().get_log();
  const EntryId newest_unselected_id = find_newest_unselected_id(log, selection);
  EntryFilter later_filter{.region = *selection.bounds.get_bounds(), .is_in_force = true};
  bool has_left_changes = false;
  for (auto id = selection.ids.begin(); status && id != selection.ids.end(); ++id) {
    later_filter.min_id = *id + 1;
    log.for_each_entry(later_filter, [&](EntryId, const Entry& later_entry, bool) {
      later_changes.add_entry(later_entry);
      return true;
    });
    later_filter.max_id = *id - 1;
    const Entry entry = log.get_entry(*id);
    const bool is_newest = *id > newest_unselected_id && !has_left_changes;
    UndoContext context{simulation, options, entry, later_changes, result, is_newest};
    simulation.set_actor(actor);
    status = undo_entry(context, later_changes);
    has_left_changes |= context.has_conflicts;
    // An entry of which nothing could be restored can be tried again, once the later changes are undone.
    if (context.has_restored || !context.has_conflicts || !options.filter) result.undone_ids.push_back(*id);
  }
  if (!status) return fail(status);
  return result;
}

}  // namespace

Result<UndoResult> undo_entries(Simulation& simulation, const UndoOptions& options) {
  History& history = simulation.get_history();
  if (!history.is_recording()) {
    return fail<"history_unavailable",
                "Nothing can be undone while history is off, or inside a tick or a reload">();
  }
  const UndoSelection selection = select_entries(history, options);
  if (selection.ids.empty()) return UndoResult();
  if (selection.ids.size() > max_undone_entries) {
    return fail<"too_large.undo",
                "One undo may select at most {0} entries; narrow it with since= or a region">(
        max_undone_entries);
  }
  if (!options.is_dry_run) {
    Result<UndoResult> result = undo_selection(simulation, options, selection);
    if (result) history.note_undo(result->undone_ids, *selection.bounds.get_bounds());
    return result;
  }
  std::optional<Result<UndoResult>> preview;
  const Result<> rolled_back = simulation.apply_change([&]() -> Result<> {
    preview = undo_selection(simulation, options, selection);
    return fail<"dry_run", "A dry run is rolled back">();
  });
  if (!preview) return fail(rolled_back);
  return std::move(*preview);
}

}  // namespace millwright::history
