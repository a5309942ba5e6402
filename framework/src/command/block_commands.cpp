#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/edit_reply.hpp"
#include "command/localizer.hpp"
#include "command/world_replies.hpp"
#include "simulation/definitions.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

Result<Ingredient> parse_filter(const Simulation& simulation, std::string_view text) {
  const Definitions& definitions = *simulation.get_definitions();
  return IngredientReader(*definitions.blocks, definitions.tags).parse(text);
}

Result<Value> handle_setblock(Call& call) {
  const Pos pos = call.pos(0);
  const auto state = call.simulation.get_block_states().parse(call.get_text(1));
  if (!state) return fail(state);
  const BlockState& previous = call.simulation.get_world().get_block_state(pos);
  if (call.has("if")) {
    const auto condition = parse_filter(call.simulation, call.get_text("if"));
    if (!condition) return fail(condition);
    const bool is_met = condition->accepts(previous);
    if (!is_met && call.simulation.is_request_step()) {
      return fail<"precondition_failed", "The block at {0} is {1}; expected {2}">(pos, previous.name,
                                                                                  call.get_text("if"));
    }
    if (!is_met) return describe_edit({}).with("previous", previous.name);
  }
  if (call.get_text(2) == "keep" && !previous.is_air)
    return describe_edit({}).with("previous", previous.name);
  auto edit_result = Editor(call.simulation, call.get_text("by")).set_block(pos, *state);
  if (!edit_result) return fail(edit_result);
  return describe_edit(*edit_result).with("previous", previous.name);
}

Result<Value> handle_fill(Call& call) {
  const auto state = call.simulation.get_block_states().parse(call.get_text(2));
  if (!state) return fail(state);
  // Minecraft's `destroy` and `strict` concern item drops and block updates, so here they equal `replace`.
  const FillMode mode = parse_enum<FillMode>(call.get_text(3)).value_or(FillMode::replace);
  if (call.has(4) && call.get_text(3) != "replace")
    return fail<"usage.filter", "A filter goes only with replace">();
  const auto filter = call.has(4) ? parse_filter(call.simulation, call.get_text(4)) : Ingredient();
  if (!filter) return fail(filter);
  return Editor(call.simulation, call.get_text("by"))
      .fill_box(call.get_box(0), *state, mode, call.has(4) ? &*filter : nullptr)
      .map(describe_edit);
}

Result<Value> handle_clone(Call& call) {
  const bool is_filtered = call.get_text(3) == "filtered";
  if (is_filtered && !call.has(4)) return fail<"usage.missing", "{0} is missing">("FILTER");
  // Without `filtered`, the mode is parsed into the slot of the filter.
  const std::string mode = to_lowercase(call.get_text(is_filtered ? 5 : 4));
  if (!is_filtered && call.has(4) && (call.has(5) || !contains(make_names("force", "move", "normal"), mode)))
    return fail<"usage.clone_mode",
                "Expected force, move or normal, not '{0}'; a filter goes only with filtered">(
        call.get_text(4));
  const auto filter = is_filtered ? parse_filter(call.simulation, call.get_text(4)) : Ingredient();
  if (!filter) return fail(filter);
  const CloneOptions options{.is_masked = call.get_text(3) == "masked",
                             .filter = is_filtered ? &*filter : nullptr,
                             .is_move = mode == "move"};
  return Editor(call.simulation, call.get_text("by"))
      .clone_box(call.get_box(0), call.pos(2), options)
      .map(describe_edit);
}

Result<Value> handle_getblock(Call& call) {
  return Object().with("block", call.simulation.get_world().get_block_state(call.pos(0)).name);
}

Result<Value> handle_inspect(Call& call) {
  return inspect_block(call.simulation, call.pos(0), make_error_formatter(call));
}

}  // namespace

void add_block_commands(Commands& commands) {
  const auto list_block_ids = [&commands] {
    std::vector<std::string> ids{"minecraft:air"};
    for (const auto& [id, type] : commands.get_simulation().get_definitions()->blocks->get_all())
      ids.push_back(id.get_text());
    return ids;
  };
  commands.add_placeholder(
      "BLOCK", {Placeholder::Type::word,
                "`ns:id[property=value,...]`. The namespace is `minecraft` if left out.", list_block_ids});
  commands.add_placeholder(
      "FILTER", {Placeholder::Type::word,
                 "A block or a `#tag`. Properties that are left out may have any value.", list_block_ids});
  const std::string changed_feedback = "Changed {changed} {changed|block|blocks}";
  commands.add(
      {.syntax = "setblock POS BLOCK [keep|replace|destroy|strict] [if=FILTER] [by=NAME]",
       .help = "Places one block. With `keep`, only in place of air; with `if`, of a block that matches.",
       .feedback = changed_feedback + " (it was {previous})",
       .run = handle_setblock});
  commands.add(
      {.syntax = "fill POS POS BLOCK [hollow|outline|keep|replace|destroy|strict] [FILTER] [by=NAME]",
       .help = "Fills a box: its surface with air inside, its surface alone, its air, or what matches.",
       .feedback = changed_feedback,
       .run = handle_fill});
  commands.add(
      {.syntax = "clone POS POS POS [replace|masked|filtered] [FILTER] [force|move|normal] [by=NAME]",
       .help = "Copies the blocks of a box, never their state, with its lowest corner at the third position. "
               "`masked` skips air, `filtered` copies what matches, and `move` removes the originals.",
       .feedback = changed_feedback,
       .run = handle_clone});
  commands.add({.syntax = "getblock POS",
                .help = "Names one block.",
                .feedback = "{block}",
                .access = Access::read_only,
                .run = handle_getblock});
  commands.add({.syntax = "inspect POS",
                .help = "Shows everything about one block.",
                .units = "watts=W flow=W load=W stored=J",
                .access = Access::read_only,
                .run = handle_inspect});
}

}  // namespace millwright
