#include "simulation/machine_compiler.hpp"

#include <fmt/format.h>

#include "machine/recipe_checks.hpp"
#include "machine/resource_typo_check.hpp"
#include "multiblock/catalog.hpp"
#include "signal/signal_type.hpp"
#include "simulation/compilation.hpp"
#include "simulation/tag_compiler.hpp"

namespace millwright {
namespace {

Result<MachineScope> resolve_machine_scope(const Id& machine, const Sources& sources) {
  const bool is_multiblock = sources[SourceKind::multiblock].contains(machine);
  const bool is_assembly = sources[SourceKind::assembly].contains(machine);
  if (is_multiblock != is_assembly) return is_assembly ? MachineScope::assembly : MachineScope::multiblock;
  if (is_assembly) {
    return fail<"ambiguous_machine", "Both a multiblock and an assembly have the id {0}; rename one">(
        machine);
  }
  const std::string multiblock_suggestion = suggest_id(machine, sources[SourceKind::multiblock]);
  return add_suggestion(
      multiblock_suggestion.empty() ? suggest_id(machine, sources[SourceKind::assembly])
                                    : multiblock_suggestion,
      fail<"unknown_definition.machine", "No multiblock or assembly has the id {0}">(machine));
}

void compile_resources(Compilation& compilation, ResourceCatalog& resources) {
  for (const SourceKind kind : {SourceKind::item_tag, SourceKind::fluid_tag}) {
    TagRegistry tags;
    TagCompiler(compilation, kind, tags).report_errors();
    resources.add_tags(std::move(tags), kind == SourceKind::fluid_tag);
  }
  compilation.for_each_document(SourceKind::resource, [&](const Id& id, const Field& root) {
    resources.read_resource(id, root);
    compilation.record_definition(SourceKind::resource, id, root, {});
  });
}

/// Warns about the stores, pipes and sensors of blocks that could never be used.
class BlockUsageCheck {
public:
  BlockUsageCheck(const Compilation& compilation, const ResourceCatalog& resources) {
    for (const auto& [id, info] : resources.get_resources()) kinds_.insert(info.kind);
    const auto& multiblocks = compilation.result.multiblocks->get_all();
    has_unknown_blocks_ = multiblocks.size() != compilation.result.sources[SourceKind::multiblock].size();
    for (const auto& [id, definition] : multiblocks) {
      for (const Key& key : definition->keys) {
        has_unknown_blocks_ |= key.ingredient.accepts_any_block();
        for (const Id& block : key.ingredient.get_block_ids()) structure_blocks_.insert(block);
      }
    }
  }

  void check_kind(const Field& field, const std::string& kind) const {
    if (kind.empty() || kinds_.contains(kind)) return;
    const std::string suggestion = check_spelling(kind, kinds_).get_suggestion();
    field.report_warning(fmt::format(
        "no resource is of the kind '{}', so nothing can enter; {}", kind,
        suggestion.empty() ? "give one that kind in resources/" : "did you mean '" + suggestion + "'?"));
  }

