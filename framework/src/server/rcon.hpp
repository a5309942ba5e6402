#pragma once

#include <chrono>
#include <string>

#include "server/event_loop.hpp"

namespace millwright {

class SessionManager;

struct RconOptions {
  std::string password;
  size_t max_connections = 32;
  /// The delay before responding to a wrong password. Clients commonly time out after two seconds.
  std::chrono::milliseconds failed_login_delay = std::chrono::seconds(1);
  std::chrono::milliseconds login_timeout = std::chrono::seconds(10);
  std::chrono::milliseconds idle_timeout = std::chrono::minutes(10);
};

/// Minecraft's RCON protocol, at permission level 3.
EventLoop::ProtocolFactory create_rcon_protocol_factory(EventLoop& loop, SessionManager& session_manager,
                                                        RconOptions options);

}  // namespace millwright
