#include "viewer_files.hpp"

// bundle.js writes viewer_files.inc.

namespace millwright {

#ifdef MILLWRIGHT_HAS_VIEWER

std::span<const StaticFile> get_viewer_files() {
  using namespace std::string_view_literals;
  static constexpr StaticFile files[] = {
#include "viewer_files.inc"
  };
  return files;
}

#else

std::span<const StaticFile> get_viewer_files() {
  return {};
}

#endif

}  // namespace millwright
