// The methods of Multiblocks that handle a change of definitions or the loading of a save.

#include "multiblock/formation_pass.hpp"
#include "multiblock/matches.hpp"
#include "multiblock/multiblocks.hpp"

namespace millwright {
namespace {

using Kind = InstanceChange::Kind;

struct CatalogDiff {
  HashSet<Id> changed_or_removed;
  HashSet<const MultiblockDefinition*> added_or_changed;
};

CatalogDiff diff_catalogs(const MultiblockCatalog& before, const MultiblockCatalog& after) {
  CatalogDiff diff;
  auto old = before.get_all().begin();
  for (const auto& [id, definition] : after.get_all()) {
    for (; old != before.get_all().end() && old->first < id; ++old)
      diff.changed_or_removed.insert(old->first);
    const bool in_both = old != before.get_all().end() && old->first == id;
    if (!in_both || old->second->fingerprint != definition->fingerprint) {
      diff.added_or_changed.insert(definition.get());
      if (in_both) diff.changed_or_removed.insert(id);
    }
    if (in_both) ++old;
  }
  for (; old != before.get_all().end(); ++old) diff.changed_or_removed.insert(old->first);
  return diff;
}

/// Revalidation records intermediate dormant and reactivated transitions that were never observable. Reduces
/// `changes`, from `first_index` on, to one net change per instance.
void coalesce_changes(std::vector<InstanceChange>& changes, size_t first_index) {
  HashMap<InstanceId, size_t> dormant_change_indexes;
  HashSet<InstanceId> reactivated_ids;
  size_t write_index = first_index;
  for (size_t index = first_index; index < changes.size(); ++index) {
    const InstanceChange change = changes[index];
    if (change.kind == Kind::became_dormant) dormant_change_indexes.emplace(change.instance->id, write_index);
    const size_t* earlier_index = change.kind == Kind::became_dormant
                                      ? nullptr
                                      : find_or_null(dormant_change_indexes, change.instance->id);
    const bool just_reactivated =
        change.kind == Kind::altered && reactivated_ids.contains(change.instance->id);
    if (change.kind == Kind::reactivated && earlier_index == nullptr)
      reactivated_ids.insert(change.instance->id);
    if (earlier_index == nullptr && !just_reactivated) changes[write_index++] = change;
    if (earlier_index != nullptr)
      changes[*earlier_index].kind = change.kind == Kind::broken ? Kind::broken : Kind::altered;
  }
  changes.resize(write_index);
}

}  // namespace

/// All instances become dormant before any is rematched, so that no outdated shape blocks another instance.
void Multiblocks::revalidate_instances(const std::vector<std::shared_ptr<Instance>>& invalidated) {
  std::vector<std::shared_ptr<Instance>> pending = invalidated;
  for (const auto& [id, instance] : lifecycle_.registry.get_dormant_instances()) pending.push_back(instance);
  for (const auto& instance : invalidated) lifecycle_.make_dormant(instance);
  for (const auto& instance : pending) try_rematch(instance);
  // An earlier edit may have reduced an instance to a smaller shape or a later variant; reverting that edit
  // must restore it.
  for (const auto& instance : pending) {
    if (instance->state != InstanceState::formed) continue;
    if (auto match = find_better_match({world_, lifecycle_.registry, instance.get()}))
      lifecycle_.apply_match(instance, std::move(*match));
  }
}

RevalidationResult Multiblocks::set_catalog(std::shared_ptr<const MultiblockCatalog> catalog) {
  CatalogDiff diff = diff_catalogs(*catalog_, *catalog);
  catalog_ = std::move(catalog);
  watch_index_.set_catalog(*catalog_);
  if (diff.changed_or_removed.empty() && diff.added_or_changed.empty()) return {};

  const size_t first_index = lifecycle_.changes.size();
  std::vector<std::shared_ptr<Instance>> invalidated;
  for (auto entry = get_all().begin(); !diff.changed_or_removed.empty() && entry != get_all().end();
       ++entry) {
    const auto& instance = entry->second;
    if (instance->state == InstanceState::formed && diff.changed_or_removed.contains(instance->definition)) {
      invalidated.push_back(instance);
    }
  }
  revalidate_instances(invalidated);
  FormationPass pass(world_, lifecycle_, watch_index_);
  for (const CellSet& cells : std::exchange(lifecycle_.released_cells, {})) pass.add_anchors_for_cells(cells);
  pass.add_new_definitions(std::move(diff.added_or_changed));
  pass.run();
  run_formation_passes(nullptr, {});
  coalesce_changes(lifecycle_.changes, first_index);

  RevalidationResult result;
  for (const InstanceChange& change : std::span(lifecycle_.changes).subspan(first_index)) {
    if (change.kind == Kind::formed) result.formed.push_back(change.instance->id);
    if (change.kind == Kind::became_dormant) result.became_dormant.push_back(change.instance->id);
    if (change.kind == Kind::reactivated) result.reactivated.push_back(change.instance->id);
    if (change.kind == Kind::broken) result.broken.push_back(change.instance->id);
  }
  return result;
}

RevalidationResult Multiblocks::preview_catalog(std::shared_ptr<const MultiblockCatalog> catalog) const {
  const CatalogDiff diff = diff_catalogs(*catalog_, *catalog);
  if (diff.changed_or_removed.empty() && diff.added_or_changed.empty()) return {};
  ChangeSet scratch_changes;
  Multiblocks scratch_copy(world_, scratch_changes);
  scratch_copy.catalog_ = catalog_;
  scratch_copy.lifecycle_.registry.copy_from(lifecycle_.registry);
  scratch_copy.watch_index_.copy_from(watch_index_);
  return scratch_copy.set_catalog(std::move(catalog));
}

/// The definitions normally equal those at save time, but those declared by a host may have changed.
void Multiblocks::read(RowReader& reader) {
  lifecycle_.registry.read(reader);
  std::vector<std::shared_ptr<Instance>> invalidated;
  for (const auto& [id, instance] : get_all()) {
    if (instance->state != InstanceState::formed) continue;
    instance->placement = instance->placement->copy_with_definition(catalog_->find(instance->definition));
    const Placement& placement = *instance->placement;
    if (placement.definition != nullptr && placement.is_valid() && !find_first_mismatch(world_, placement)) {
      instance->resolved_definition = placement.definition->shared_from_this();
    } else {
      invalidated.push_back(instance);
    }
  }
  if (!invalidated.empty()) revalidate_instances(invalidated);
  coalesce_changes(lifecycle_.changes, 0);
  lifecycle_.released_cells.clear();
  FormationPass pass(world_, lifecycle_, watch_index_);
  pass.add_all_anchors();
  pass.run();
}

}  // namespace millwright
