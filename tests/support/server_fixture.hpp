#pragma once

#include <array>
#include <memory>

#include <arpa/inet.h>
#include <sys/socket.h>

#include "server/sockets.hpp"

#include "support/process.hpp"
#include "support/value_path.hpp"

namespace millwright {

inline FileDescriptor connect_loopback(uint16_t port) {
  FileDescriptor client(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  check_syscall(connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)),
                "connect");
  return client;
}

/// A connection to a console socket. Throws if the server does not respond within test_timeout.
class Client {
public:
  /// Thrown when the server has closed the connection.
  struct ConnectionClosed : std::runtime_error {
    ConnectionClosed() : std::runtime_error("the server closed the connection") {}
  };

  explicit Client(FileDescriptor socket) : socket_(std::move(socket)) {
    const timeval timeout{test_timeout.count(), 0};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
      setsockopt(get_descriptor(), SOL_SOCKET, option, &timeout, sizeof(timeout));
  }
  int get_descriptor() const { return socket_.get(); }

  void write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t sent = ::send(get_descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent < 0) throw_socket_error();
      bytes.remove_prefix(sent);
    }
  }
  void send_line(const std::string& line) const { write(line + '\n'); }

  /// Returns whether the socket has bytes to receive, without waiting.
  bool has_input() const {
    char byte = 0;
    return recv(get_descriptor(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) > 0;
  }
  std::string read(size_t size) {
    while (input_.size() - read_offset_ < size) fill_buffer();
    return input_.substr(std::exchange(read_offset_, read_offset_ + size), size);
  }
  /// Returns the next line without its line feed.
  std::string read_line() {
    while (input_.find('\n', read_offset_) == std::string::npos) fill_buffer();
    std::string text = read(input_.find('\n', read_offset_) - read_offset_);
    ++read_offset_;
    return text;
  }
  /// Reads until the server closes the connection.
  std::string read_to_end() try {
    for (;;) fill_buffer();
  } catch (const ConnectionClosed&) {
    return read(input_.size() - read_offset_);
  }

  /// Reads the next line and parses it as JSON.
  Value read_json_line() { return parse_json(read_line()).value.value(); }
  /// Reads the next reply. Events received before it are appended to `events`.
  Value read_reply() {
    Value value = read_json_line();
    while (value.find("event") != nullptr) events.push_back(std::exchange(value, read_json_line()));
    return value;
  }
  Value try_run(const std::string& line) {
    send_line(line);
    return read_reply();
  }
  /// Runs `line` and returns its data. Throws if the command fails.
  Value run(const std::string& line) {
    const Value reply = try_run(line);
    if (reply.find("data") == nullptr) throw std::runtime_error(line + ": " + to_json(reply));
    return *reply.find("data");
  }
  std::string query_field(const std::string& line, std::string_view path) {
    return get_field(run(line), path);
  }
  int64_t query_integer(const std::string& line, std::string_view path) {
    return std::stoll(query_field(line, path));
  }
  /// Runs `line` and returns its error code, or `ok`.
  std::string run_for_code(const std::string& line) {
    const Value reply = try_run(line);
    return reply.find("error") != nullptr ? get_field(reply, "error.code") : "ok";
  }

  std::vector<Value> events;

private:
  [[noreturn]] static void throw_socket_error() {
    if (errno == EAGAIN) throw std::runtime_error("timed out waiting for the server");
    throw ConnectionClosed();
  }

  void fill_buffer() {
    std::array<char, 1U << 16U> buffer;
    const ssize_t size = recv(get_descriptor(), buffer.data(), buffer.size(), 0);
    if (size == 0) throw ConnectionClosed();
    if (size < 0) throw_socket_error();
    input_.erase(0, std::exchange(read_offset_, 0)).append(buffer.data(), size);
  }

  FileDescriptor socket_;
  std::string input_;
  size_t read_offset_ = 0;
};

/// A world in a temporary directory, served by the `millwright` executable. A test that uses this must depend
/// on the target `millwright` and link millwright::server.
class ServerFixture {
public:
  /// Writes `text` to `path`, such as `a/blocks/b.json`, under the `data/` directory of `pack`.
  ServerFixture& define(const std::string& path, std::string_view text, const std::string& pack = "pack") {
    write_file(world + "/datapacks/" + pack + "/data/" + path, text);
    return *this;
  }

  /// Kills any previous server and starts `millwright serve`, without waiting for it to be ready.
  Process& launch(const std::vector<std::string>& options = {"--frozen"}) {
    std::vector<std::string> command_line = command_prefix;
    command_line.insert(command_line.end(), {program_path, "serve", world});
    command_line.insert(command_line.end(), options.begin(), options.end());
    process.reset();
    return process.emplace(std::move(command_line));
  }
  /// Like launch, but waits until the server is ready and returns a client.
  Client start(const std::vector<std::string>& options = {"--frozen"}) {
    launch(options);
    wait_until([&] { return !process->is_running() || read_log().find("Ready") != std::string::npos; });
    if (!process->is_running()) throw std::runtime_error("the server did not start:\n" + read_log());
    return connect();
  }

  /// Returns a client in JSON mode.
  Client connect() const {
    Client client = connect_raw();
    client.run("format json");
    return client;
  }
  Client connect_raw() const { return Client(connect_unix(get_default_socket_path(world))); }
  std::string read_log() const { return process->read_output(); }
  /// Returns the port number that follows `prefix` in the log.
  uint16_t read_logged_port(std::string_view prefix) const {
    const std::string log = read_log();
    return std::stoi(log.substr(log.find(prefix) + prefix.size()));
  }

  TempDirectory directory;
  std::string world = directory / "world";
  std::string program_path = get_program_path();
  /// Arguments that precede the executable, such as `env NAME=VALUE`.
  std::vector<std::string> command_prefix;
  std::optional<Process> process;
};

}  // namespace millwright
