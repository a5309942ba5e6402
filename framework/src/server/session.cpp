#include "server/session.hpp"

#include <fmt/core.h>

#include "command/commands.hpp"
#include "command/render.hpp"
#include "command/stream_commands.hpp"
#include "core/json.hpp"
#include "server/log.hpp"
#include "server/session_manager.hpp"
#include "server/task_scheduler.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

/// Events are copied out of their shared buffers only while the transport holds less than this.
constexpr size_t event_window_bytes = size_t{32} << 10U;
/// The events of a followed stream are queued only while the backlog is below this.
constexpr size_t stream_window_bytes = size_t{1} << 20U;
constexpr std::chrono::milliseconds abandonment_check_interval(500);

void write_reply(const Reply& reply, const Caller& caller, bool has_envelope, const Definitions& definitions,
                 std::string& out) {
  if (!has_envelope) return render_reply(reply, caller, definitions, out);
  std::string text;
  render_reply(reply, caller, definitions, text);
  if (caller.format != Format::json && reply.request_json.empty()) text.pop_back();
  write_json(Object().with("ok", reply.result.has_value()).with("text", std::move(text)), out);
  out += '\n';
}

}  // namespace

Session::Session(SessionManager& manager, SessionTransport& transport, int permission_level)
    : Caller(permission_level), manager_(manager), transport_(transport), stream_cursors_(manager.streams_) {
  manager_.sessions_.insert(this);
}

Session::~Session() {
  unsubscribe();
  *self_ = nullptr;
  manager_.stream_readers_.erase(this);
  if (in_pending_list_) std::erase(manager_.pending_sessions_, this);
  if (!throttled_line_.empty()) std::erase(manager_.throttled_, this);
  manager_.budget_.update_usage(reported_bytes_, 0);
  manager_.sessions_.erase(this);
}

bool Session::is_ready() const {
  return !task_pending_ && !disconnected_ && !manager_.closed_ && get_backlog_bytes() < pause_threshold_bytes;
}

template <class Write>
void Session::append_output(CommitSequence commit_sequence, Write&& write) {
  if (disconnected_) return;
  if (pending_output_.empty() || pending_output_.back().commit_sequence < commit_sequence ||
      pending_output_.back().events.buffer)
    pending_output_.push_back({commit_sequence});
  std::string& text = pending_output_.back().text;
  pending_output_bytes_ -= text.size();
  write(text);
  pending_output_bytes_ += text.size();
  if (!std::exchange(in_pending_list_, true)) manager_.pending_sessions_.push_back(this);
  update_usage();
}

bool Session::is_throttled(std::string_view line) const {
  const bool is_excluded = manager_.task_scheduler_.has_exclusive_task();
  if (manager_.pressure_ == OutputPressure::normal && !is_excluded) return false;
  if (is_request_line(line)) return true;
  const auto words = Words::parse(line);
  if (!words) return false;
  const auto found = manager_.commands_.find(words->get_all());
  if (!found) return false;
  const RegisteredCommand& command = *found->command;
  // An admin can always end the work that produces the output.
  if (contains(make_names("stop", "tick stop", "tick freeze"), command.parsed_syntax.name)) return false;
  return is_excluded || command.access == Access::read_write || manager_.pressure_ == OutputPressure::full;
}

void Session::run_throttled_line() {
  task_pending_ = false;
  const std::string line = std::exchange(throttled_line_, {});
  if (disconnected_) return;
  submit_command(line);
  flush_output();
  transport_.resume_input();
}

Reply Session::start_command(std::string_view line, LongReadPolicy policy) try {
  return manager_.commands_.start(*this, line, policy);
} catch (const std::exception&) {
  return {describe_current_exception()};
}

void Session::submit_command(std::string_view line) {
  if (is_throttled(line)) {
    task_pending_ = true;
    throttled_line_ = line;
    return manager_.throttled_.push_back(this);
  }
  ++manager_.command_count_;
  Reply reply = start_command(line, LongReadPolicy::defer);
  if (reply.deferred) return defer_to_snapshot(std::move(reply), line);
  if (manager_.closed_ && reply.result && reply.command != nullptr &&
      reply.command->parsed_syntax.name == "stop") {
    task_pending_ = true;
    stop_reply_.emplace(manager_.commit_scheduler_.request_commit(), std::move(reply));
    return;
  }
  if (const auto* wait = dynamic_cast<const StreamWaitTask*>(reply.task.get())) {
    task_pending_ = true;
    if (!wait_timer_) wait_timer_.emplace(manager_.loop_);
    schedule_wait_check(SteadyClock::now() + wait->timeout);
    waiting_read_ = std::move(reply);
    manager_.stream_readers_.insert(this);
    return;
  }
  if (reply.task) return await_task(std::move(reply), &Session::enqueue_reply);
  enqueue_reply(reply);
}

