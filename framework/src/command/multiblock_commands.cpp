#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/edit_reply.hpp"
#include "command/multiblock_explanation.hpp"
#include "command/multiblock_replies.hpp"
#include "command/snapshot_read.hpp"
#include "command/structure_replies.hpp"
#include "simulation/definitions.hpp"
#include "simulation/multiblock_system.hpp"
#include "simulation/region_snapshot.hpp"
#include "simulation/simulation.hpp"
#include "simulation/summaries.hpp"

namespace millwright {
namespace {

Multiblocks& get_multiblocks(const Call& call) {
  return call.simulation.get_system<MultiblockSystem>().multiblocks;
}

/// Returns the definition named by the argument `key`, or null if the argument was omitted.
Result<const MultiblockDefinition*> resolve_definition_argument(const Call& call, Arguments::Key key) {
  const auto id = call.find<Id>(key);
  return id ? get_multiblocks(call).get_catalog().require_definition(*id) : nullptr;
}

Value make_instance_list_reply(const Multiblocks::Instances& instances,
                               std::optional<InstanceState> state = {}) {
  return Object()
      .with("total", instances.size())
      .with("instances", to_array(instances, [&](const auto& instance) {
              Object data = describe_instance(*instance);
              if (state) data["state"] = *state;
              return data;
            }));
}

Result<Value> handle_multiblock_at(Call& call) {
  return call.paginate("instances", get_multiblocks(call).find_instances_at(call.pos(0)),
                       [](const auto& instance) { return describe_instance(*instance); });
}

bool has_large_shapes(const Call& call) {
  return get_multiblocks(call).get_catalog().get_max_side_length() > 64;
}

Result<Value> handle_multiblock_list(Call& call) {
  return call.paginate("definitions", get_multiblocks(call).get_catalog().get_all(),
                       [](const auto& entry) { return summarize_multiblock_definition(*entry.second); });
}

SnapshotRead snapshot_multiblock_info(Call& call) {
  return [definitions = call.simulation.get_definitions(), id = call.get<Id>(0)] {
    return definitions->multiblocks->require_definition(id).map([&](const auto* definition) {
      return Value(describe_multiblock_definition(*definition, definitions->blocks));
    });
  };
}

SnapshotRead snapshot_multiblock_instances(Call& call) {
  return snapshot_page(
      call, "instances", get_multiblocks(call).get_all(),
      [](const auto& entry) { return summarize_instance(*entry.second); },
      [](const InstanceSummary& instance) { return describe_instance(instance); });
}

Result<Value> handle_multiblock_form(Call& call) {
  call.simulation.set_actor(call.get_text("by"));
  return resolve_definition_argument(call, 1).map([&](const auto* definition_filter) {
    return make_instance_list_reply(
        get_multiblocks(call).form_instances(call.pos(0), definition_filter, call.get_text("by")));
  });
}

/// Returns a function of a World and its Multiblocks that does not refer to `call`.
auto make_explainer(const Call& call) {
  return [pos = call.pos(0), definition = resolve_definition_argument(call, 1),
          include_picture = call.caller.format != Format::json](
             const World& world, const Multiblocks& multiblocks) -> Result<Value> {
    if (!definition) return fail(definition);
    return explain_placement(multiblocks, pos, *definition).map([&](const PlacementExplanation& explanation) {
      return Value(describe_placement_explanation(explanation, world, include_picture));
    });
  };
}

Result<Value> handle_multiblock_explain(Call& call) {
  return make_explainer(call)(call.simulation.get_world(), get_multiblocks(call));
}

SnapshotRead snapshot_multiblock_explain(Call& call) {
  const Box region =
      Box::from_pos(call.pos(0)).expand(get_multiblocks(call).get_catalog().get_max_side_length() + 1);
  return [snapshot = RegionSnapshot(call.simulation, region), explain = make_explainer(call)] {
    return snapshot.read(explain);
  };
}

Result<Value> handle_multiblock_place(Call& call) {
  const Direction facing = call.find<Direction>("facing").value_or(Direction::north);
  return resolve_definition_argument(call, 0)
      .and_then([&](const auto* definition) {
        return call.simulation.get_system<MultiblockSystem>().place_multiblock(*definition, call.pos(1),
                                                                               facing, call.get_text("by"));
      })
      .map([](const PlacementResult& result) {
        return Value(describe_edit(result).with(
            "instances",
            to_array(result.instances, [](const auto& instance) { return describe_instance(*instance); })));
      });
}

}  // namespace

void add_multiblock_commands(Commands& commands) {
  commands.add_placeholder("MULTIBLOCK", "The id of a multiblock definition.", SourceKind::multiblock);
  const std::string count_feedback = "{total} {total|instance|instances}";
  commands.add({.syntax = "multiblock list [limit=N] [offset=N]",
                .help = "Lists the multiblock definitions.",
                .feedback = "{total} {total|definition|definitions}",
                .access = Access::read_only,
                .run = handle_multiblock_list});
  commands.add({.syntax = "multiblock info MULTIBLOCK",
                .help = "Shows a definition, with the materials for its first shape at its smallest.",
                .access = Access::read_only,
                .run = run_snapshot_now<snapshot_multiblock_info>,
                .is_long_running = has_large_shapes,
                .take_snapshot = snapshot_multiblock_info});
  commands.add({.syntax = "multiblock instances [limit=N] [offset=N]",
                .help = "Lists the structures that are formed or dormant.",
                .feedback = count_feedback,
                .access = Access::read_only,
                .run = run_snapshot_now<snapshot_multiblock_instances>,
                .take_snapshot = snapshot_multiblock_instances});
  commands.add({.syntax = "multiblock at POS [limit=N] [offset=N]",
                .help = "Lists the structures that a block belongs to.",
                .feedback = count_feedback,
                .access = Access::read_only,
                .run = handle_multiblock_at});
  commands.add(
      {.syntax = "multiblock form POS [MULTIBLOCK] [by=NAME]",
       .help = "The wrench: forms what a block can be part of. If nothing forms, `explain` says why.",
       .feedback = "Formed " + count_feedback,
       .run = handle_multiblock_form});
  commands.add(
      {.syntax = "multiblock unform POS",
       .help = "Breaks the structures at a block until one of their blocks changes or `form` is run.",
       .feedback = "Unformed " + count_feedback,
       .run = [](Call& call) {
         return make_instance_list_reply(get_multiblocks(call).unform_instances(call.pos(0)),
                                         InstanceState::unformed);
       }});
  commands.add({.syntax = "multiblock explain POS [MULTIBLOCK]",
                .help = "Finds the closest match at a block, and says why it does not form.",
                .feedback = "{definition}: {summary}",
                .access = Access::read_only,
                .run = handle_multiblock_explain,
                .is_long_running = has_large_shapes,
                .take_snapshot = snapshot_multiblock_explain});
  commands.add(
      {.syntax = "multiblock place MULTIBLOCK POS [facing=north|south|east|west|up|down] [by=NAME]",
       .help = "Builds a definition with its core, else its lowest corner, at a position, and forms it.",
       .feedback = "Changed {changed} {changed|block|blocks}",
       .run = handle_multiblock_place});
}

}  // namespace millwright
