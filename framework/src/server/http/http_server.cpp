#include "server/http/http_server.hpp"

#include <list>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "server/http/router.hpp"
#include "server/log.hpp"
#include "server/server.hpp"

// The only file that includes Beast, which is slow to compile. It performs I/O; Router does routing and
// authorization.

namespace millwright {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
namespace websocket = boost::beast::websocket;
using asio::ip::tcp;
using boost::system::error_code;
using Socket = asio::basic_stream_socket<tcp, asio::io_context::executor_type>;
using BeastRequest = http::request<http::string_body>;

/// Larger than the command limit, so that a slightly overlong command gets the command layer's error.
constexpr size_t max_body_bytes = 2 * max_line_bytes;
constexpr uint32_t max_header_bytes = 16U << 10U;

/// The viewer loads no external resources and runs no inline scripts.
constexpr std::string_view content_security_policy =
    "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

class WebConnection;
/// Oldest first.
using WebConnectionList = std::list<std::shared_ptr<WebConnection>>;

/// An HTTP or WebSocket connection. It is in the connection list from `register_and_start` until `close`.
class WebConnection : public SessionTransport, public std::enable_shared_from_this<WebConnection> {
public:
  WebConnection(const web::Router& router, WebConnectionList& connections)
      : router_(router), connections_(connections) {}

  void register_and_start() {
    connections_.push_back(shared_from_this());
    start();
  }
  /// Whether this connection may be closed to admit a new one, because it has no authenticated session or its
  /// client has abandoned a long poll.
  bool is_evictable() { return !session_ || (session_->is_waiting_for_stream() && is_abandoned()); }
  void close() {
    if (std::exchange(closed_, true)) return;
    error_code ignored;
    get_socket().close(ignored);
    session_.reset();
    connections_.remove(shared_from_this());
  }

protected:
  /// One handler type for every operation, to minimize instantiations of Beast's templates.
  using Handler = std::function<void(error_code, size_t)>;

  virtual Socket& get_socket() = 0;
  virtual void start() = 0;

  /// Returns a handler that keeps this connection alive, and calls `continuation` unless the connection has
  /// been closed.
  Handler create_handler(std::function<void(error_code)> continuation) {
    return [self = shared_from_this(), continuation = std::move(continuation)](error_code error, size_t) {
      if (!self->closed_) continuation(error);
    };
  }
  /// Like `create_handler`, but an error closes the connection.
  Handler create_close_on_error_handler(std::function<void()> continuation) {
    return create_handler([this, continuation = std::move(continuation)](error_code error) {
      if (error) {
        close();
      } else {
        continuation();
      }
    });
  }
  /// Defers `callback`, because a session must not be re-entered or destroyed during its own calls.
  void post_callback(std::function<void()> callback) {
    router_.get_server().get_loop().post(
        [handler = create_close_on_error_handler(std::move(callback))] { handler({}, 0); });
  }
  size_t get_kernel_backlog() override { return get_send_queue_bytes(get_socket().native_handle()); }
  bool is_abandoned() override { return has_peer_closed(get_socket().native_handle()); }
  void disconnect_client() override {
    post_callback([this] { close(); });
  }

  const web::Router& router_;
  WebConnectionList& connections_;
  std::optional<MessageSession> session_;

private:
  bool closed_ = false;
};

/// Each incoming message is one command. Each reply or event line is one outgoing message.
class WebSocketConnection final : public WebConnection {
public:
  WebSocketConnection(const web::Router& router, WebConnectionList& connections, Socket socket,
                      BeastRequest upgrade_request, TokenScope scope)
      : WebConnection(router, connections),
        stream_(std::move(socket)),
        upgrade_request_(std::move(upgrade_request)),
        write_timer_(router.get_server().get_loop()) {
    session_.emplace(router.get_server(), *this, scope);
  }

private:
  Socket& get_socket() override { return stream_.next_layer(); }

  void start() override {
    set_ping_timeout(router_.get_options().timeout);
    stream_.read_message_max(max_body_bytes);
    stream_.auto_fragment(false);
    stream_.async_accept(upgrade_request_, [continuation = create_close_on_error_handler([this] {
                                              resume_input();
                                            })](error_code error) { continuation(error, 0); });
  }

  void set_ping_timeout(websocket::stream_base::duration timeout) {
    stream_.set_option(websocket::stream_base::timeout{router_.get_options().timeout, timeout, true});
  }

