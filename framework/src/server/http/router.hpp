#pragma once

#include <optional>
#include <variant>

#include "server/http/http_server.hpp"
#include "server/http/message_session.hpp"

namespace millwright::web {

/// The field of an absent header is empty.
struct Request {
  std::string_view method;
  std::string_view target;
  std::string_view host;
  std::string_view origin;
  std::string_view authorization;
  bool is_websocket_upgrade = false;
};

struct Response {
  unsigned status = 200;
  std::string body;
  std::string_view content_type = "application/json";
  /// The name and value of the additional header that some status codes require.
  std::pair<std::string_view, std::string_view> extra_header;
};

/// The body has the same JSON structure as the reply to a failed command.
Response create_error_response(unsigned status, std::string_view code, std::string_view message);

/// The body of the request is a command.
struct RunCommand {
  TokenScope scope;
};
struct OpenWebSocket {
  TokenScope scope;
};
using Route = std::variant<Response, RunCommand, OpenWebSocket>;

/// Authorizes and routes requests, and responds to those that run no command. Independent of connections.
class Router {
public:
  /// Generates a new viewer token, and sets `server.viewer_url`.
  Router(ServerRuntime& server, HttpOptions options, uint16_t port);
  Router(const Router&) = delete;

  ServerRuntime& get_server() const { return server_; }
  const HttpOptions& get_options() const { return options_; }
  void log_addresses() const;

  Route route_request(const Request& request) const;

private:
  bool is_allowed_host(std::string_view authority) const;
  bool is_allowed_origin(const Request& request) const;
  /// Returns nullopt if `secret` is not a token of `path`.
  std::optional<TokenScope> find_token_scope(std::string_view path, std::string_view secret) const;
  Route route_authenticated_request(std::string_view path, const Request& request) const;
  Response serve_public_path(std::string_view path) const;
  std::string get_viewer_url() const { return base_url_ + "/#token=" + viewer_token_; }

  ServerRuntime& server_;
  HttpOptions options_;
  const std::string base_url_;
  const std::string viewer_token_;
};

}  // namespace millwright::web
