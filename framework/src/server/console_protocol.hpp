#pragma once

#include "server/event_loop.hpp"

namespace millwright {

class SessionManager;

/// The console socket protocol: one command per line.
EventLoop::ProtocolFactory create_console_protocol_factory(SessionManager& session_manager,
                                                           int permission_level);

}  // namespace millwright
