#include "simulation/multiblock_system.hpp"

#include "multiblock/blueprint.hpp"
#include "multiblock/formed_property.hpp"
#include "simulation/compilation.hpp"
#include "simulation/simulation.hpp"
#include "simulation/summaries.hpp"

namespace millwright {

void compile_multiblocks(Compilation& compilation) {
  const Sources& sources = compilation.result.sources;
  std::vector<std::shared_ptr<MultiblockDefinition>> definitions;
  compilation.for_each_document(SourceKind::multiblock, [&](const Id& id, const Field& root) {
    Hash structure_file_hash;
    const auto find_structure = [&](const Id& structure) {
      return sources.require_document(SourceKind::structure, structure).map([&] {
        const Document* document = sources.find(SourceKind::structure, structure);
        if (document != nullptr) structure_file_hash += Hash(document->text);
        return document;
      });
    };
    const size_t previous_error_count = root.get_error_count();
    auto definition = read_multiblock(id, root, compilation.ingredients, find_structure);
    const bool is_valid = root.get_error_count() == previous_error_count;
    definition->fingerprint = compilation.record_definition(
        SourceKind::multiblock, id, root, make_names("on_formed", "on_broken"), structure_file_hash);
    if (is_valid) definitions.push_back(std::move(definition));
  });
  compilation.result.multiblocks = std::make_shared<MultiblockCatalog>(std::move(definitions));
}

MultiblockSystem::MultiblockSystem(Simulation& simulation)
    : multiblocks(simulation.get_world(), simulation.get_change_set()), simulation_(simulation) {}

Result<PlacementResult> MultiblockSystem::place_multiblock(const MultiblockDefinition& definition, Pos pos,
                                                           Direction facing, std::string_view actor) {
  const auto blueprint = create_blueprint(definition, simulation_.get_block_states(), pos, facing);
  if (!blueprint) return fail(blueprint);
  simulation_.set_actor(actor);
  const ScopedValue preferred(preferred_placement_, &blueprint->placement);
  auto edit_result = Editor(simulation_, actor).place_blocks(blueprint->blocks);
  if (!edit_result) return fail(edit_result);
  PlacementResult result{std::move(*edit_result)};
  if (result.changed_count == 0) multiblocks.form_instances(blueprint->core, &definition, actor);
  for (const auto& instance : multiblocks.find_instances_at(blueprint->core)) {
    if (instance->definition == definition.id && instance->state == InstanceState::formed) {
      result.instances.push_back(instance);
    }
  }
  return result;
}

void MultiblockSystem::apply_edit(const Edit& edit, Contents& /*dropped*/) {
  multiblocks.apply_edit(edit, preferred_placement_);
}

void MultiblockSystem::sanitize_copied_blocks(const Box& box, std::span<StateId> blocks) const {
  clear_formed_properties(simulation_.get_block_states(), multiblocks, box, blocks);
}

void MultiblockSystem::apply_definitions(const Definitions& definitions, RevalidationResult& result) {
  result = multiblocks.set_catalog(definitions.multiblocks);
}

void MultiblockSystem::preview_definitions(const Definitions& definitions, RevalidationResult& result) const {
  result = multiblocks.preview_catalog(definitions.multiblocks);
}

void MultiblockSystem::roll_back() {
  const ScopedValue rolling_back(is_rolling_back_, true);
  changed.publish(multiblocks.roll_back());
}

bool MultiblockSystem::propagate_changes() {
  if (!multiblocks.has_pending_changes()) return false;
  for (const StaleFormedProperty& marks : multiblocks.take_stale_properties()) {
    const ScopedValue deriving(simulation_.get_mutable_world().get_change_log().is_deriving, true);
    const auto [bounds, count] = update_formed_property(simulation_.get_mutable_world(), multiblocks, marks);
    if (count > 0) simulation_.raise_block_state_changed(bounds, count);
  }
  const std::vector<InstanceChange> changes = multiblocks.take_changes();
  for (const InstanceChange& change : changes) raise_event_and_hook(change);
  changed.publish(changes);
  return true;
}

void MultiblockSystem::raise_event_and_hook(const InstanceChange& change) {
  const Instance& instance = *change.instance;
  const bool formed = change.kind == InstanceChange::Kind::formed;
  const bool broken = change.kind == InstanceChange::Kind::broken;
  const EventKind kind = formed   ? EventKind::multiblock_formed
                         : broken ? EventKind::multiblock_broken
                                  : EventKind::multiblock_changed;
  const auto make_data = [&] {
    MultiblockEvent data{summarize_instance(instance)};
    if (broken) data.instance.state = InstanceState::unformed;
    if (instance.resolved_definition != nullptr) data.display = instance.resolved_definition->display;
    return data;
  };
  simulation_.raise_event(kind, instance.bounds.unite(change.previous_bounds), make_data,
                          simulation_.get_actor());
  // A dormant instance triggers no hooks, even when it breaks.
  if ((formed || broken) && instance.resolved_definition != nullptr) {
    simulation_.raise_hook(SourceKind::multiblock, instance.definition, formed ? "on_formed" : "on_broken",
                           instance.core);
  }
}

}  // namespace millwright
