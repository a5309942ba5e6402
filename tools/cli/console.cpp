#include <array>
#include <cstdlib>
#include <filesystem>

#include <fmt/core.h>
#include <unistd.h>

#include "command/words.hpp"
#include "console_connection.hpp"
#include "core/json.hpp"
#include "progress_bar.hpp"
#include "prompt.hpp"
#include "server/sockets.hpp"
#include "subcommand.hpp"

namespace millwright {
namespace {

/// Reading the script pauses while this many bytes are queued for the server.
constexpr size_t max_unsent_bytes = 1U << 18U;

struct ConsoleOptions {
  std::string world_directory;
  std::string socket_path;
  bool json = false;
  std::vector<std::string> command;
};

/// A single argument is a complete command line. Several are encoded as a JSON array, so that each remains
/// one word regardless of its content.
std::string build_command_line(const std::vector<std::string>& arguments) {
  const std::string_view first_argument = trim(arguments.front());
  if (arguments.size() == 1) {
    if (first_argument.find('\n') == std::string_view::npos) return std::string(first_argument);
    throw std::runtime_error("COMMAND must be one line; pass several commands on standard input");
  }
  Array words = to_array(split(first_argument, ' '));
  words.insert(words.end(), arguments.begin() + 1, arguments.end());
  return to_json(std::move(words));
}

/// Returns an empty string at end of input.
std::string read_chunk(int input_descriptor) {
  std::array<char, 1U << 16U> buffer;
  const int bytes_read = check_syscall(static_cast<int>(read(input_descriptor, buffer.data(), buffer.size())),
                                       "cannot read the script");
  return {buffer.data(), static_cast<size_t>(bytes_read)};
}

/// Pipelines commands to the server, and prints the replies.
class BatchRunner {
public:
  explicit BatchRunner(ConsoleConnection& connection) : connection_(connection) {}

  void add_line(std::string_view line) {
    if (!is_blank_or_comment(line)) connection_.send_command(line);
  }

  /// Sends the lines of `input_descriptor`, unless it is -1. Returns the exit status once every command has a
  /// reply or, with `follow_events`, once the server disconnects.
  int run(int input_descriptor, bool follow_events) {
    while (input_descriptor >= 0 || connection_.get_pending_reply_count() > 0 ||
           (follow_events && !failed_)) {
      if (connection_.poll_io(connection_.get_unsent_bytes() < max_unsent_bytes ? input_descriptor : -1) &&
          !read_lines(input_descriptor))
        input_descriptor = -1;
      print_messages();
      if (!connection_.is_closed()) continue;
      if (connection_.get_pending_reply_count() > 0)
        throw std::runtime_error("the server closed the connection before it replied");
      // A disconnect is not an error if the script has no more commands, as after a final `stop`.
      while (input_descriptor >= 0 && connection_.get_pending_reply_count() == 0 &&
             read_lines(input_descriptor))
        continue;
      if (connection_.get_pending_reply_count() > 0)
        throw std::runtime_error("the server stopped before the end of the script");
      break;
    }
    return failed_ ? 1 : 0;
  }

private:
  /// Returns false at the end of the input.
  bool read_lines(int input_descriptor) {
    std::string text = read_chunk(input_descriptor);
    bool has_more_input = !text.empty();
    // PowerShell writes UTF-16, which is read completely and then decoded. Neither byte of its byte order
    // mark can start UTF-8 text.
    if (std::exchange(at_start_, false) && (text.starts_with('\xff') || text.starts_with('\xfe'))) {
      for (std::string chunk; !(chunk = read_chunk(input_descriptor)).empty();) text += chunk;
      DecodedText decoded = decode_text(text);
      if (!decoded.valid) throw std::runtime_error("the script is not UTF-8 or UTF-16 text");
      text = std::move(decoded.text);
      has_more_input = false;
    }
    if (!has_more_input) text += '\n';
    for (const char byte : text) {
      if (byte == '\n' || byte == '\r') {
        add_line(std::exchange(line_, {}));
      } else if (line_.size() <= max_line_bytes + 1) {
        line_ += byte;
      }
    }
    return has_more_input;
  }

  void print_messages() {
    while (const auto message = connection_.pop_message()) {
      progress_bar_.handle_message(*message);
      failed_ |= message->kind == ConsoleConnection::Message::Kind::failure;
      fmt::print("{}", message->text);
    }
    check_syscall(std::fflush(stdout), "cannot print the replies");
  }

  ConsoleConnection& connection_;
  ProgressBar progress_bar_;
  /// Truncated just past `max_line_bytes`; the server then reports the error.
  std::string line_;
  bool at_start_ = true;
  bool failed_ = false;
};

int run_console_subcommand(const ConsoleOptions& options) {
  const std::string socket_path =
      options.socket_path.empty() ? get_default_socket_path(options.world_directory) : options.socket_path;
  const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  const bool use_color = is_terminal && std::getenv("NO_COLOR") == nullptr;
  ConsoleConnection connection(socket_path, options.json ? "json" : use_color ? "color" : "text");
  // With --socket, WORLD is otherwise unused, so a command passed as WORLD would be silently ignored.
  if (!std::filesystem::is_directory(options.world_directory) &&
      connection.run_command(to_json(Array{"help", options.world_directory})).kind ==
          ConsoleConnection::Message::Kind::reply) {
    throw std::runtime_error(
        fmt::format("'{}' is a command; specify the world directory before it", options.world_directory));
  }
  if (options.command.empty() && is_terminal && isatty(STDIN_FILENO) != 0) {
    return run_prompt(connection, {socket_path, use_color, options.json});
  }
  BatchRunner batch(connection);
  if (options.command.empty()) return batch.run(STDIN_FILENO, false);
  const std::string line = build_command_line(options.command);
  batch.add_line(line);
  const auto words = Words::parse(line);
  return batch.run(-1, words && !words->get_all().empty() && words->get_all().front() == "subscribe");
}

}  // namespace

Subcommand create_console_subcommand() {
  const auto options = std::make_shared<ConsoleOptions>();
  return {"console",
          "Run one command, a script from standard input, or a prompt",
          {
              {"WORLD", &options->world_directory, "The directory of a running world", "", true},
              {"COMMAND", &options->command, "One command. Put -- before one that has a word such as -x"},
              {"--socket", &options->socket_path, "The console socket (default WORLD/console.sock)", "PATH"},
              {"--json", &options->json, "Print each reply as a line of JSON"},
          },
          [options] { return run_console_subcommand(*options); }};
}

}  // namespace millwright
