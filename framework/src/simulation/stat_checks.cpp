#include "simulation/stat_checks.hpp"

#include <set>

#include <fmt/core.h>

#include "assembly/definition.hpp"
#include "machine/catalog.hpp"
#include "multiblock/catalog.hpp"
#include "simulation/compilation.hpp"

namespace millwright {
namespace {

using StatNames = std::set<std::string_view>;

StatNames collect_stat_names(const MultiblockCatalog& catalog) {
  StatNames defined_stats;
  for (const auto& [id, definition] : catalog.get_all()) {
    for (const auto& [name, value] : definition->stats) defined_stats.insert(name);
    for (const StatFormula& formula : definition->stat_formulas) defined_stats.insert(formula.name);
    for (const TierRule& rule : definition->tier_rules) {
      for (const Tier& tier : rule.tiers) {
        for (const auto& [name, value] : tier.stats) defined_stats.insert(name);
      }
    }
  }
  return defined_stats;
}

StatNames collect_stat_names(const AssemblyDefinitions& assemblies) {
  StatNames defined_stats;
  for (const auto& [id, definition] : assemblies.by_id) {
    for (const auto& [name, merge] : definition->aggregate_stats) defined_stats.insert(name);
  }
  return defined_stats;
}

/// `field` is the location of `name`.
void check_stat(std::optional<std::string_view> name, const Field& field, const StatNames& defined_stats,
                std::string_view provider_phrase, std::string_view consequence) {
  if (!name || defined_stats.contains(*name)) return;
  const std::string suggestion = check_spelling(*name, defined_stats).get_suggestion();
  field.report_warning(fmt::format("no {} the stat '{}', so {}{}", provider_phrase, *name, consequence,
                                   suggestion.empty() ? "" : "; did you mean '" + suggestion + "'?"));
}

}  // namespace

void check_stats(Compilation& compilation) {
  // A definition with errors is omitted along with its stats, which would cause false warnings.
  if (compilation.diagnostics.get_error_count() > 0) return;
  const StatNames multiblock_stats = collect_stat_names(*compilation.result.multiblocks);
  const StatNames assembly_stats = collect_stat_names(*compilation.result.assemblies);
  const auto check_watts = [&](const Field& watts) {
    if (!watts.is<Object>()) return;
    check_stat(watts["stat"].read_string(), watts["stat"], multiblock_stats, "multiblock has", "this is 0 W");
    check_stat(watts["assembly_stat"].read_string(), watts["assembly_stat"], assembly_stats,
               "assembly aggregates", "this is 0 W");
  };
  compilation.for_each_document(SourceKind::block, [&](const Id& id, const Field& root) {
    if (const auto* types = find_or_null(compilation.result.machines->stores->stores, id)) {
      for (const StoreType& type : *types) {
        if (!type.capacity_stat.empty())
          check_stat(type.capacity_stat, get_store_field(root, type)["capacity"]["stat"], multiblock_stats,
                     "multiblock has", "nothing can enter this store");
      }
    }
    const Field nodes = root["power"]["nodes"];
    if (nodes.is<Array>()) {
      for (const Field& node : nodes.read_items()) check_watts(node["watts"]);
    } else {
      for (const Field::Entry& node : nodes.read_entries()) check_watts(node.value["watts"]);
    }
  });
  compilation.for_each_document(SourceKind::recipe, [&](const Id&, const Field& root) {
    for (const char* name : {"watts", "generates"}) check_watts(root[name]);
    for (const Field::Entry& requirement : root["requires"].read_entries())
      check_stat(requirement.name, requirement.key, multiblock_stats, "multiblock has", "it is 0");
  });
}

}  // namespace millwright
