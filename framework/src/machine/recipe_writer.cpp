#include "machine/recipe_writer.hpp"

#include "core/text.hpp"

namespace millwright {
namespace {

enum class EntryFormat : uint8_t { full, job_terms };

Value write_filter(const ResourceFilter& filter) {
  const auto terms = split(filter.get_text(), ',');
  return terms.size() == 1 ? Value(terms.front()) : Value(to_array(terms));
}

Object write_entry(const RecipeEntry& entry, EntryFormat format) {
  Object object = Object().with("resource", write_filter(*entry.filter)).with("count", entry.count);
  if (entry.chance) object.add("chance", *entry.chance);
  if (entry.store.is_bound())
    object.add("store", entry.store.block_index ? Value(*entry.store.block_index) : Value(entry.store.name));
  if (entry.use != EntryUse::per_tick) return object;
  object.add("per_tick", true);
  if (format == EntryFormat::job_terms && !entry.filter->is_literal())
    object.add("members", to_array(entry.filter->get_members()));
  return object;
}

/// Whether `entries` would be read back unchanged from an object of counts.
bool fits_object_form(std::span<const RecipeEntry> entries) {
  std::string_view previous_text;
  return std::ranges::all_of(entries, [&](const RecipeEntry& entry) {
    const std::string_view text = entry.filter->get_text();
    return entry.use != EntryUse::per_tick && !entry.chance && !entry.store.is_bound() &&
           text.find(',') == std::string_view::npos && std::exchange(previous_text, text) < text;
  });
}

Value write_entries(std::span<const RecipeEntry> entries, EntryFormat format) {
  if (format == EntryFormat::full || !fits_object_form(entries))
    return to_array(entries, [&](const RecipeEntry& entry) { return write_entry(entry, format); });
  Object counts;
  for (const RecipeEntry& entry : entries) counts.add(entry.filter->get_text(), entry.count);
  return counts;
}

Object write_requirements(std::span<const StatRequirement> requirements) {
  Object object;
  for (const StatRequirement& requirement : requirements) {
    Object bounds;
    if (requirement.min) bounds.add("min", *requirement.min);
    if (requirement.max) bounds.add("max", *requirement.max);
    object.add(requirement.stat, std::move(bounds));
  }
  return object;
}

Object write_fields(const Recipe& recipe, EntryFormat format) {
  const bool is_full = format == EntryFormat::full;
  const auto first_catalyst = std::ranges::find(recipe.inputs, EntryUse::catalyst, &RecipeEntry::use);
  Object object = Object()
                      .with("ticks", recipe.ticks)
                      .with("inputs", write_entries({recipe.inputs.begin(), first_catalyst}, format));
  if (is_full || first_catalyst != recipe.inputs.end())
    object.add("catalysts", write_entries({first_catalyst, recipe.inputs.end()}, format));
  object.add("outputs", write_entries(recipe.outputs, format));
  if (!recipe.requirements.empty()) object.add("requires", write_requirements(recipe.requirements));
  if (is_full || recipe.priority != 0) object.add("priority", recipe.priority);
  if (recipe.power) {
    const auto& [fixed, stat] = recipe.power->watts;
    object.add(recipe.is_generator() ? "generates" : "watts",
               stat ? Object().with(stat->is_assembly_stat ? "assembly_stat" : "stat", stat->key)
                    : Value(as_watts(fixed)));
  }
  return object;
}

}  // namespace

Object describe_recipe_fields(const Recipe& recipe) {
  return write_fields(recipe, EntryFormat::full);
}

std::string serialize_job_terms(const Recipe& recipe) {
  Object terms = Object().with("machine", recipe.machine);
  terms.append(write_fields(recipe, EntryFormat::job_terms));
  return to_json(std::move(terms));
}

}  // namespace millwright
