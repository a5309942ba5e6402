#pragma once

#include "server/http/http_server.hpp"

namespace millwright {

/// Returns the viewer's page, script and styles, or an empty span if the program was built without them.
std::span<const StaticFile> get_viewer_files();

}  // namespace millwright
