#include "machine/recipe.hpp"

#include "machine/assignment.hpp"
#include "machine/recipe_writer.hpp"

namespace millwright {
namespace {

bool have_common_member(std::span<const RecipeEntry> entries, std::optional<EntryUse> use) {
  if (entries.size() < 2) return false;
  HashSet<Id> members;
  for (const RecipeEntry& entry : entries) {
    if (entry.use != use.value_or(entry.use)) continue;
    for (const Id& member : entry.filter->get_members()) {
      if (!members.insert(member).second) return true;
    }
  }
  return false;
}

}  // namespace

void Recipe::update_derived_fields() {
  input_count = output_count = 0;
  for (const RecipeEntry& input : inputs) {
    input_count += input.count;
    has_variable_inputs |= input.use == EntryUse::once && !input.filter->is_literal();
  }
  for (const RecipeEntry& output : outputs) output_count += output.use == EntryUse::once ? output.count : 0;
  for (const auto* entries : {&inputs, &outputs}) {
    for (const RecipeEntry& entry : *entries) {
      has_flows |= entry.use == EntryUse::per_tick;
      has_chance |= entry.chance.has_value();
      has_bindings |= entry.store.is_bound();
    }
  }
  has_overlapping_inputs = have_common_member(inputs, std::nullopt);
  has_overlapping_flows = has_flows && have_common_member(inputs, EntryUse::per_tick);
  json = serialize_job_terms(*this);
}

bool includes_inputs(const Recipe& outer, const Recipe& inner) {
  if (outer.input_count < inner.input_count) return false;
  Assignment assignment;
  for (const RecipeEntry& supply : outer.inputs) assignment.add_supply(supply.count);
  for (const RecipeEntry& demand : inner.inputs) {
    assignment.add_demand(demand.count);
    bool is_covered = false;
    for (size_t index = 0; index < outer.inputs.size(); ++index) {
      const RecipeEntry& supply = outer.inputs[index];
      if ((demand.store.is_bound() && demand.store != supply.store) ||
          !supply.filter->is_subset_of(*demand.filter))
        continue;
      assignment.connect_last_demand(index);
      is_covered = true;
    }
    if (!is_covered) return false;
  }
  return assignment.solve();
}

}  // namespace millwright