void Session::answer_stop(const std::string& warning) {
  if (!stop_reply_) return;
  Reply& reply = stop_reply_->second;
  if (!warning.empty()) reply.result->get<Object>()->add("warnings", Array{Value(warning)});
  append_output(stop_reply_->first, [&](std::string& out) { format_reply(reply, out); });
  stop_reply_.reset();
  task_pending_ = false;
}

void Session::expect_more_commands(SteadyClock::duration duration) {
  manager_.commit_scheduler_.expect_more_commands(duration);
}

void Session::send_error(Failure failure) {
  enqueue_reply({std::move(failure)});
}

// Failures also wait for a commit: a function keeps the changes it made before failing, and a rejection may
// depend on another client's uncommitted change. Only `storage_failed` is sent immediately, because commits
// are failing.
CommitSequence Session::request_commit_for(const Reply& reply) {
  const bool needs_commit =
      reply.command != nullptr &&
      (reply.command->access == Access::read_write || reply.command->waits_for_commit) &&
      (reply.result || reply.result.error().code() != "storage_failed");
  return needs_commit ? manager_.commit_scheduler_.request_commit_for_reply() : 0;
}

void Session::enqueue_reply(const Reply& reply) {
  append_output(request_commit_for(reply), [&](std::string& out) { format_reply(reply, out); });
}

void Session::format_reply(const Reply& reply, std::string& out) const {
  write_reply(reply, *this, envelope_enabled, *manager_.commands_.get_simulation().get_definitions(), out);
}

void Session::defer_to_snapshot(Reply reply, std::string_view line) {
  const auto take_snapshot = [self = self_, line = std::string(line)]() -> LongReadTask::ReplyBuilder {
    Session* session = *self;
    if (session == nullptr) return [] { return std::string(); };
    return [snapshot = std::make_shared<Reply>(
                Commands::run_to_completion(session->start_command(line, LongReadPolicy::snapshot))),
            caller = Caller(static_cast<const Caller&>(*session)), has_envelope = session->envelope_enabled,
            definitions = session->manager_.commands_.get_simulation().get_definitions()] {
      if (snapshot->snapshot_read) snapshot->result = snapshot->snapshot_read();
      std::string text;
      write_reply(*snapshot, caller, has_envelope, *definitions, text);
      return text;
    };
  };
  reply.task = std::make_unique<LongReadTask>(manager_.snapshot_slot_, take_snapshot);
  await_task(std::move(reply), &Session::enqueue_formatted_reply);
}

void Session::enqueue_formatted_reply(const Reply& reply) {
  if (!reply.result) return enqueue_reply(reply);
  append_output(request_commit_for(reply),
                [&](std::string& out) { out += *reply.result->get<std::string>(); });
}

void Session::await_task(Reply reply, void (Session::*on_complete)(const Reply&)) {
  task_pending_ = true;
  const auto on_done = [self = self_, on_complete](const Reply& final_reply) {
    Session* session = *self;
    if (session == nullptr) return;
    session->task_pending_ = false;
    (session->*on_complete)(final_reply);
    session->flush_output();
    session->transport_.resume_input();
  };
  const auto on_progress = [self = self_](double fraction) {
    Session* session = *self;
    if (session == nullptr || !session->envelope_enabled || session->get_backlog_bytes() > 0) return;
    session->transport_.send_output(fmt::format("{{\"progress\":{}}}\n", static_cast<int>(fraction * 100)));
  };
  manager_.task_scheduler_.add_task(std::move(reply), {on_done, on_progress});
}

void Session::flush_output() {
  while (!pending_output_.empty() &&
         manager_.commit_scheduler_.is_committed(pending_output_.front().commit_sequence)) {
    auto& [commit_sequence, text, events] = pending_output_.front();
    if (events.buffer) {
      if (transport_.get_unsent_bytes() >= event_window_bytes) break;
      text = events.buffer->substr(events.offset, events.size);
      event_bytes_ -= events.size;
    }
    pending_output_bytes_ -= text.size();
    delivered_bytes_ += text.size();
    transport_.send_output(std::move(text));
    pending_output_.pop_front();
  }
  enqueue_stream_events();
  update_usage();
}

Result<> Session::check_supports_events() const {
  if (transport_.supports_events()) return {};
  return fail<"unavailable.events", "This connection cannot carry events">();
}

Result<int64_t> Session::follow_stream(std::string_view name, std::optional<int64_t> since) {
  return check_supports_events().and_then([&] {
    manager_.stream_readers_.insert(this);
    return stream_cursors_.follow_stream(name, since);
  });
}

