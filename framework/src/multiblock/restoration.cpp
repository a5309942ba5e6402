// The methods of Multiblocks that undo an entry of the history. Unlike a rollback, an undo may follow other
// changes, so each old instance is matched again.

#include "core/scoped_value.hpp"
#include "multiblock/matches.hpp"
#include "multiblock/multiblocks.hpp"

namespace millwright {
namespace {

/// Adds to `ids` the instances whose frame overlaps `edits`: those that have an edited block if
/// `has_edited_block`, and else the others.
HashSet<InstanceId> list_edited_instances(const InstanceRegistry& registry, std::span<const CellSet> edits,
                                          HashSet<InstanceId> ids, bool has_edited_block) {
  for (const CellSet& cells : edits) {
    registry.for_each_overlapping(cells.get_bounds(), [&](const auto& instance) {
      const auto overlaps_instance = [&](const CellSet& edited) { return instance->cells.overlaps(edited); };
      if (std::ranges::any_of(edits, overlaps_instance) == has_edited_block) ids.insert(instance->id);
    });
  }
  return ids;
}

}  // namespace

/// Returns `instance` with its current definition, or null if its blocks no longer match or another instance
/// has taken them.
std::shared_ptr<Instance> Multiblocks::copy_if_restorable(const Instance& instance) const {
  auto copy = std::make_shared<Instance>(instance);
  if (instance.state != InstanceState::formed) {
    const auto is_successor = [&](const auto& other) {
      return other->state == InstanceState::formed &&
             (instance.state == InstanceState::dormant
                  ? other->cells.overlaps(instance.cells)
                  : other->definition == instance.definition && are_nested(other->cells, instance.cells));
    };
    const auto neighbours = lifecycle_.registry.list_overlapping(instance.bounds);
    return std::ranges::any_of(neighbours, is_successor) ? nullptr : copy;
  }
  const MultiblockDefinition* definition = catalog_->find(instance.definition);
  if (definition == nullptr) return nullptr;
  copy->placement = instance.placement->copy_with_definition(definition);
  copy->resolved_definition = definition->shared_from_this();
  const PlacementValidator validator{world_, lifecycle_.registry, copy.get(), true};
  return match_previous_placement(validator, *copy, *definition) ? copy : nullptr;
}

bool Multiblocks::finish_undo(std::span<const InstanceRecord> records, bool has_block_conflicts,
                              std::string_view actor) {
  const std::vector<CellSet> edits = *std::exchange(deferred_edits_, std::nullopt);
  InstanceRegistry& registry = lifecycle_.registry;
  // A structure that the entry formed may rest on a block that the undo has left.
  const auto is_reversible = [&](const InstanceRecord& record) {
    const std::shared_ptr<Instance> current = registry.find(record.id);
    return (current != nullptr ? std::optional(current->state) : std::nullopt) == record.state_after &&
           (record.before || !has_block_conflicts);
  };
  HashSet<InstanceId> reversible_ids;
  for (const InstanceRecord& record : records) {
    if (is_reversible(record)) reversible_ids.insert(record.id);
  }
  // Other instances release their edited blocks before the old ones return, and gain blocks only afterwards.
  const auto owner_ids = list_edited_instances(registry, edits, reversible_ids, true);
  const auto neighbour_ids = list_edited_instances(registry, edits, reversible_ids, false);
  for (const CellSet& cells : edits) revalidate_edited(cells, &neighbour_ids);

  std::vector<Replacement> replacements;
  replacements.reserve(reversible_ids.size());
  for (const InstanceRecord& record : records) {
    if (reversible_ids.contains(record.id) && is_reversible(record))
      replacements.push_back({&record, registry.detach(record.id)});
  }
  const bool is_exact = replace_instances(replacements) && replacements.size() == records.size();
  for (const CellSet& cells : edits) revalidate_edited(cells, &owner_ids);

  HashMap<std::pair<Pos, Id>, const Instance*> broken_instances;
  for (const InstanceRecord& record : records) {
    if (!record.before || record.before->state != InstanceState::formed) continue;
    // The restored blocks have the property whether or not their structure has formed again.
    const MultiblockDefinition* definition = catalog_->find(record.before->definition);
    if (definition != nullptr && !definition->formed_property.empty())
      lifecycle_.stale_properties.push_back({record.before->cells, definition->formed_property});
    if (!record.state_after && reversible_ids.contains(record.id) && registry.find(record.id) == nullptr)
      broken_instances.emplace(std::pair(record.before->core, record.before->definition), &*record.before);
  }
  // A structure that forms with another shape keeps its id too.
  const ScopedValue restorer(
      registry.restore_identity, std::function([&](Instance& instance) {
        const auto broken = broken_instances.find({instance.core, instance.definition});
        if (broken == broken_instances.end()) return;
        instance.id = broken->second->id;
        instance.formed_by = broken->second->formed_by;
        broken_instances.erase(broken);
      }));
  // As released cells, the restored blocks trigger every definition that needs no activation.
  lifecycle_.released_cells.insert(lifecycle_.released_cells.end(), edits.begin(), edits.end());
  const std::vector<CellSet> released_cells = run_formation_passes(nullptr, actor);
  // An instance may have lacked an optional block that another orientation would have given it.
  if (!is_exact) reorient_for_optional_blocks(nullptr, released_cells, nullptr);
  return is_exact;
}

/// Returns whether every old instance was restored.
bool Multiblocks::replace_instances(std::span<Replacement> replacements) {
  // All are matched before any is inserted, so that their order does not decide who gets an optional block.
  for (Replacement& replacement : replacements) {
    if (replacement.record->before) replacement.restored = copy_if_restorable(*replacement.record->before);
  }
  const auto is_exact = [](const Replacement& replacement) {
    return !replacement.record->before || replacement.restored != nullptr;
  };
  const auto inexact = std::ranges::stable_partition(replacements, is_exact);
  for (Replacement& replacement : replacements) {
    if (!is_exact(replacement) && replacement.current != nullptr)
      replacement.restored = copy_if_restorable(*replacement.current);
    replacement.restored = lifecycle_.replace_instance(replacement.current, replacement.restored);
  }
  for (const Replacement& replacement : replacements) {
    const std::shared_ptr<Instance>& instance = replacement.restored;
    if (instance == nullptr || instance->state != InstanceState::formed) continue;
    auto match =
        PlacementValidator{world_, lifecycle_.registry, instance.get(), true}(*instance->placement).match;
    if (!match) {
      lifecycle_.destroy_instance(instance);
    } else if (match->cells != instance->cells || match->stats != instance->stats ||
               match->core != instance->core) {
      lifecycle_.apply_match(instance, std::move(*match));
    }
  }
  return inexact.empty();
}

}  // namespace millwright
