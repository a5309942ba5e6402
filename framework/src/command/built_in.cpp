#include "command/built_in.hpp"

#include "command/commands.hpp"

namespace millwright {
namespace {

/// Registers the placeholders that several command families share.
void add_common_placeholders(Commands& commands) {
  using Type = Placeholder::Type;
  commands.add_placeholder(
      "POS", {Type::position, "A position, `X Y Z`. In a function, `~` and `~N` are relative."});
  commands.add_placeholder("X,Y,Z", {Type::position, "A position with commas."});
  commands.add_placeholder("N", {Type::integer, "A whole number, 0 or more."});
  commands.add_placeholder(
      "INTEGER", {Type::integer, "A whole number with an optional sign.", {}, INT32_MIN, INT32_MAX});
  commands.add_placeholder("BOOL", {Type::boolean, "`true` or `false`.", [] {
                                      return std::vector<std::string>{"true", "false"};
                                    }});
  commands.add_placeholder("NAME", {Type::word, "One word. Put it in double quotes if it holds spaces."});
  commands.add_placeholder("WATTS", {Type::decimal, "Watts, from 0 to 1e12, in steps of 0.001."});
  commands.add_placeholder("JOULES", {Type::decimal, "Joules, from 0 to 1e14, in steps of 0.00005."});
  commands.add_placeholder("TEXT", {Type::text, "The rest of the line."});
}

}  // namespace

void add_built_in_commands(Commands& commands) {
  add_common_placeholders(commands);
  add_help_commands(commands);
  add_caller_commands(commands);
  add_world_commands(commands);
  add_block_commands(commands);
  add_block_run_commands(commands);
  add_block_catalog_commands(commands);
  add_function_commands(commands);
  add_multiblock_commands(commands);
  add_assembly_commands(commands);
  add_export_commands(commands);
  add_signal_commands(commands);
  add_power_commands(commands);
  add_area_commands(commands);
  add_store_commands(commands);
  add_pipe_commands(commands);
  add_resource_commands(commands);
  add_ingredient_commands(commands);
  add_recipe_commands(commands);
  add_machine_commands(commands);
  add_statistics_commands(commands);
  add_history_commands(commands);
  add_client_commands(commands);
  add_stream_commands(commands);
  add_view_commands(commands);
  add_view_search_commands(commands);
}

}  // namespace millwright
