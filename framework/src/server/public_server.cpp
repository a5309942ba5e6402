#include "machinery/host_interface.hpp"
#include "millwright/server/server.hpp"
#include "server/server.hpp"

namespace millwright {

struct Server::State {
  explicit State(ServerOptions options) : runtime(std::move(options)) {}

  ServerRuntime runtime;
  HostInterface host{runtime.commands()};
};

Server::Server(ServerOptions options) : state_(std::make_unique<State>(std::move(options))) {}

Server::~Server() = default;

void Server::run() {
  state_->runtime.run();
}

void Server::stop() {
  state_->runtime.get_loop().post([&runtime = state_->runtime] { runtime.stop(); });
}

SimulationHandle& Server::simulation() const {
  return state_->host;
}

CommandRegistry& Server::commands() const {
  return state_->host;
}

}  // namespace millwright
