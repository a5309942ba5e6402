#pragma once

#include <optional>

#include "c_api/blocking_committer.hpp"
#include "machinery/host_interface.hpp"
#include "millwright/simulation/machinery.hpp"
#include "server/in_memory_world.hpp"
#include "server/worker.hpp"
#include "storage/files.hpp"

namespace millwright {

/// A world with packs, scripts and an optional save, but no clock, socket or signal handler.
struct HostedWorld {
  /// An empty `options.world` gives a world in memory. Throws std::runtime_error.
  explicit HostedWorld(const ServerOptions& options);

  std::optional<FileDescriptor> directory_lock;
  InMemoryWorld world;
  Worker worker;
  Reloader reloader;
  HostInterface host{world.commands};
  Machinery machinery{host};
  /// Empty for a world in memory.
  std::optional<BlockingCommitter> committer;
};

}  // namespace millwright
