#include "server/http/message_session.hpp"

#include "server/server.hpp"

namespace millwright {

MessageSession::MessageSession(ServerRuntime& server, SessionTransport& transport, TokenScope scope)
    : session_(server.get_session_manager(), transport, scope.level) {
  session_.format = Format::json;
  session_.is_read_only = scope.is_read_only;
}

void MessageSession::submit_message(std::string_view message) {
  while (message.ends_with('\n') || message.ends_with('\r')) message.remove_suffix(1);
  const bool is_json = trim(message).starts_with('[') || is_request_line(message);
  if (is_json || message.find('\n') == std::string_view::npos) {
    session_.submit_command(message);
  } else {
    session_.send_error(fail<"usage.lines", "The message has several lines; expected one command">());
  }
  session_.flush_output();
}

}  // namespace millwright
