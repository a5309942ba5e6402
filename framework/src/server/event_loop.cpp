#include "server/event_loop.hpp"

#include <csignal>
#include <deque>
#include <list>
#include <set>
#include <thread>
#include <utility>

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

#include "server/log.hpp"
#include "server/sockets.hpp"

namespace millwright {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Executor = asio::io_context::executor_type;
using GenericStreamProtocol = asio::generic::stream_protocol;
using Socket = asio::basic_stream_socket<GenericStreamProtocol, Executor>;
using Acceptor = asio::basic_socket_acceptor<GenericStreamProtocol, Executor>;

/// A connection's read buffer grows from the minimum to the maximum size while reads fill it.
constexpr size_t min_read_buffer_bytes = 1U << 10U;
constexpr size_t max_read_buffer_bytes = 1U << 16U;

class StreamConnection;
using StreamConnectionSet = std::set<std::shared_ptr<StreamConnection>>;

class StreamConnection final : public Stream, public std::enable_shared_from_this<StreamConnection> {
public:
  StreamConnection(Socket socket, StreamConnectionSet& connections)
      : socket_(std::move(socket)), connections_(connections) {}

  void start_protocol(const EventLoop::ProtocolFactory& protocol_factory) {
    error_code ignored;
    socket_.non_blocking(true, ignored);
    protocol_ = protocol_factory(*this);
    if (!protocol_) return;
    connections_.insert(shared_from_this());
    dispatch_input();
  }

  void send_bytes(std::string bytes) override {
    if (write_closed_ || bytes.empty()) return;
    unsent_bytes_ += bytes.size();
    if (output_.size() > 1 && output_.back().size() < max_read_buffer_bytes) {
      output_.back() += bytes;
    } else {
      output_.push_back(std::move(bytes));
      if (output_.size() == 1) write_output();
    }
  }

  size_t get_unsent_bytes() const override { return unsent_bytes_; }
  size_t get_kernel_backlog() override { return get_send_queue_bytes(socket_.native_handle()); }
  bool is_abandoned() override { return has_peer_closed(socket_.native_handle()); }

  void schedule_receive() override {
    if (std::exchange(receive_scheduled_, true)) return;
    asio::post(socket_.get_executor(), [this, self = shared_from_this()] {
      receive_scheduled_ = false;
      dispatch_input();
    });
  }

  void close_after_flush() override {
    close_pending_ = true;
    if (output_.empty()) close();
  }

  void close() override {
    if (!socket_.is_open()) return;
    error_code ignored;
    socket_.close(ignored);
    stop_sending();
    asio::post(socket_.get_executor(), [self = shared_from_this()] { self->unregister_connection(); });
  }

  void close_on_hangup() override {
    if (std::exchange(awaiting_hangup_, true)) return;
    socket_.async_wait(Socket::wait_error, [self = shared_from_this()](error_code) { self->close(); });
  }

  void unregister_connection() {
    protocol_.reset();
    connections_.erase(shared_from_this());
  }

private:
  void dispatch_input() {
    if (!socket_.is_open() || close_pending_) return;
    std::string_view remaining_input = std::string_view(input_).substr(consumed_bytes_);
    const bool needs_input = protocol_->receive_input(remaining_input, end_of_input_);
    consumed_bytes_ = input_.size() - remaining_input.size();
    if (needs_input && !reading_ && !end_of_input_ && socket_.is_open()) start_read();
  }

  void start_read() {
    reading_ = true;
    socket_.async_read_some(
        asio::buffer(buffer_), [this, self = shared_from_this()](error_code error, size_t bytes_read) {
          reading_ = false;
          end_of_input_ = error.failed();
          input_.erase(0, std::exchange(consumed_bytes_, 0)).append(buffer_, 0, bytes_read);
          if (bytes_read == buffer_.size()) buffer_.resize(std::min(bytes_read * 4, max_read_buffer_bytes));
          dispatch_input();
        });
  }

  /// Writes synchronously as much as the socket accepts, so that a typical reply costs one system call and no
  /// handler.
  void write_output() {
    while (!output_.empty()) {
      error_code error;
      const size_t bytes_written = socket_.write_some(asio::buffer(output_.front()) + write_offset_, error);
      if (error == asio::error::would_block) return wait_until_writable();
      if (error) {
        stop_sending();
        schedule_receive();
        break;
      }
      unsent_bytes_ -= bytes_written;
      write_offset_ += bytes_written;
      if (write_offset_ < output_.front().size()) continue;
      output_.pop_front();
      write_offset_ = 0;
    }
    if (close_pending_) close();
  }

  void wait_until_writable() {
    socket_.async_wait(Socket::wait_write, [this, self = shared_from_this()](error_code) {
      write_output();
      dispatch_input();
    });
  }

