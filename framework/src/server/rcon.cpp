#include "server/rcon.hpp"

#include <list>

#include <boost/endian/conversion.hpp>
#include <fmt/core.h>

#include "server/log.hpp"
#include "server/secret.hpp"
#include "server/session.hpp"

// A packet is three little-endian 32-bit integers (the remaining length, a request id that the response
// echoes, and a type), a body, and two zero bytes.

namespace millwright {
namespace {

constexpr int32_t response_packet_type = 0;
constexpr int32_t command_packet_type = 2;
constexpr int32_t auth_response_packet_type = 2;
constexpr int32_t auth_packet_type = 3;
constexpr int32_t auth_failure_id = -1;

constexpr size_t framing_bytes = 10;
constexpr size_t split_body_bytes = 4096;
/// Larger than the command limit, so that an overlong command gets an error instead of a closed connection.
constexpr size_t max_request_body_bytes = 2 * max_line_bytes;

int32_t read_int32(std::string_view bytes, size_t offset) {
  return boost::endian::load_little_s32(reinterpret_cast<const unsigned char*>(&bytes[offset]));
}

std::string encode_packet(int32_t id, int32_t type, std::string_view body) {
  std::string bytes(12, '\0');
  for (size_t field_index = 0;
       const int32_t field : {static_cast<int32_t>(body.size() + framing_bytes), id, type}) {
    boost::endian::store_little_s32(reinterpret_cast<unsigned char*>(&bytes[4 * field_index++]), field);
  }
  return bytes.append(body).append(2, '\0');
}

class RconProtocol;

struct RconServerState {
  RconOptions options;
  /// Oldest first.
  std::list<RconProtocol*> connections;
};

class RconProtocol final : public Protocol, private SessionTransport {
public:
  RconProtocol(Stream& stream, EventLoop& loop, SessionManager& session_manager,
               std::shared_ptr<RconServerState> server_state)
      : stream_(stream),
        server_state_(std::move(server_state)),
        timer_(loop),
        session_(session_manager, *this, 3) {
    server_state_->connections.push_back(this);
    restart_idle_timer(server_state_->options.login_timeout);
  }
  ~RconProtocol() override { server_state_->connections.remove(this); }

  /// Whether this connection may be closed to admit a new one. After a failed login it keeps its slot until
  /// `failed_login_delay` expires, which limits the rate of password attempts across all connections.
  bool is_evictable() const { return !logged_in_ && !login_failed_; }
  void disconnect_client() override {
    server_state_->connections.remove(this);
    stream_.close();
  }

  /// Processes one packet at a time, so that each response has its request's id and an end marker is answered
  /// last.
  bool receive_input(std::string_view& input, bool end_of_input) override {
    if (login_failed_ || !session_.is_idle() || !session_.is_ready()) return false;
    const auto length = input.size() < 4 ? framing_bytes : static_cast<uint32_t>(read_int32(input, 0));
    if (length < framing_bytes || length > max_request_body_bytes + framing_bytes) {
      disconnect_client();
      return false;
    }
    if (input.size() < length + 4) {
      if (end_of_input) stream_.close_after_flush();
      return true;
    }
    request_id_ = read_int32(input, 4);
    handle_packet(read_int32(input, 8), input.substr(12, length - framing_bytes));
    input.remove_prefix(length + 4);
    stream_.schedule_receive();
    return false;
  }

private:
  void handle_packet(int32_t type, std::string_view body) {
    if (type == auth_packet_type) return log_in(body);
    if (!logged_in_) return reject_login();
    restart_idle_timer(server_state_->options.idle_timeout);
    if (type != command_packet_type)
      return send_output(type == response_packet_type ? "" : fmt::format("Unknown request {:x}", type));
    if (is_blank_or_comment(body)) return send_output("");
    session_.submit_command(body);
    session_.flush_output();
  }

  void log_in(std::string_view password) {
    logged_in_ = matches_secret(password, server_state_->options.password);
    if (!logged_in_) return reject_login();
    log_debug("An RCON client logged in");
    restart_idle_timer(server_state_->options.idle_timeout);
    stream_.send_bytes(encode_packet(request_id_, auth_response_packet_type, ""));
  }

  void reject_login() {
    log_warning("An RCON login failed");
    login_failed_ = true;
    timer_.schedule_after(server_state_->options.failed_login_delay, [this] {
      stream_.send_bytes(encode_packet(auth_failure_id, auth_response_packet_type, ""));
      stream_.close_after_flush();
    });
  }

  void restart_idle_timer(std::chrono::milliseconds timeout) {
    timer_.schedule_after(
        timeout, [=, this] { session_.is_idle() ? disconnect_client() : restart_idle_timer(timeout); });
  }

  void send_output(std::string text) override {
    while (text.ends_with('\n')) text.pop_back();
    std::string packets;
    std::string_view remaining = text;
    do {
      size_t size = std::min(remaining.size(), split_body_bytes);
      // Some clients decode each packet separately, so a character, which has at most three continuation
      // bytes, is not split. Others take a shorter body for the last one, so the split moves forward.
      const size_t max_size = std::min(remaining.size(), split_body_bytes + 3);
      while (size < max_size && !is_utf8_lead_byte(remaining[size])) ++size;
      packets += encode_packet(request_id_, response_packet_type, remaining.substr(0, size));
      remaining.remove_prefix(size);
    } while (!remaining.empty());
    stream_.send_bytes(std::move(packets));
  }
  size_t get_unsent_bytes() const override { return stream_.get_unsent_bytes(); }
  size_t get_kernel_backlog() override { return stream_.get_kernel_backlog(); }
  bool is_abandoned() override { return stream_.is_abandoned(); }
  void resume_input() override { stream_.schedule_receive(); }
  bool supports_events() const override { return false; }

  Stream& stream_;
  std::shared_ptr<RconServerState> server_state_;
  Timer timer_;
  Session session_;
  int32_t request_id_ = 0;
  bool logged_in_ = false;
  bool login_failed_ = false;
};

}  // namespace

EventLoop::ProtocolFactory create_rcon_protocol_factory(EventLoop& loop, SessionManager& session_manager,
                                                        RconOptions options) {
  const auto server_state = std::make_shared<RconServerState>(RconServerState{std::move(options)});
  return [&loop, &session_manager, server_state](Stream& stream) -> std::unique_ptr<Protocol> {
    if (server_state->connections.size() >= server_state->options.max_connections) {
      const auto evictable = std::ranges::find_if(server_state->connections, &RconProtocol::is_evictable);
      if (evictable == server_state->connections.end()) return nullptr;
      (*evictable)->disconnect_client();
    }
    return std::make_unique<RconProtocol>(stream, loop, session_manager, server_state);
  };
}

}  // namespace millwright
