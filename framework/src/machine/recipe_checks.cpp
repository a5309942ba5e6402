#include "machine/recipe_checks.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace millwright {
namespace {

bool can_hold_entries(const StoreType& type, bool is_input) {
  return !type.is_proxy && type.has_role(is_input);
}

std::span<const StoreType> get_store_types(const MachineCatalog& catalog, const Id& block) {
  const BlockStoreTypes* types = find_or_null(catalog.stores->stores, block);
  return types != nullptr ? std::span(*types) : std::span<const StoreType>();
}

/// The number of slots that `entries` need at once. It is a lower bound if tags overlap.
int64_t count_required_slots(std::span<const RecipeEntry* const> entries, bool may_overlap) {
  std::set<std::string_view> distinct_filters;
  for (const RecipeEntry* entry : entries) {
    if (!may_overlap || entry->filter->is_literal()) distinct_filters.insert(entry->filter->get_text());
  }
  return std::ssize(distinct_filters);
}

}  // namespace

RecipeRequirementCheck::MachineProfile& RecipeRequirementCheck::get_profile(const Id& machine,
                                                                            MachineScope scope) {
  using enum MachineLimits::Extent;
  const auto [entry, inserted] = profiles_.try_emplace(machine);
  MachineProfile& profile = entry->second;
  if (!inserted) return profile;
  TypeSet types;
  const Int128 unknown_block_count =
      limits_.get_largest_sum(machine, scope, with_assemblies, [&](const Id& block) {
        for (const StoreType& type : get_store_types(catalog_, block)) types.push_back(&type);
        return 0;
      });
  sort_unique(types);
  if (unknown_block_count == 0) profile.store_types = std::move(types);
  for (const PowerUse use : {PowerUse::consumer, PowerUse::producer}) {
    profile.has_node[use] = limits_.get_largest_sum(machine, scope, own_blocks, [&](const Id& block) {
      const auto* nodes = find_or_null(catalog_.power_nodes, block);
      return nodes != nullptr && (*nodes)[use] ? 1 : 0;
    }) > 0;
  }
  return profile;
}

Int128 RecipeRequirementCheck::get_store_block_count(const Side& side) {
  MachineProfile& profile = get_profile(side.recipe.machine, side.scope);
  std::optional<Int128>& count = side.is_input ? profile.input_block_count : profile.output_block_count;
  if (count) return *count;
  const auto has_role = [&](const StoreType& type) { return can_hold_entries(type, side.is_input); };
  return count.emplace(limits_.get_largest_sum(
      side.recipe.machine, side.scope, MachineLimits::Extent::own_blocks, [&](const Id& block) {
        return std::ranges::any_of(get_store_types(catalog_, block), has_role) ? 1 : 0;
      }));
}

Int128 RecipeRequirementCheck::get_sum(const Side& side, const Measure& measure) {
  const auto [entry, inserted] = get_profile(side.recipe.machine, side.scope).sums.try_emplace(measure);
  if (!inserted) return entry->second;
  return entry->second = limits_.get_largest_sum(
             side.recipe.machine, side.scope, MachineLimits::Extent::with_assemblies, [&](const Id& block) {
               Int128 sum = 0;
               for (const StoreType& type : get_store_types(catalog_, block)) {
                 if (!std::ranges::binary_search(measure.types, &type)) continue;
                 const Int128 capacity =
                     type.capacity_stat.empty() ? type.capacity : MachineLimits::unbounded;
                 sum += measure.kind == Measure::Kind::slots
                            ? type.slots
                            : std::min(capacity, Int128{type.capacity_per_resource} *
                                                     std::min(type.slots, measure.resource_count));
               }
               return sum;
             });
}

/// Returns the stores that could serve the entry at `index`, or nothing if it has reported a problem.
RecipeRequirementCheck::TypeSet RecipeRequirementCheck::check_entry(const Side& side, size_t index,
                                                                    const TypeSet& role_types) {
  const RecipeEntry& entry = side.entries[index];
  const Field& field = side.fields[index];
  const std::string& machine = side.recipe.machine.get_text();
  if (entry.store.block_index && *entry.store.block_index >= get_store_block_count(side)) {
    field.report_error(
        fmt::format("'store' is {}, but {} has at most {} {} store blocks, which are numbered from 0",
                    *entry.store.block_index, machine, static_cast<int64_t>(get_store_block_count(side)),
                    side.get_role_name()));
    return {};
  }
  TypeSet types = role_types;
  std::erase_if(types, [&](const StoreType* type) {
    return !entry.store.name.empty() && type->name != entry.store.name;
  });
  if (types.empty()) {
    SpellChecker spelling(entry.store.name);
    for (const StoreType* type : role_types) spelling.add_candidate(type->name);
    field.report_error(
        fmt::format("{} has no {} store named '{}'", machine, side.get_role_name(), entry.store.name),
        spelling.get_suggestion());
    return {};
  }
  std::erase_if(types,
                [&](const StoreType* type) { return type->find_admitted_member(*entry.filter) == nullptr; });
  if (types.empty()) {
    field.report_warning(
        fmt::format("no {} store of {} accepts {}, which is of the kind '{}', so this recipe never starts",
                    side.get_role_name(), machine, entry.filter->get_text(),
                    catalog_.stores->resources.get_kind(entry.get_resource())));
    return {};
  }
  const Int128 capacity =
      get_sum(side, {Measure::Kind::capacity, types, std::ssize(entry.filter->get_members())});
  const bool is_limited_per_resource =
      entry.count > capacity && capacity < get_sum(side, {Measure::Kind::capacity, types});
  if (!is_limited_per_resource) return types;
  field.report_warning(fmt::format(
      "the {} stores of {} hold at most {} of {}, but it needs {}, so this recipe never starts",
      side.get_role_name(), machine, static_cast<int64_t>(capacity), entry.filter->get_text(), entry.count));
  return {};
}

