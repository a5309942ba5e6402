#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "simulation/sources.hpp"

// The directory layout of a pack. Paths are relative to the pack root, and use `/`.

namespace millwright {

inline constexpr std::string_view pack_meta = "pack.mcmeta";

/// The kind and id that a pack file defines.
struct PackEntry {
  SourceKind kind;
  /// Not yet validated: the path may contain characters that are invalid in an id.
  std::string id;
};

/// Returns nullopt for a file that Millwright ignores. Case-insensitive, so that upper-case paths can be
/// reported.
std::optional<PackEntry> classify_path(std::string_view path);
/// Whether a file of `kind` has no effect until something names it. A Minecraft pack may hold many that
/// nothing does.
bool is_used_on_demand(SourceKind kind);
/// In both functions, `extension` is lower case and includes the dot.
bool is_archive_extension(std::string_view extension);
bool is_pack_extension(std::string_view extension);
/// Whether classify_path could accept any path under `directory`.
bool can_contain_entries(std::string_view directory);
/// For an ignored `directory` of the form `data/NAMESPACE/NAME`, returns the known name of which NAME is a
/// probable typo, or "".
std::string suggest_directory_name(std::string_view directory);

/// Whether `name` is a hidden file or directory, or an artifact of an editor or archiver.
bool is_ignored_file(std::string_view name);

/// Returns `ns:a/b` for the `path` `assets/ns/textures/a/b.png`, and nullopt for any other file.
std::optional<std::string> get_texture_id(std::string_view path);
bool can_contain_textures(std::string_view directory);

}  // namespace millwright
