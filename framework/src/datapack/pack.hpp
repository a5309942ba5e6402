#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/diagnostics.hpp"
#include "datapack/listing.hpp"
#include "state/rows.hpp"

namespace millwright {

/// A snapshot of the files of a pack that Millwright uses.
struct Pack {
  /// The directory name, or the archive name without `.zip` or `.jar`.
  std::string name;
  /// The directory or zip path, followed by the wrapper directory inside the zip, if any.
  std::string location;
  std::string description;
  /// File contents by pack-relative path. Empty for a disabled pack. It has `pack.mcmeta` only if that
  /// affects definitions.
  std::map<std::string, std::string> files;

  /// Returns the name that diagnostics use for the pack-relative `path`.
  std::string get_display_path(std::string_view path) const { return location + '/' + std::string(path); }
  friend bool operator==(const Pack&, const Pack&) = default;
};

/// The packs from which a world's definitions are loaded.
struct Packs {
  /// Sorted by name, which is the load order.
  std::vector<Pack> all;
  std::set<std::string> disabled;
  /// Whether this is a world's copy that a release with an earlier save format loaded last.
  bool is_from_earlier_format = false;

  /// For an archive, `name` may include or omit the extension.
  const Pack* find(std::string_view name) const;
  friend bool operator==(const Packs& left, const Packs& right) {
    return left.all == right.all && left.disabled == right.disabled;
  }
};

inline constexpr uint64_t max_pack_bytes = uint64_t{1} << 30U;

/// Returns `path` as an absolute path with no `.`, `..` or trailing slash, so that its last component is the
/// file or directory name.
std::string normalize_path(const std::string& path);

/// Reads the packs at `search_paths`, each of which is a pack (a directory, zip or jar) or a directory of
/// packs.
Packs read_packs(std::span<const std::string> search_paths, std::set<std::string> disabled,
                 Diagnostics& diagnostics);

/// Lists the textures of the enabled packs at `search_paths` by id. A later pack overrides an earlier one,
/// and a pack that cannot be read is skipped. Textures are not part of a Pack, so a world does not save them.
std::map<std::string, ListedFile> list_textures(std::span<const std::string> search_paths,
                                                const std::set<std::string>& disabled);

/// Reads the copy stored in a world's save. Returns nullopt if the world has never loaded packs.
std::optional<Packs> read_saved_packs(RowReader& reader);
/// Updates the stored copy from `before` to `after`, writing only the differences.
void write_pack_changes(const Packs& before, const Packs& after, RowWriter& writer);

}  // namespace millwright
