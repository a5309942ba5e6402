#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "command/command.hpp"
#include "command/commands.hpp"
#include "millwright/events.hpp"
#include "server/commit_scheduler.hpp"
#include "server/output_budget.hpp"
#include "server/stream_cursors.hpp"

namespace millwright {

class SessionManager;

/// The transport's side of a Session. No method may synchronously call or destroy the session.
class SessionTransport {
public:
  virtual ~SessionTransport() = default;

  /// `text` contains complete replies and event lines, in order, each ending in a line feed.
  virtual void send_output(std::string text) = 0;
  /// Returns the number of bytes still queued for the client.
  virtual size_t get_unsent_bytes() const = 0;
  /// How many more bytes the kernel holds for the client, if that is known.
  virtual size_t get_kernel_backlog() { return 0; }
  /// Whether the client has closed the connection. A transport that is not reading does not notice that.
  virtual bool is_abandoned() { return false; }
  /// Signals that the session may have become ready or idle. The transport itself must detect when its send
  /// queue shrinks.
  virtual void resume_input() = 0;
  /// Called when the client's event backlog exceeds Session::disconnect_threshold_bytes.
  virtual void disconnect_client() = 0;
  /// Whether events can be sent between replies.
  virtual bool supports_events() const { return true; }
};

/// One client's session on any transport: commands take effect in order, a reply to a change waits
/// for its commit, replies and events keep their order, and a client that does not read is paused or dropped.
///
/// A transport calls `submit_command` for each line while `is_ready`, and then `flush_output`. If it carries
/// events, it also calls `flush_output` after it has sent some of its output.
class Session final : public Caller {
public:
  /// Input is paused while the output backlog is at least this large.
  static constexpr size_t pause_threshold_bytes = size_t{4} << 20U;
  static constexpr size_t max_regions = 256;

  Session(SessionManager& manager, SessionTransport& transport, int permission_level);
  Session(const Session&) = delete;
  ~Session() override;

  /// Whether the session can accept a command.
  bool is_ready() const;
  /// Whether every reply has been passed to the transport.
  bool is_idle() const { return !task_pending_ && pending_output_.empty(); }
  /// Whether a `stream read` is waiting for an event.
  bool is_waiting_for_stream() const { return waiting_read_.has_value(); }
  /// Runs one command. Precondition: `line` is not blank or a comment.
  void submit_command(std::string_view line);
  /// Queues `failure`, in reply order, for input that was not a valid command.
  void send_error(Failure failure);
  /// Signals that the transport has more commands buffered for roughly `duration`, and is only yielding to
  /// other clients.
  void expect_more_commands(SteadyClock::duration duration);
  /// Sends the output that is no longer waiting for a commit.
  void flush_output();

  /// Adds `kinds` within `region` to the session's subscriptions.
  Result<> subscribe(EventKinds kinds, const Box& region);
  /// Sends the events of the stream `name` after `since`, and then its new ones. Returns the position.
  Result<int64_t> follow_stream(std::string_view name, std::optional<int64_t> since);
  void unsubscribe();
  bool is_subscribed() const { return !filters_.empty() || !stream_cursors_.empty(); }

  /// Wraps each reply as `{"ok":...,"text":...}`, and adds `{"progress":...}` lines, for the console program.
  bool envelope_enabled = false;

private:
  friend SessionManager;

  /// Either replies or events.
  struct PendingOutput {
    CommitSequence commit_sequence;
    std::string text;
    EventSlice events;
  };
  struct EventFilter {
    EventKinds kinds;
    Box region;
  };

  /// Whether `line` must wait until the output queues have drained.
  bool is_throttled(std::string_view line) const;
  void run_throttled_line();
  /// Turns an exception from the command, which has been rolled back, into a failure.
  Reply start_command(std::string_view line, LongReadPolicy policy);
  void answer_stop(const std::string& warning);
  void format_reply(const Reply& reply, std::string& out) const;
  /// Returns the commit that `reply` must wait for, or 0.
  CommitSequence request_commit_for(const Reply& reply);
  void enqueue_reply(const Reply& reply);
  /// Handles the result of a `defer_to_snapshot` task, which is an already formatted reply.
  void enqueue_formatted_reply(const Reply& reply);
  void defer_to_snapshot(Reply reply, std::string_view line);
  void await_task(Reply reply, void (Session::*on_complete)(const Reply&));
  /// Appends output that is withheld until `commit_sequence` is committed.
  template <class Write>
  void append_output(CommitSequence commit_sequence, Write&& write);
  bool matches_subscription(const Event& event) const;
  void enqueue_event(CommitSequence commit_sequence, const EventSlice& event);
  Result<> check_supports_events() const;
  /// Queues the next events of the followed streams, if the backlog is small.
  void enqueue_stream_events();
  void handle_stream_change(const std::string& name, bool is_removed);
  /// Ends `waiting_read_` at `deadline`, or once its client has gone.
  void schedule_wait_check(Instant deadline);
  /// Answers `waiting_read_`.
  void finish_waiting_read();
  /// Reports this session's unshared output to the budget.
  void update_usage();
  /// Updates `stalled_sample_count_`.
  void sample_progress();
  void disconnect();
  size_t get_backlog_bytes() const { return pending_output_bytes_ + transport_.get_unsent_bytes(); }

  SessionManager& manager_;
  SessionTransport& transport_;
  /// Set to null on destruction, so that a task can detect that its session no longer exists.
  std::shared_ptr<Session*> self_ = std::make_shared<Session*>(this);
  bool task_pending_ = false;
  bool disconnected_ = false;
  std::deque<PendingOutput> pending_output_;
  size_t pending_output_bytes_ = 0;
  /// Whether the session is in SessionManager::pending_sessions_.
  bool in_pending_list_ = false;
  std::vector<EventFilter> filters_;
  StreamCursors stream_cursors_;
  /// A `stream read` whose task is a StreamWaitTask, and the timer that ends it.
  std::optional<Reply> waiting_read_;
  std::optional<Timer> wait_timer_;
  /// The part of `pending_output_bytes_` that is in shared buffers.
  size_t event_bytes_ = 0;
  size_t reported_bytes_ = 0;
  std::string throttled_line_;
  /// The reply to `stop`, which is completed once the save is closed.
  std::optional<std::pair<CommitSequence, Reply>> stop_reply_;

  uint64_t delivered_bytes_ = 0;
  /// At the last sample: the bytes written to the socket, and the bytes that the kernel still held.
  std::pair<uint64_t, size_t> last_progress_;
  /// For how many consecutive samples the client has had output, and has read none.
  int stalled_sample_count_ = 0;
};

}  // namespace millwright
