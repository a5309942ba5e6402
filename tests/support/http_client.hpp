#pragma once

#include <map>

#include "support/server_fixture.hpp"

namespace millwright {

struct HttpTestResponse {
  int status;
  std::map<std::string, std::string> headers;
  std::string body;

  std::string get_json_field(std::string_view path) const {
    return get_field(parse_json(body).value.value(), path);
  }
};

inline const std::string localhost_headers = "Host: localhost\r\n";
inline const std::string authorized_headers = localhost_headers + "Authorization: Bearer sesame\r\n";

class HttpClient : public Client {
public:
  explicit HttpClient(uint16_t port) : Client(connect_loopback(port)) {}

  HttpTestResponse read_response(bool has_body = true) {
    HttpTestResponse response{std::stoi(read_line().substr(9))};
    for (std::string header = read_line(); header != "\r"; header = read_line()) {
      const size_t colon = header.find(':');
      response.headers[to_lowercase(header.substr(0, colon))] =
          trim(header.substr(colon + 1, header.size() - colon - 2));
    }
    if (has_body) response.body = read(std::stoul(response.headers.at("content-length")));
    return response;
  }
  HttpTestResponse send_get(const std::string& path, const std::string& headers = localhost_headers) {
    write("GET " + path + " HTTP/1.1\r\n" + headers + "\r\n");
    return read_response();
  }
  HttpTestResponse post_command(const std::string& command, const std::string& headers = authorized_headers) {
    write("POST /command HTTP/1.1\r\n" + headers + "Content-Length: " + to_text(command.size()) + "\r\n\r\n" +
          command);
    return read_response();
  }
  void send_upgrade_request() const {
    write("GET /console HTTP/1.1\r\n" + authorized_headers +
          "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
          "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n");
  }
  /// Returns the status of the response.
  int upgrade_to_websocket() {
    send_upgrade_request();
    return read_response(false).status;
  }
};

/// Starts `server` with HTTP on a free port, and returns that port.
inline uint16_t start_with_http(ServerFixture& server, std::vector<std::string> options) {
  options.insert(options.end(), {"--http-port", "0"});
  server.start(options);
  return server.read_logged_port("HTTP is at http://127.0.0.1:");
}

}  // namespace millwright
