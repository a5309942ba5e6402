#pragma once

#include <cstring>

#include "support/server_fixture.hpp"

namespace millwright {

struct Packet {
  int32_t id;
  int32_t type;
  std::string body;
  friend bool operator==(const Packet&, const Packet&) = default;
};

class RconClient : public Client {
public:
  explicit RconClient(uint16_t port) : Client(connect_loopback(port)) {}

  void send_packet(const Packet& packet) const {
    const std::array header{static_cast<int32_t>(packet.body.size() + 10), packet.id, packet.type};
    write(std::string(reinterpret_cast<const char*>(header.data()), 12) + packet.body + '\0' + '\0');
  }
  Packet read_packet() {
    std::array<int32_t, 3> header{};
    std::memcpy(header.data(), read(12).data(), 12);
    return {header[1], header[2], read(header[0] - 8).substr(0, header[0] - 10)};
  }
  bool log_in(const std::string& password = "sésame") {
    send_packet({7, 3, password});
    return read_packet() == Packet{7, 2, ""};
  }
};

/// Starts `server` with RCON enabled, and returns the RCON port.
inline uint16_t start_with_rcon(ServerFixture& server, std::vector<std::string> options) {
  server.command_prefix = {"env", "MILLWRIGHT_RCON_PASSWORD=sésame"};
  options.insert(options.end(), {"--rcon-port", "0"});
  server.start(options);
  return server.read_logged_port("RCON is at 127.0.0.1 port ");
}

}  // namespace millwright
