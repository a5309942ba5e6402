#pragma once

#include <vector>

#include "core/containers.hpp"
#include "server/long_read_task.hpp"
#include "server/session.hpp"
#include "simulation/event_dispatcher.hpp"

namespace millwright {

class TaskScheduler;

/// State shared by all sessions. Distributes events to them, and flushes their output as commits complete.
class SessionManager {
public:
  SessionManager(EventLoop& loop, Commands& commands, CommitScheduler& commit_scheduler,
                 TaskScheduler& task_scheduler);
  SessionManager(const SessionManager&) = delete;
  ~SessionManager();

  /// Sends the output that is no longer waiting for a commit.
  void flush_sessions();
  void stop_accepting_commands() { closed_ = true; }
  /// Answers each `stream read` that is still waiting.
  void finish_waiting_reads();
  /// Call it when a reason to hold commands has ended.
  void resume_throttled_lines();

  size_t get_session_count() const { return sessions_.size(); }
  uint64_t get_command_count() const { return command_count_; }
  /// Whether every client has taken all that was delivered, or has stopped reading.
  bool is_all_output_sent() const;
  /// Completes the replies to `stop`, with `warning` unless it is empty.
  void answer_stop(const std::string& warning);

  size_t get_output_bytes() const { return budget_.get_used_bytes(); }
  OutputPressure get_pressure() const { return pressure_; }
  /// Whether a subscriber that reads has output queued.
  bool has_pending_events() const;
  /// May be called in the middle of a command or a tick.
  std::function<void()> on_pressure_change = [] {};

private:
  friend Session;

  /// Registers a listener for exactly the event kinds that some session subscribes to.
  void update_listener();
  void publish_event(const Event& event);
  void update_pressure();
  void run_throttled_lines();
  /// Samples each client's progress and, under pressure, disconnects those that have stopped reading.
  void monitor_clients();

  EventLoop& loop_;
  Commands& commands_;
  CommitScheduler& commit_scheduler_;
  TaskScheduler& task_scheduler_;
  EventStreams& streams_;
  SubscriptionId stream_subscription_;

  OutputBudget budget_;
  OutputPressure pressure_ = OutputPressure::normal;
  Timer monitor_timer_;
  bool is_monitoring_ = false;
  /// Those whose next command waits for the pressure to fall, in order of arrival.
  std::deque<Session*> throttled_;

  LongReadTask::SnapshotSlot snapshot_slot_;
  HashSet<Session*> sessions_;
  HashSet<Session*> subscribers_;
  /// The sessions that may follow a stream or wait for one.
  HashSet<Session*> stream_readers_;
  /// The sessions that may have pending output.
  std::vector<Session*> pending_sessions_;
  SubscriptionId listener_ = 0;
  EventKinds subscribed_kinds_;
  /// The text of the event being published. It is a member so that its capacity is reused.
  std::string event_text_;
  bool closed_ = false;
  uint64_t command_count_ = 0;
};

/// Registers `subscribe`, `unsubscribe` and `envelope`.
void add_session_commands(Commands& commands);

/// Returns the session that issued `call`. Fails for a command in a function or a script.
Result<Session*> require_session(Call& call);

}  // namespace millwright
