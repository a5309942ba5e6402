#include "console_connection.hpp"

#include <array>
#include <system_error>

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/json.hpp"
#include "server/sockets.hpp"

namespace millwright {
namespace {

FileDescriptor connect_to_server(const std::string& socket_path) try {
  return connect_unix(socket_path);
} catch (const std::system_error& error) {
  if (error.code() == std::errc::permission_denied) throw;
  throw std::runtime_error(
      fmt::format("no server is running at {} ({}). Start one with `millwright serve WORLD`", socket_path,
                  error.code().message()));
}

}  // namespace

ConsoleConnection::ConsoleConnection(const std::string& socket_path, std::string_view format)
    : socket_(connect_to_server(socket_path)) {
  run_command("envelope");
  run_command(fmt::format("format {}", format));
}

void ConsoleConnection::send_command(std::string_view line) {
  output_.append(line) += '\n';
  ++pending_reply_count_;
}

bool ConsoleConnection::poll_io(int extra_descriptor) {
  const auto poll_events = static_cast<short>(output_.empty() ? POLLIN : POLLIN | POLLOUT);
  std::array<pollfd, 2> poll_descriptors{{{socket_.get(), poll_events}, {extra_descriptor, POLLIN}}};
  if (poll(poll_descriptors.data(), poll_descriptors.size(), -1) < 0) return false;
  if ((poll_descriptors[0].revents & POLLOUT) != 0) {
    const ssize_t bytes_sent =
        ::send(socket_.get(), output_.data(), output_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (bytes_sent > 0) output_.erase(0, bytes_sent);
  }
  if ((poll_descriptors[0].revents & ~POLLOUT) != 0) {
    std::array<char, 1U << 16U> buffer;
    const ssize_t bytes_read = read(socket_.get(), buffer.data(), buffer.size());
    closed_ = bytes_read <= 0;
    search_offset_ -= consumed_bytes_;
    input_.erase(0, std::exchange(consumed_bytes_, 0)).append(buffer.data(), closed_ ? 0 : bytes_read);
  }
  return poll_descriptors[1].revents != 0;
}

std::optional<ConsoleConnection::Message> ConsoleConnection::pop_message() {
  const size_t line_end = input_.find('\n', search_offset_);
  search_offset_ = line_end == std::string::npos ? input_.size() : line_end + 1;
  if (line_end == std::string::npos) return std::nullopt;
  std::string line = input_.substr(consumed_bytes_, search_offset_ - consumed_bytes_);
  consumed_bytes_ = search_offset_;
  std::optional<Value> value = parse_json(line).value;
  if (!value) throw std::runtime_error("the process listening on this socket is not a Millwright server");
  if (value->find("event") != nullptr)
    return Message{Message::Kind::event, std::move(line), std::move(*value)};
  const Value* text = value->find("text");
  if (text == nullptr) return Message{Message::Kind::progress, "", std::move(*value)};
  --pending_reply_count_;
  return Message{*value->find("ok")->get<bool>() ? Message::Kind::reply : Message::Kind::failure,
                 *text->get<std::string>()};
}

ConsoleConnection::Message ConsoleConnection::run_command(std::string_view line) {
  for (send_command(line); !is_closed(); poll_io()) {
    while (auto message = pop_message()) {
      if (message->is_response()) return std::move(*message);
    }
    if (closed_) break;
  }
  throw std::runtime_error("the server closed the connection");
}

}  // namespace millwright
