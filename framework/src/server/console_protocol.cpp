#include "server/console_protocol.hpp"

#include "server/session.hpp"
#include "server/task_scheduler.hpp"

namespace millwright {
namespace {

class ConsoleProtocol final : public Protocol, private SessionTransport {
public:
  ConsoleProtocol(Stream& stream, SessionManager& session_manager, int permission_level)
      : stream_(stream), session_(session_manager, *this, permission_level) {}

  bool receive_input(std::string_view& input, bool end_of_input) override {
    const Instant deadline = SteadyClock::now() + time_slice;
    const size_t initial_size = input.size();
    bool needs_input = false;
    while (!needs_input && session_.is_ready() && (input.empty() || SteadyClock::now() < deadline)) {
      needs_input = !consume_line(input);
    }
    if (needs_input && end_of_input) handle_end_of_input(input);
    session_.flush_output();
    waiting_for_session_ = !needs_input || end_of_input;
    if (!needs_input && session_.is_ready()) {
      const auto consumed_size = std::max<int64_t>(initial_size - input.size(), 1);
      session_.expect_more_commands(time_slice * std::ssize(input) / consumed_size);
      stream_.schedule_receive();
    }
    if (needs_input && end_of_input && session_.is_idle())
      session_.is_subscribed() ? stream_.close_on_hangup() : stream_.close_after_flush();
    return needs_input;
  }

private:
  /// Returns false if `input` contains no complete line.
  bool consume_line(std::string_view& input) {
    const size_t line_end = input.find('\n', std::exchange(search_offset_, 0));
    if (line_end == std::string_view::npos) {
      // An overlong line is rejected immediately, and its remainder is discarded without buffering.
      if (!discarding_line_ && input.size() > max_line_bytes + 1) {
        session_.submit_command(input);
        discarding_line_ = true;
      }
      if (discarding_line_) input = {};
      search_offset_ = input.size();
      return false;
    }
    std::string_view line = input.substr(0, line_end);
    input.remove_prefix(line_end + 1);
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (!std::exchange(discarding_line_, false) &&
        (line.size() > max_line_bytes || !is_blank_or_comment(line)))
      session_.submit_command(line);
    return true;
  }

  /// An unterminated line is never run, because a truncated command can be a different valid command.
  void handle_end_of_input(std::string_view& input) {
    search_offset_ = 0;
    if (is_blank_or_comment(std::exchange(input, {}))) return;
    session_.send_error(fail<"incomplete_line", "The last line has no line feed, so it was not run">());
  }

  void send_output(std::string text) override { stream_.send_bytes(std::move(text)); }
  size_t get_unsent_bytes() const override { return stream_.get_unsent_bytes(); }
  size_t get_kernel_backlog() override { return stream_.get_kernel_backlog(); }
  bool is_abandoned() override { return stream_.is_abandoned(); }
  void resume_input() override {
    if (waiting_for_session_) stream_.schedule_receive();
  }
  void disconnect_client() override { stream_.close(); }

  Stream& stream_;
  Session session_;
  /// The length of the input prefix that is known to contain no line feed.
  size_t search_offset_ = 0;
  bool discarding_line_ = false;
  /// Whether progress depends on the session, and not only on more input.
  bool waiting_for_session_ = false;
};

}  // namespace

EventLoop::ProtocolFactory create_console_protocol_factory(SessionManager& session_manager,
                                                           int permission_level) {
  return [&session_manager, permission_level](Stream& stream) {
    return std::make_unique<ConsoleProtocol>(stream, session_manager, permission_level);
  };
}

}  // namespace millwright
