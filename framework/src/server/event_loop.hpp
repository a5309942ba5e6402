#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "storage/files.hpp"

// The event loop and its byte streams. This header avoids including Asio, which is slow to compile.

namespace boost::asio {
class io_context;
}

namespace millwright {

using SteadyClock = std::chrono::steady_clock;
using Instant = SteadyClock::time_point;

/// One end of a connection, as used by its Protocol. No method calls the Protocol synchronously.
class Stream {
public:
  virtual ~Stream() = default;

  /// Never blocks. `bytes` are discarded if the peer has stopped receiving.
  virtual void send_bytes(std::string bytes) = 0;
  virtual size_t get_unsent_bytes() const = 0;
  /// See get_send_queue_bytes.
  virtual size_t get_kernel_backlog() { return 0; }
  /// See has_peer_closed.
  virtual bool is_abandoned() { return false; }
  /// Schedules a call to Protocol::receive_input on a later loop iteration.
  virtual void schedule_receive() = 0;
  /// Closes the connection once all queued output is sent.
  virtual void close_after_flush() = 0;
  virtual void close() = 0;
  /// Closes when the peer has closed both directions, which a read cannot distinguish from a half-close.
  virtual void close_on_hangup() = 0;
};

/// Interprets the bytes of one connection, and has the same lifetime as the connection.
class Protocol {
public:
  virtual ~Protocol() = default;

  /// Removes the consumed prefix from `input`, and returns whether to read more. `end_of_input` means that no
  /// more bytes will arrive. Called after bytes are received or sent, and after Stream::schedule_receive.
  virtual bool receive_input(std::string_view& input, bool end_of_input) = 0;
};

/// Only `post` is thread-safe. Other methods must be called on the thread that calls `run`.
class EventLoop {
public:
  EventLoop();
  ~EventLoop();

  /// For transports that need more than a Stream.
  boost::asio::io_context& get_io_context();

  /// Runs `callback` on a later loop iteration. Thread-safe.
  void post(std::function<void()> callback);
  /// Calls `callback` on SIGINT, SIGTERM and SIGHUP.
  void on_stop_signal(std::function<void()> callback);

  /// Returns null to reject the connection.
  using ProtocolFactory = std::function<std::unique_ptr<Protocol>(Stream&)>;
  void add_listener(FileDescriptor listener, ProtocolFactory protocol_factory);

  /// Makes the loop poll instead of sleeping for `duration`. Used when work is expected imminently.
  void busy_poll_for(SteadyClock::duration duration);

  /// Called before each loop iteration. Timers are checked only after every ready connection has been served,
  /// which with many clients is too late for a tick.
  std::function<void(Instant)> on_iteration = [](Instant) {};

  /// Returns after `stop`.
  void run();
  void stop();
  /// Runs until `is_done` returns true or `timeout` expires, then closes every stream and listener.
  void drain_connections(const std::function<bool()>& is_done, SteadyClock::duration timeout);

private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A one-shot timer that calls back on the event loop, unless it is rescheduled, cancelled or destroyed
/// first.
class Timer {
public:
  explicit Timer(EventLoop& loop);
  Timer(const Timer&) = delete;
  ~Timer();

  void schedule_at(Instant deadline, std::function<void()> callback);
  void schedule_after(SteadyClock::duration delay, std::function<void()> callback) {
    schedule_at(SteadyClock::now() + delay, std::move(callback));
  }
  void cancel();

private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace millwright
