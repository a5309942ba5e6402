#pragma once

#include <span>
#include <string_view>

namespace millwright {

struct StarterFile {
  std::string_view path;
  std::string_view text;
};

/// Returns the files of starter/ and, under `.vscode/`, those of schemas/. The build embeds them.
std::span<const StarterFile> get_starter_files();

}  // namespace millwright
