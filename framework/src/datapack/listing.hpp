#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/diagnostics.hpp"

// Lists the files of directories and zip archives, so that size limits are checked before any content is
// read.

namespace millwright {

struct ListedFile {
  /// Relative to the pack root.
  std::string path;
  uint64_t size;
  /// Returns at most about `size` bytes. Throws std::runtime_error on failure.
  std::function<std::string()> read;
};

struct PackListing {
  /// The prefix of file paths in diagnostics.
  std::string root;
  std::vector<ListedFile> files;
};

/// Lists pack.mcmeta and the files under the subdirectories that can contain definitions. Follows symlinks.
PackListing list_directory(const std::string& directory, Diagnostics& diagnostics);
/// Lists the textures of the pack `directory`, skipping what cannot be read. Follows symlinks.
PackListing list_texture_directories(const std::string& directory);
/// Lists every file of a mod. Its root is the pack root, and it need not contain any definitions.
PackListing list_jar(const std::string& jar_path, Diagnostics& diagnostics);
/// Lists every file, with the common wrapper directory, if any, removed from its path.
PackListing list_zip(const std::string& zip_path, Diagnostics& diagnostics);

}  // namespace millwright