  /// Input that the peer sent before disconnecting is still read.
  void stop_sending() {
    write_closed_ = true;
    output_.clear();
    unsent_bytes_ = 0;
  }

  Socket socket_;
  StreamConnectionSet& connections_;
  std::unique_ptr<Protocol> protocol_;

  std::string buffer_ = std::string(min_read_buffer_bytes, '\0');
  std::string input_;
  size_t consumed_bytes_ = 0;
  bool reading_ = false;
  bool end_of_input_ = false;
  bool receive_scheduled_ = false;

  std::deque<std::string> output_;
  /// The offset into output_.front().
  size_t write_offset_ = 0;
  size_t unsent_bytes_ = 0;
  bool write_closed_ = false;
  bool close_pending_ = false;
  bool awaiting_hangup_ = false;
};

struct StreamListener {
  StreamListener(EventLoop& loop, FileDescriptor socket, EventLoop::ProtocolFactory protocol_factory,
                 StreamConnectionSet& connections)
      : acceptor(loop.get_io_context().get_executor(), GenericStreamProtocol(AF_UNSPEC, 0), socket.release()),
        protocol_factory(std::move(protocol_factory)),
        connections(connections),
        retry_timer(loop) {}

  void accept_next_connection() {
    acceptor.async_accept([this](error_code error, Socket socket) {
      if (error) {
        // The likely cause is descriptor exhaustion, so an immediate retry would busy-loop.
        log_warning("Cannot accept a connection: " + error.message());
        return retry_timer.schedule_after(std::chrono::seconds(1), [this] { accept_next_connection(); });
      }
      std::make_shared<StreamConnection>(std::move(socket), connections)->start_protocol(protocol_factory);
      accept_next_connection();
    });
  }

  Acceptor acceptor;
  EventLoop::ProtocolFactory protocol_factory;
  StreamConnectionSet& connections;
  Timer retry_timer;
};

}  // namespace

struct EventLoop::State {
  asio::io_context context{1};
  asio::signal_set signals{context};
  StreamConnectionSet connections;
  std::list<StreamListener> listeners;
  Instant busy_poll_deadline;
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}
EventLoop::~EventLoop() = default;

asio::io_context& EventLoop::get_io_context() {
  return state_->context;
}

void EventLoop::post(std::function<void()> callback) {
  asio::post(state_->context, std::move(callback));
}

void EventLoop::on_stop_signal(std::function<void()> callback) {
  state_->signals.add(SIGINT);
  state_->signals.add(SIGTERM);
  // Under nohup SIGHUP is already ignored; keep it ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) state_->signals.add(SIGHUP);
  state_->signals.async_wait([stop = std::move(callback)](error_code error, int) {
    if (!error) stop();
  });
}

void EventLoop::add_listener(FileDescriptor listener, ProtocolFactory protocol_factory) {
  state_->listeners.emplace_back(*this, std::move(listener), std::move(protocol_factory), state_->connections)
      .accept_next_connection();
}

void EventLoop::run() {
  const auto work_guard = asio::make_work_guard(state_->context);
  while (!state_->context.stopped()) {
    const Instant now = SteadyClock::now();
    on_iteration(now);
    if (now >= state_->busy_poll_deadline) {
      state_->context.run_one();
    } else if (state_->context.poll_one() == 0) {
      std::this_thread::yield();
    }
  }
}

void EventLoop::busy_poll_for(SteadyClock::duration duration) {
  state_->busy_poll_deadline = SteadyClock::now() + duration;
}

void EventLoop::stop() {
  state_->context.stop();
}

void EventLoop::drain_connections(const std::function<bool()>& is_done, SteadyClock::duration timeout) {
  const Instant deadline = SteadyClock::now() + timeout;
  state_->context.restart();
  while (!is_done() && state_->context.run_one_until(deadline) > 0) continue;
  state_->listeners.clear();
  for (const auto& connection : StreamConnectionSet(state_->connections)) {
    connection->close();
    connection->unregister_connection();
  }
}

struct Timer::State {
  asio::basic_waitable_timer<SteadyClock, asio::wait_traits<SteadyClock>, Executor> timer;
  /// Asio cannot cancel a wait that has already expired, so each handler checks that its generation is
  /// current.
  uint64_t generation = 0;
};

Timer::Timer(EventLoop& loop) : state_(new State{decltype(State::timer)(loop.get_io_context())}) {}

Timer::~Timer() {
  ++state_->generation;
}

void Timer::schedule_at(Instant deadline, std::function<void()> callback) {
  state_->timer.expires_at(deadline);
  state_->timer.async_wait([weak = std::weak_ptr(state_), generation = ++state_->generation,
                            callback = std::move(callback)](error_code) {
    if (const auto state = weak.lock(); state && state->generation == generation) callback();
  });
}

void Timer::cancel() {
  ++state_->generation;
}

}  // namespace millwright