void Session::enqueue_stream_events() {
  if (stream_cursors_.empty() || disconnected_ || manager_.closed_ ||
      get_backlog_bytes() >= stream_window_bytes)
    return;
  const std::string lines = stream_cursors_.take_lines(stream_window_bytes);
  if (!lines.empty())
    append_output(manager_.commit_scheduler_.request_commit(), [&](std::string& out) { out += lines; });
}

// A waiting read is answered from the event loop, so that it has all the events of the running change.
void Session::handle_stream_change(const std::string& name, bool is_removed) {
  if (is_removed) stream_cursors_.mark_removed(name);
  enqueue_stream_events();
  if (!waiting_read_) return;
  auto& wait = static_cast<StreamWaitTask&>(*waiting_read_->task);
  if (wait.stream_name != name || std::exchange(wait.is_due, true)) return;
  wait_timer_->schedule_after({}, [this] { finish_waiting_read(); });
}

void Session::schedule_wait_check(Instant deadline) {
  wait_timer_->schedule_at(std::min(deadline, SteadyClock::now() + abandonment_check_interval),
                           [this, deadline] {
                             if (SteadyClock::now() >= deadline || transport_.is_abandoned())
                               return finish_waiting_read();
                             schedule_wait_check(deadline);
                           });
}

void Session::finish_waiting_read() {
  if (!waiting_read_) return;
  Reply reply = Commands::run_to_completion(*std::exchange(waiting_read_, std::nullopt));
  wait_timer_->cancel();
  if (stream_cursors_.empty()) manager_.stream_readers_.erase(this);
  task_pending_ = false;
  enqueue_reply(reply);
  flush_output();
  transport_.resume_input();
}

Result<> Session::subscribe(EventKinds kinds, const Box& region) {
  if (auto supported = check_supports_events(); !supported) return supported;
  if (const auto existing = std::ranges::find(filters_, region, &EventFilter::region);
      existing != filters_.end()) {
    existing->kinds |= kinds;
  } else if (filters_.size() == max_regions) {
    return fail<"too_large.regions", "A connection may subscribe to at most {0} regions">(max_regions);
  } else {
    filters_.push_back({kinds, region});
  }
  manager_.subscribers_.insert(this);
  manager_.update_listener();
  return {};
}

void Session::unsubscribe() {
  filters_.clear();
  stream_cursors_.clear();
  if (manager_.subscribers_.erase(this) != 0) manager_.update_listener();
}

bool Session::matches_subscription(const Event& event) const {
  return !disconnected_ && std::ranges::any_of(filters_, [&](const EventFilter& filter) {
    return filter.kinds[static_cast<size_t>(event.kind)] && filter.region.overlaps(event.bounds);
  });
}

void Session::enqueue_event(CommitSequence commit_sequence, const EventSlice& event) {
  EventSlice* last = pending_output_.empty() || pending_output_.back().commit_sequence != commit_sequence
                         ? nullptr
                         : &pending_output_.back().events;
  if (last != nullptr && last->buffer == event.buffer && last->offset + last->size == event.offset) {
    last->size += event.size;
  } else {
    pending_output_.push_back({commit_sequence, {}, event});
  }
  pending_output_bytes_ += event.size;
  event_bytes_ += event.size;
  if (!std::exchange(in_pending_list_, true)) manager_.pending_sessions_.push_back(this);
  update_usage();
}

void Session::update_usage() {
  const size_t bytes =
      disconnected_ ? 0 : get_backlog_bytes() - event_bytes_ + pending_output_.size() * sizeof(PendingOutput);
  manager_.budget_.update_usage(std::exchange(reported_bytes_, bytes), bytes);
  manager_.update_pressure();
}

void Session::sample_progress() {
  const size_t unsent_bytes = transport_.get_unsent_bytes();
  const std::pair<uint64_t, size_t> progress(delivered_bytes_ - unsent_bytes,
                                             unsent_bytes > 0 ? transport_.get_kernel_backlog() : 0);
  const bool is_stalled = std::exchange(last_progress_, progress) == progress && unsent_bytes > 0;
  stalled_sample_count_ = is_stalled ? stalled_sample_count_ + 1 : 0;
  update_usage();
}

void Session::disconnect() {
  log_warning(
      fmt::format("Dropped a client that stopped reading with {} bytes of output queued, because the output "
                  "queues of all "
                  "clients reached {} MiB",
                  get_backlog_bytes(), OutputBudget::high_bytes >> 20U));
  disconnected_ = true;
  pending_output_.clear();
  pending_output_bytes_ = 0;
  event_bytes_ = 0;
  transport_.disconnect_client();
  update_usage();
}

}  // namespace millwright