  void check_store(const Id& block, const Field& field, const StoreType& type) const {
    check_kind(field["kind"], type.kind);
    if (!type.depends_on_structure() || has_unknown_blocks_ || structure_blocks_.contains(block)) return;
    field[type.is_proxy ? "proxy" : "capacity"].report_warning(
        fmt::format("no multiblock contains {}, so nothing can enter this store", block.get_text()));
  }

private:
  std::set<std::string> kinds_{std::string(item_kind)};
  HashSet<Id> structure_blocks_;
  bool has_unknown_blocks_ = false;
};

void compile_store_blocks(Compilation& compilation, StoreCatalog& catalog, FilterResolver& filters) {
  const BlockUsageCheck usage_check(compilation, catalog.resources);
  compilation.for_each_document(SourceKind::block, [&](const Id& id, const Field& root) {
    BlockStoreTypes types = read_store_types(root, catalog.resources, filters);
    for (const StoreType& type : types) usage_check.check_store(id, get_store_field(root, type), type);
    if (!types.empty()) catalog.stores.emplace(id, std::move(types));
    if (auto pipe = read_pipe_type(root["pipe"])) {
      usage_check.check_kind(root["pipe"]["kind"], pipe->kind);
      catalog.pipes.emplace(id, std::move(*pipe));
    }
    const SignalType* sensor = find_or_null(*compilation.result.signals, id);
    if (sensor == nullptr || sensor->resource.empty()) return;
    if (const auto status = filters.check_tags_have_members(sensor->resource); !status)
      root["signal"]["resource"].report_error(status.error());
  });
}

/// The recipes of one machine, and the file of each.
struct MachineRecipes {
  MachineScope scope;
  std::vector<RecipePtr> recipes;
  std::map<Id, Field> files;
};

void index_recipes(MachineCatalog& catalog, const Id& machine, MachineRecipes recipes) {
  const RecipeIndex& index =
      catalog.recipe_indexes.try_emplace(machine, recipes.scope, std::move(recipes.recipes)).first->second;
  for (size_t number = 0; number < index.get_recipes().size(); ++number) {
    const Recipe* other = find_shadowing_recipe(index, number);
    if (other == nullptr) continue;
    const Field& root = recipes.files.at(index.get_recipes()[number]->id);
    (root["inputs"] ? root["inputs"] : root["machine"])
        .report_warning(fmt::format(
            "{} chooses {} whenever it has these inputs, so only 'machine lock' selects this recipe; "
            "give it a higher 'priority' or a catalyst",
            machine.get_text(), other->id.get_text()));
  }
}

void compile_recipes(Compilation& compilation, MachineCatalog& catalog, FilterResolver& filters) {
  const Definitions& result = compilation.result;
  const MachineLimits limits(*result.multiblocks, *result.assemblies,
                             result.assemblies->by_id.size() == result.sources[SourceKind::assembly].size());
  RecipeRequirementCheck requirement_check(catalog, limits);
  ResourceTypoCheck typo_check(catalog.stores->resources);
  std::map<Id, MachineRecipes> recipes_by_machine;
  compilation.for_each_document(SourceKind::recipe, [&](const Id& id, const Field& root) {
    const size_t previous_error_count = root.get_error_count();
    const RecipeFile file = read_recipe(id, root, filters);
    const bool is_valid = root.get_error_count() == previous_error_count;
    Hash tags;
    for (const auto* entries : {&file.recipe.inputs, &file.recipe.outputs}) {
      for (const RecipeEntry& entry : *entries) tags = tags.combine(entry.filter->get_fingerprint());
    }
    compilation.record_definition(SourceKind::recipe, id, root, {}, tags);
    typo_check.add_recipe(file);
    for (const auto& [machine, field] : file.machines) {
      const auto scope = field.unwrap_or_report(resolve_machine_scope(machine, result.sources));
      if (!scope) continue;
      const RecipePtr recipe = file.create_recipe(machine);
      requirement_check.check_recipe(file, *recipe, *scope);
      if (!is_valid) continue;
      MachineRecipes& recipes = recipes_by_machine.try_emplace(machine, MachineRecipes{*scope}).first->second;
      recipes.recipes.push_back(recipe);
      recipes.files.emplace(id, root);
      catalog.recipes[id].push_back(recipe);
    }
  });
  typo_check.report_typos();
  for (auto& [machine, recipes] : recipes_by_machine) index_recipes(catalog, machine, std::move(recipes));
}

}  // namespace

void compile_machines(Compilation& compilation) {
  const auto stores = std::make_shared<StoreCatalog>();
  compile_resources(compilation, stores->resources);
  FilterResolver filters(stores->resources);
  compile_store_blocks(compilation, *stores, filters);
  const auto catalog = std::make_shared<MachineCatalog>(MachineCatalog{stores});
  for (const auto& [id, type] : *compilation.result.power) {
    for (const PowerUse use : {PowerUse::consumer, PowerUse::producer}) {
      if (type.find_first_node(to_node_type(use))) catalog->power_nodes[id][use] = true;
    }
  }
  compile_recipes(compilation, *catalog, filters);
  compilation.result.machines = catalog;
}

}  // namespace millwright
