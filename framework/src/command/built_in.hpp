#pragma once

// The list of this layer's command families. Each add_NAME function is defined in NAME.cpp.

namespace millwright {

class Commands;

void add_built_in_commands(Commands& commands);

void add_caller_commands(Commands& commands);
void add_client_commands(Commands& commands);
void add_history_commands(Commands& commands);
void add_stream_commands(Commands& commands);
void add_help_commands(Commands& commands);
void add_world_commands(Commands& commands);
void add_block_commands(Commands& commands);
void add_block_run_commands(Commands& commands);
void add_block_catalog_commands(Commands& commands);
void add_view_commands(Commands& commands);
void add_view_search_commands(Commands& commands);
void add_function_commands(Commands& commands);
void add_multiblock_commands(Commands& commands);
void add_assembly_commands(Commands& commands);
void add_export_commands(Commands& commands);
void add_signal_commands(Commands& commands);
void add_power_commands(Commands& commands);
void add_area_commands(Commands& commands);
void add_store_commands(Commands& commands);
void add_pipe_commands(Commands& commands);
void add_resource_commands(Commands& commands);
void add_ingredient_commands(Commands& commands);
void add_recipe_commands(Commands& commands);
void add_machine_commands(Commands& commands);
void add_statistics_commands(Commands& commands);

}  // namespace millwright
