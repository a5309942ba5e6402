#include "c_api/hosted_world.hpp"

#include "server/log.hpp"

namespace millwright {

HostedWorld::HostedWorld(const ServerOptions& options)
    : directory_lock(options.world.empty() ? std::nullopt : std::optional(lock_directory(options.world))),
      reloader(world.commands, worker, options.loader, get_pack_paths(options)) {
  host.log = log_line;
  if (options.world.empty()) {
    reloader.load_initial_packs(std::nullopt);
    world.simulation.run_load_functions();
    return;
  }
  prepare_world_directory(options, reloader);
  committer.emplace(load_world(options, world.commands, reloader), world.simulation.get_mutable_world());
  if (const std::string error_message = committer->commit(); !error_message.empty())
    throw std::runtime_error(error_message);
}

}  // namespace millwright