  /// The pongs of a paused client are not read, so it times out only if it stops reading its output.
  void pause() {
    set_ping_timeout(websocket::stream_base::none());
    write_timer_.schedule_after(router_.get_options().timeout, [this] {
      if (unsent_bytes_ > 0) shared_from_this()->close();
    });
  }

  /// Applies backpressure by not reading while the session is not ready.
  void resume_input() override {
    if (reading_) return;
    if (!session_->is_ready()) return pause();
    write_timer_.cancel();
    set_ping_timeout(router_.get_options().timeout);
    reading_ = true;
    stream_.async_read(
        input_, create_close_on_error_handler([this] {
          reading_ = false;
          session_->submit_message({static_cast<const char*>(input_.data().data()), input_.size()});
          input_.clear();
          resume_input();
        }));
  }

  void send_output(std::string text) override {
    unsent_bytes_ += text.size();
    output_.push_back(std::move(text));
    if (output_.size() == 1) write_next_line();
  }
  size_t get_unsent_bytes() const override { return unsent_bytes_; }

  void write_next_line() {
    const std::string_view remaining = std::string_view(output_.front()).substr(write_offset_);
    const size_t line_length = remaining.find('\n');
    stream_.async_write(asio::buffer(remaining.data(), line_length),
                        create_close_on_error_handler([this, line_length] {
                          unsent_bytes_ -= line_length + 1;
                          write_offset_ += line_length + 1;
                          if (write_offset_ == output_.front().size()) {
                            output_.pop_front();
                            write_offset_ = 0;
                          }
                          if (!output_.empty()) write_next_line();
                          session_->flush();
                          resume_input();
                        }));
  }

  websocket::stream<Socket, false> stream_;
  BeastRequest upgrade_request_;
  Timer write_timer_;
  boost::beast::flat_buffer input_;
  bool reading_ = false;
  std::deque<std::string> output_;
  /// The offset into output_.front().
  size_t write_offset_ = 0;
  size_t unsent_bytes_ = 0;
};

/// Handles one request at a time.
class HttpConnection final : public WebConnection {
public:
  HttpConnection(const web::Router& router, WebConnectionList& connections, Socket socket)
      : WebConnection(router, connections),
        socket_(std::move(socket)),
        timer_(router.get_server().get_loop()) {}

private:
  Socket& get_socket() override { return socket_; }

  void start() override {
    session_.reset();
    response_ = {};
    parser_.emplace();
    parser_->header_limit(max_header_bytes);
    parser_->body_limit(max_body_bytes);
    set_deadline();
    http::async_read_header(socket_, input_, *parser_, create_handler([this](error_code error) {
                              if (error) {
                                handle_read_error(error);
                              } else {
                                handle_expect_header();
                              }
                            }));
  }

  void set_deadline() {
    // close() may release the last reference to this connection, so the callback holds one during the call.
    timer_.schedule_after(router_.get_options().timeout, [this] { shared_from_this()->close(); });
  }

  void handle_expect_header() {
    if (!boost::beast::iequals(parser_->get()[http::field::expect], "100-continue")) return read_body();
    constexpr std::string_view continue_response = "HTTP/1.1 100 Continue\r\n\r\n";
    asio::async_write(socket_, asio::buffer(continue_response),
                      create_close_on_error_handler([this] { read_body(); }));
  }

  void read_body() {
    http::async_read(socket_, input_, *parser_, create_handler([this](error_code error) {
                       if (error) {
                         handle_read_error(error);
                       } else {
                         handle_request();
                       }
                     }));
  }

  void handle_read_error(error_code error) {
    if (error == http::error::end_of_stream) return close();
    send_response(
        error == http::error::body_limit
            ? web::create_error_response(413, "too_large", "A command may be at most 64 KiB long")
        : error == http::error::header_limit
            ? web::create_error_response(431, "too_large", "Headers may be at most 16 KiB long")
            : web::create_error_response(400, "bad_request", "Malformed HTTP request: " + error.message()));
  }

