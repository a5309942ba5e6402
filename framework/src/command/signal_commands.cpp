#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/signal_replies.hpp"
#include "simulation/editor.hpp"
#include "simulation/signal_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

Signals& get_signals(const Call& call) {
  return call.simulation.get_system<SignalSystem>().signals;
}

Result<Value> handle_signal_get(Call& call) {
  return get_signals(call).get_info(call.pos(0)).map([&](const SignalInfo& info) {
    return Value(describe_signal_block(info).with("state", info.on ? "on" : "off"));
  });
}

Result<Value> handle_signal_set(Call& call) {
  return get_signals(call).set(call.pos(0), call.get_text(1) == "on").and_then([&] {
    return handle_signal_get(call);
  });
}

Result<Value> handle_signal_press(Call& call) {
  return get_signals(call).press(call.pos(0)).and_then([&] { return handle_signal_get(call); });
}

Value describe_signal_link(const Call& call, bool changed) {
  return Object().with("from", call.pos(0)).with("to", call.pos(1)).with("changed", changed ? 1 : 0);
}

Result<Value> handle_signal_link(Call& call) {
  return get_signals(call).link(call.pos(0), call.pos(1)).map([&](bool is_new) {
    return describe_signal_link(call, is_new);
  });
}

Result<Value> handle_signal_unlink(Call& call) {
  return get_signals(call).unlink(call.pos(0), call.pos(1)).map([&] {
    return describe_signal_link(call, true);
  });
}

Result<Value> handle_signal_lit(Call& call) {
  if (const auto status = Editor::check_box(call.get_box(0)); !status) return fail(status);
  call.simulation.get_chain_budget().charge_work(call.get_box(0).get_volume());
  return call.paginate("lit", get_signals(call).find_active_blocks(call.get_box(0)),
                       [](Pos pos) { return pos; });
}

}  // namespace

void add_signal_commands(Commands& commands) {
  const std::string state_feedback = "The {type} is {state}";
  commands.add({.syntax = "signal get POS",
                .help = "Says whether a wire, a device, or the output of a source or gate is on.",
                .feedback = state_feedback,
                .access = Access::read_only,
                .run = handle_signal_get});
  commands.add({.syntax = "signal set POS on|off",
                .help = "Sets a switch or a sticky button, or holds or releases a button.",
                .feedback = state_feedback,
                .run = handle_signal_set});
  commands.add({.syntax = "signal press POS",
                .help = "Flips a switch or a sticky button, or starts a button's pulse.",
                .feedback = state_feedback,
                .run = handle_signal_press});
  commands.add({.syntax = "signal link POS POS",
                .help = "Joins two wires at any distance, until either is removed.",
                .feedback = "Linked {from} and {to}",
                .run = handle_signal_link});
  commands.add({.syntax = "signal unlink POS POS",
                .help = "Removes the link between two wires.",
                .feedback = "Unlinked {from} and {to}",
                .run = handle_signal_unlink});
  commands.add({.syntax = "signal lit POS POS [limit=N] [offset=N]",
                .help = "Lists the signal blocks in a box that are on.",
                .feedback = "{total} {total|block is|blocks are} on",
                .access = Access::read_only,
                .run = handle_signal_lit});
}

}  // namespace millwright
