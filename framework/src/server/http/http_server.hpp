#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/http/api_tokens.hpp"

namespace millwright {

class ServerRuntime;

/// A viewer file. The referenced data must have static storage duration.
struct StaticFile {
  std::string_view path;
  std::string_view content_type;
  std::string_view bytes;
};

struct HttpOptions {
  std::string address = "127.0.0.1";
  /// 0 selects a free port.
  uint16_t port = 0;
  /// Each authorizes `POST /command` and the WebSocket `/console`. With none, both are disabled.
  std::vector<ApiToken> api_tokens;
  /// The host names, besides `localhost` and `address`, that clients may use for this server.
  std::vector<std::string> allowed_hosts;
  std::span<const StaticFile> viewer_files;

  size_t max_connections = 128;
  /// The time limit for sending a complete request, reading a complete response, or answering a WebSocket
  /// ping.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
};

/// Serves metrics, the viewer, and the console over HTTP and WebSocket, and sets ServerRuntime::viewer_url.
/// Construct it before ServerRuntime::run, and destroy it after `run` returns and before the server.
class HttpServer {
public:
  /// Binds the port immediately, and accepts connections once the world is open. Throws a std::runtime_error
  /// with a message for the administrator.
  HttpServer(ServerRuntime& server, HttpOptions options);
  ~HttpServer();

  uint16_t get_port() const;

private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace millwright
