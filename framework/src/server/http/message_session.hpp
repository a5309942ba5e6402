#pragma once

#include "server/http/api_tokens.hpp"
#include "server/session.hpp"

namespace millwright {

class ServerRuntime;

/// A Session for a transport that carries one command per message. Replies are JSON.
class MessageSession {
public:
  MessageSession(ServerRuntime& server, SessionTransport& transport, TokenScope scope);

  bool is_ready() const { return session_.is_ready(); }
  bool is_waiting_for_stream() const { return session_.is_waiting_for_stream(); }
  /// Every message, even a blank one, gets exactly one reply, so that a client can match replies by order.
  void submit_message(std::string_view message);
  /// Call it when the outlet has sent some of its output.
  void flush() { session_.flush_output(); }

private:
  Session session_;
};

}  // namespace millwright
