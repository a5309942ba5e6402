#include "server/session_manager.hpp"

#include "command/commands.hpp"
#include "command/event_json.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

// Stalls are counted in samples, not in elapsed time, so that a long tick or command is not blamed on a
// client.
constexpr std::chrono::milliseconds sample_interval(100);
/// After this many samples without progress, a late clock no longer yields to a client.
constexpr int yield_sample_count = 2;
/// After this many, a stopping server no longer waits for it.
constexpr int shutdown_sample_count = 10;
/// After this many, it may be disconnected.
constexpr int disconnect_sample_count = 20;

}  // namespace

SessionManager::SessionManager(EventLoop& loop, Commands& commands, CommitScheduler& commit_scheduler,
                               TaskScheduler& task_scheduler)
    : loop_(loop),
      commands_(commands),
      commit_scheduler_(commit_scheduler),
      task_scheduler_(task_scheduler),
      streams_(commands.get_simulation().get_system<EventStreams>()),
      stream_subscription_(streams_.changed.subscribe([this](const std::string& name, bool is_removed) {
        for (Session* session : stream_readers_) session->handle_stream_change(name, is_removed);
      })),
      monitor_timer_(loop) {
  add_session_commands(commands);
}

SessionManager::~SessionManager() {
  streams_.changed.unsubscribe(stream_subscription_);
}

void SessionManager::finish_waiting_reads() {
  for (Session* session : std::vector(stream_readers_.begin(), stream_readers_.end()))
    session->finish_waiting_read();
}

void SessionManager::flush_sessions() {
  std::erase_if(pending_sessions_, [](Session* session) {
    const size_t previous_bytes = session->pending_output_bytes_;
    session->flush_output();
    if (session->pending_output_bytes_ != previous_bytes) session->transport_.resume_input();
    session->in_pending_list_ = !session->pending_output_.empty();
    return !session->in_pending_list_;
  });
}

bool SessionManager::is_all_output_sent() const {
  return std::ranges::all_of(sessions_, [](const Session* session) {
    return session->transport_.get_unsent_bytes() == 0 ||
           session->stalled_sample_count_ >= shutdown_sample_count;
  });
}

void SessionManager::answer_stop(const std::string& warning) {
  for (Session* session : sessions_) session->answer_stop(warning);
}

bool SessionManager::has_pending_events() const {
  return std::ranges::any_of(subscribers_, [](const Session* session) {
    return session->get_backlog_bytes() > 0 && session->stalled_sample_count_ < yield_sample_count;
  });
}

void SessionManager::update_pressure() {
  if (budget_.get_used_bytes() > 0 && !std::exchange(is_monitoring_, true))
    monitor_timer_.schedule_after(sample_interval, [this] { monitor_clients(); });
  const OutputPressure previous = std::exchange(pressure_, budget_.get_pressure());
  if (pressure_ == previous) return;
  on_pressure_change();
  if (pressure_ < previous) resume_throttled_lines();
}

void SessionManager::resume_throttled_lines() {
  loop_.post([this] { run_throttled_lines(); });
}

void SessionManager::run_throttled_lines() {
  // A line that is still throttled goes to the back again, so the order is kept.
  for (size_t count = throttled_.size(); count > 0 && !closed_; --count) {
    Session* session = throttled_.front();
    throttled_.pop_front();
    session->run_throttled_line();
  }
}

void SessionManager::monitor_clients() {
  std::vector<Session*> stalled;
  for (Session* session : sessions_) {
    session->sample_progress();
    if (!session->disconnected_ && session->stalled_sample_count_ >= disconnect_sample_count)
      stalled.push_back(session);
  }
  std::ranges::sort(stalled, std::greater(), &Session::get_backlog_bytes);
  for (Session* session : stalled) {
    if (pressure_ != OutputPressure::normal) session->disconnect();
  }
  is_monitoring_ = false;
  update_pressure();
}

void SessionManager::update_listener() {
  EventKinds kinds;
  for (const Session* session : subscribers_) {
    for (const Session::EventFilter& filter : session->filters_) kinds |= filter.kinds;
  }
  if (std::exchange(subscribed_kinds_, kinds) == kinds) return;
  Simulation& simulation = commands_.get_simulation();
  simulation.remove_listener(listener_);
  listener_ = simulation.add_listener(kinds, [this](const Event& event) { publish_event(event); });
}

// Every event waits for the commit that covers it, so no client acts on a state that a crash could undo.
void SessionManager::publish_event(const Event& event) {
  EventSlice line;
  for (Session* session : subscribers_) {
    if (!session->matches_subscription(event)) continue;
    if (!line.buffer) {
      event_text_.clear();
      write_event_json(event, event_text_);
      event_text_ += '\n';
      line = budget_.store_event(event_text_);
    }
    session->enqueue_event(commit_scheduler_.request_commit(), line);
  }
}

}  // namespace millwright
