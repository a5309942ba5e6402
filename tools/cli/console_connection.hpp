#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/value.hpp"
#include "storage/files.hpp"

namespace millwright {

/// The client side of the console socket. Enables envelopes, so that every line from the server is JSON and
/// reply text cannot be mistaken for a failure or an event.
class ConsoleConnection {
public:
  struct Message {
    enum class Kind : uint8_t { reply, failure, event, progress };

    bool is_response() const { return kind == Kind::reply || kind == Kind::failure; }

    Kind kind;
    /// A reply's lines, or an event's JSON, ending in a line feed.
    std::string text;
    Value value;
  };

  /// `format` is the argument of the `format` command. Throws if no server is listening at `socket_path`.
  ConsoleConnection(const std::string& socket_path, std::string_view format);

  /// Queues `line`. Precondition: it is not blank or a comment.
  void send_command(std::string_view line);
  size_t get_unsent_bytes() const { return output_.size(); }
  size_t get_pending_reply_count() const { return pending_reply_count_; }
  /// Whether the server has disconnected and every received message has been consumed.
  bool is_closed() const { return closed_ && input_.find('\n', consumed_bytes_) == std::string::npos; }

  /// Blocks until I/O is possible or a signal arrives, then sends and receives. Returns whether
  /// `extra_descriptor`, unless it is -1, is readable.
  bool poll_io(int extra_descriptor = -1);
  /// Removes and returns the next received message, if any.
  std::optional<Message> pop_message();
  /// Sends `line` and waits for its response, discarding other messages. Throws if the server disconnects.
  Message run_command(std::string_view line);

private:
  FileDescriptor socket_;
  std::string output_;
  std::string input_;
  size_t consumed_bytes_ = 0;
  size_t search_offset_ = 0;
  size_t pending_reply_count_ = 0;
  bool closed_ = false;
};

}  // namespace millwright
