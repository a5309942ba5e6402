#pragma once

#include <string>

namespace millwright {

class ServerRuntime;

/// Returns the server's metrics in version 0.0.4 of the Prometheus text format. The cost is independent of
/// the world size.
std::string format_metrics(ServerRuntime& server);

}  // namespace millwright