/// Checks the entries that can use only the stores in `group`. Returns false if it has reported a problem.
bool RecipeRequirementCheck::check_group(const Side& side, std::span<const TypeSet> entry_types,
                                         const TypeSet& group) {
  std::vector<const RecipeEntry*> entries;
  int64_t total = 0;
  for (size_t index = 0; index < side.entries.size(); ++index) {
    if (!std::ranges::includes(group, entry_types[index])) continue;
    entries.push_back(&side.entries[index]);
    total += side.entries[index].count;
  }
  const std::string_view role = side.get_role_name();
  const std::string& machine = side.recipe.machine.get_text();
  std::string subject = fmt::format("'{}s'", role);
  if (entries.size() < side.entries.size())
    subject = fmt::format("the {} that share a store with {}", subject, entries.front()->filter->get_text());
  if (const Int128 capacity = get_sum(side, {Measure::Kind::capacity, group}); total > capacity) {
    side.list.report_warning(
        fmt::format("{} total {}, but the {} stores of {} hold at most {}, so this recipe never starts",
                    subject, total, role, machine, static_cast<int64_t>(capacity)));
    return false;
  }
  const int64_t required_slots =
      count_required_slots(entries, side.is_input && side.recipe.has_overlapping_inputs);
  const Int128 slots = get_sum(side, {Measure::Kind::slots, group});
  if (required_slots <= slots) return true;
  side.list.report_warning(
      fmt::format("{} need {} slots, but the {} stores of {} have at most {}, so this recipe never starts",
                  subject, required_slots, role, machine, static_cast<int64_t>(slots)));
  return false;
}

void RecipeRequirementCheck::check_side(const Side& side) {
  const auto& all_types = get_profile(side.recipe.machine, side.scope).store_types;
  if (side.entries.empty() || !all_types) return;
  TypeSet role_types = *all_types;
  std::erase_if(role_types, [&](const StoreType* type) { return !can_hold_entries(*type, side.is_input); });
  if (role_types.empty()) {
    side.list.report_error(fmt::format("{0} has no block with an {1} store, which '{1}s' needs",
                                       side.recipe.machine.get_text(), side.get_role_name()));
    return;
  }
  std::vector<TypeSet> entry_types;
  for (size_t index = 0; index < side.entries.size(); ++index) {
    if (entry_types.emplace_back(check_entry(side, index, role_types)).empty()) return;
  }
  std::vector<const TypeSet*> checked_groups;
  const auto check_new_group = [&](const TypeSet& group) {
    if (std::ranges::any_of(checked_groups, [&](const TypeSet* checked) { return *checked == group; }))
      return true;
    checked_groups.push_back(&group);
    return check_group(side, entry_types, group);
  };
  if (std::ranges::all_of(entry_types, check_new_group)) check_new_group(role_types);
}

void RecipeRequirementCheck::check_recipe(const RecipeFile& file, const Recipe& recipe, MachineScope scope) {
  const Field& root = file.root;
  check_side({recipe, scope, true, recipe.inputs, file.input_fields,
              root["inputs"] ? root["inputs"] : root["catalysts"]});
  check_side({recipe, scope, false, recipe.outputs, file.output_fields, root["outputs"]});
  if (!recipe.power || get_profile(recipe.machine, scope).has_node[recipe.power->use]) return;
  const char* field = recipe.is_generator() ? "generates" : "watts";
  root[field].report_error(fmt::format("{} has no block with a {} node, which '{}' needs",
                                       recipe.machine.get_text(), get_enum_name(recipe.power->use), field));
}

const Recipe* find_shadowing_recipe(const RecipeIndex& index, size_t number) {
  const Recipe& recipe = *index.get_recipes()[number];
  std::vector<Id> resources(recipe.inputs.size());
  std::ranges::transform(recipe.inputs, resources.begin(), &RecipeEntry::get_resource);
  for (const uint32_t other_number : index.find_candidates(resources)) {
    if (other_number >= number) break;
    const Recipe& other = *index.get_recipes()[other_number];
    const bool has_other_requirements =
        !other.requirements.empty() && other.requirements != recipe.requirements;
    if (!has_other_requirements && includes_inputs(recipe, other) &&
        (other.priority > recipe.priority || includes_inputs(other, recipe)))
      return &other;
  }
  return nullptr;
}

}  // namespace millwright