  void handle_request() {
    const BeastRequest& request = parser_->get();
    web::Route route = router_.route_request(
        {request.method_string(), request.target(), request[http::field::host], request[http::field::origin],
         request[http::field::authorization], websocket::is_upgrade(request)});
    if (auto* response = std::get_if<web::Response>(&route)) return send_response(std::move(*response));
    if (const auto* open_websocket = std::get_if<web::OpenWebSocket>(&route)) {
      std::make_shared<WebSocketConnection>(router_, connections_, std::move(socket_), parser_->release(),
                                            open_websocket->scope)
          ->register_and_start();
      return close();
    }
    timer_.cancel();
    // The session is not ready if the server is stopping.
    session_.emplace(router_.get_server(), *this, std::get<web::RunCommand>(route).scope);
    if (session_->is_ready()) {
      session_->submit_message(request.body());
    } else {
      close();
    }
  }

  void send_output(std::string text) override { send_response({200, std::move(text)}); }
  size_t get_unsent_bytes() const override { return response_.body().size(); }
  void resume_input() override {}
  bool supports_events() const override { return false; }

  void send_response(web::Response response) {
    const bool keep_alive = parser_->is_done() && parser_->keep_alive();
    response_.version(parser_->get().version());
    response_.result(response.status);
    response_.set(http::field::content_type, response.content_type);
    response_.set(http::field::cache_control, "no-store");
    response_.set("X-Content-Type-Options", "nosniff");
    response_.set("Content-Security-Policy", content_security_policy);
    if (!response.extra_header.first.empty())
      response_.set(response.extra_header.first, response.extra_header.second);
    response_.keep_alive(keep_alive);
    response_.content_length(response.body.size());
    if (parser_->get().method() != http::verb::head) response_.body() = std::move(response.body);
    set_deadline();
    http::async_write(socket_, response_, create_close_on_error_handler([this, keep_alive] {
                        if (keep_alive) {
                          start();
                        } else {
                          drain_input();
                        }
                      }));
  }

  /// Lingering close: closing with unread input resets the connection, and the client could lose the
  /// response.
  void drain_input() {
    session_.reset();
    error_code ignored;
    socket_.shutdown(Socket::shutdown_send, ignored);
    socket_.async_read_some(input_.prepare(max_header_bytes),
                            create_close_on_error_handler([this] { drain_input(); }));
  }

  Socket socket_;
  Timer timer_;
  boost::beast::flat_buffer input_;
  std::optional<http::request_parser<http::string_body>> parser_;
  http::response<http::string_body> response_;
};

}  // namespace

class HttpServer::Listener {
public:
  Listener(ServerRuntime& server, HttpOptions options, FileDescriptor socket)
      : port(get_local_port(socket)),
        router_(server, std::move(options), port),
        acceptor_(server.get_loop().get_io_context().get_executor(), tcp::v4(), socket.release()),
        retry_timer_(server.get_loop()) {
    server.ready_callbacks.emplace_back([this] {
      router_.log_addresses();
      accept_next_connection();
    });
  }
  ~Listener() {
    for (const auto& connection : WebConnectionList(connections_)) connection->close();
  }

  const uint16_t port;

private:
  void accept_next_connection() {
    acceptor_.async_accept([this](error_code error, Socket socket) {
      if (error) {
        log_warning("Cannot accept an HTTP connection: " + error.message());
        return retry_timer_.schedule_after(std::chrono::seconds(1), [this] { accept_next_connection(); });
      }
      if (try_free_connection_slot())
        std::make_shared<HttpConnection>(router_, connections_, std::move(socket))->register_and_start();
      accept_next_connection();
    });
  }

  /// Evicts an unauthenticated connection at the limit, so that such connections cannot block new clients.
  bool try_free_connection_slot() {
    if (connections_.size() < router_.get_options().max_connections) return true;
    const auto evictable = std::ranges::find_if(connections_, &WebConnection::is_evictable);
    if (evictable == connections_.end()) return false;
    std::shared_ptr(*evictable)->close();
    return true;
  }

  web::Router router_;
  asio::basic_socket_acceptor<tcp, Socket::executor_type> acceptor_;
  Timer retry_timer_;
  WebConnectionList connections_;
};

HttpServer::HttpServer(ServerRuntime& server, HttpOptions options) {
  FileDescriptor socket = listen_tcp(options.address, options.port);
  listener_ = std::make_unique<Listener>(server, std::move(options), std::move(socket));
}

HttpServer::~HttpServer() = default;

uint16_t HttpServer::get_port() const {
  return listener_->port;
}

}  // namespace millwright
