#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "datapack/pack.hpp"

// Helpers shared by the pack-authoring subcommands.

namespace millwright {

/// Reports an error if `pack_paths` contain no pack, whereas a server may start with none.
Packs read_required_packs(const std::vector<std::string>& pack_paths, Diagnostics& diagnostics);

/// Returns, for example, "1 pack" or "2 packs".
std::string format_count_with_noun(size_t count, std::string_view noun);

/// Creates or replaces the file at `path`, and creates its parent directories. Throws on failure.
void write_output_file(const std::string& path, std::string_view bytes);

}  // namespace millwright
