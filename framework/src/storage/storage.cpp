#include "storage/storage.hpp"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "storage/save_writer.hpp"

namespace millwright {
namespace {

using Clock = std::chrono::steady_clock;

/// A synchronous client sends its next command within this time, and waking a blocked thread takes about as
/// long.
constexpr std::chrono::microseconds writer_spin_duration(100);
constexpr std::chrono::milliseconds max_background_deficit(100);
constexpr std::chrono::milliseconds initial_retry_delay(10);
constexpr std::chrono::milliseconds max_retry_delay(500);

struct QueuedCommit {
  CommitContent content;
  Storage::CheckpointCallback on_checkpoint;
};

struct CheckpointRequest {
  Storage::CheckpointCallback callback;
  /// Known once the commit that carried the request has succeeded.
  std::optional<int64_t> commit_number;
};

}  // namespace

/// The queue of commits, and the thread that interleaves them with background work.
struct Storage::State {
  State(std::string file, const SaveOptions& options)
      : path(std::move(file)), writer(path, options, warnings) {}

  bool enqueue_commit(World& world, const WriteRows& write_rows, CheckpointCallback on_checkpoint);
  void add_part(const WriteRows& write_rows);
  void prepare_new_parts();
  bool may_have_external_change();
  void run_writer_loop();
  void wait_for_commit();
  CommitReport attempt_commit(QueuedCommit& commit);
  std::optional<Clock::time_point> run_background_work(const YieldCondition& should_yield);
  void run_overdue_work(Clock::duration commit_duration);
  void answer_checkpoint_requests(const std::string& error_message);
  void stop_writer();

  const std::string path;
  std::vector<std::string> warnings;
  WriteRows write_all;

  // The writer thread's, once it has started. It holds `writer_mutex` while it commits or runs a slice.
  std::mutex writer_mutex;
  SaveWriter writer;
  std::function<void(CommitReport)> on_commit_result;
  std::vector<CheckpointRequest> checkpoint_requests;
  std::string last_error;
  /// How much longer commits have run than background work, since that became overdue.
  Clock::duration background_deficit{};

  std::mutex mutex;
  std::condition_variable queue_condition;
  std::deque<QueuedCommit> queue;
  /// Whether the queue has a commit or `closing` is set, for reading without the mutex.
  std::atomic<bool> has_work = false;
  /// The first parts of the next commit. Only the thread that queues commits modifies it.
  CommitParts next_parts;
  std::atomic<bool> has_new_part = false;
  bool closing = false;
  bool needs_rewrite = false;
  /// From when a rewrite is queued until it has succeeded.
  std::atomic<bool> is_rewriting = false;
  std::thread thread;
};

bool Storage::State::enqueue_commit(World& world, const WriteRows& write_rows,
                                    CheckpointCallback on_checkpoint) {
  CommitContent content{.parts = next_parts};
  RowBatch& rows = content.parts.emplace_back(std::make_shared<CommitPart>())->rows;
  {
    const std::lock_guard lock(mutex);
    content.is_rewrite = std::exchange(needs_rewrite, false);
  }
  if (content.is_rewrite) is_rewriting = true;
  write_rows(rows);
  if (content.is_rewrite) write_all(rows);
  content.blocks = content.is_rewrite ? take_all_blocks(world) : take_block_changes(world);
  if (next_parts.empty() && rows.empty() && content.blocks.empty() && !on_checkpoint &&
      !may_have_external_change())
    return false;
  {
    const std::lock_guard lock(mutex);
    queue.push_back({std::move(content), std::move(on_checkpoint)});
    next_parts.clear();
    has_work = true;
  }
  queue_condition.notify_one();
  if (!is_rewriting) writer.check_files_concurrently();
  return true;
}

void Storage::State::add_part(const WriteRows& write_rows) {
  auto part = std::make_shared<CommitPart>();
  write_rows(part->rows);
  {
    const std::lock_guard lock(mutex);
    next_parts.push_back(std::move(part));
    has_new_part = true;
  }
  queue_condition.notify_one();
}

void Storage::State::prepare_new_parts() try {
  if (!has_new_part.exchange(false)) return;
  std::unique_lock lock(mutex);
  const CommitParts parts = next_parts;
  lock.unlock();
  for (const auto& part : parts) writer.prepare_part(*part);
} catch (const std::exception&) {
  // The commit tries again, and reports the error.
}

bool Storage::State::may_have_external_change() {
  // If the writer is busy, an empty commit makes it check the files.
  const std::unique_lock lock(writer_mutex, std::try_to_lock);
  return !lock || writer.has_external_change();
}

void Storage::State::answer_checkpoint_requests(const std::string& error_message) {
  std::erase_if(checkpoint_requests, [&](const CheckpointRequest& request) {
    const bool is_done =
        request.commit_number && writer.get_checkpointer().has_applied(*request.commit_number);
    if (is_done || !error_message.empty()) request.callback(is_done ? "" : error_message);
    return is_done || !error_message.empty();
  });
}

CommitReport Storage::State::attempt_commit(QueuedCommit& commit) {
  const std::lock_guard lock(writer_mutex);
  if (commit.on_checkpoint) checkpoint_requests.push_back({std::exchange(commit.on_checkpoint, {})});
  const auto start_time = Clock::now();
  CommitReport result = writer.try_commit(commit.content);
  result.duration = Clock::now() - start_time;
  result.needs_rewrite &= write_all != nullptr;
  last_error = result.error_message;
  if (commit.content.is_rewrite && last_error.empty()) is_rewriting = false;
  for (CheckpointRequest& request : checkpoint_requests) {
    if (last_error.empty() && (!request.commit_number || commit.content.is_rewrite))
      request.commit_number = writer.get_checkpointer().request_checkpoint();
  }
  if (!result.needs_rewrite) answer_checkpoint_requests(last_error);
  return result;
}

/// Runs slices while any is due, until `should_yield`. Returns when the next one is due.
std::optional<Clock::time_point> Storage::State::run_background_work(const YieldCondition& should_yield) {
  for (;;) {
    const auto due_time = writer.get_background_due_time();
    const auto start_time = Clock::now();
    if (!due_time || *due_time > start_time || should_yield()) return due_time;
    const std::lock_guard lock(writer_mutex);
    answer_checkpoint_requests(writer.run_background_slice(should_yield));
    background_deficit -= std::min(background_deficit, Clock::now() - start_time);
  }
}

/// Overdue work gets half of the writer's time, which bounds the redo log. A commit waits for it only if the
/// time between commits is less than that.
void Storage::State::run_overdue_work(Clock::duration commit_duration) {
  background_deficit =
      writer.get_checkpointer().is_overdue() ? background_deficit + commit_duration : Clock::duration();
  if (background_deficit > max_background_deficit)
    run_background_work([deadline = Clock::now() + commit_duration] { return Clock::now() > deadline; });
}

void Storage::State::wait_for_commit() {
  const auto spin_deadline = Clock::now() + writer_spin_duration;
  const auto has_urgent_work = [&] { return has_work || has_new_part; };
  while (!has_work) {
    prepare_new_parts();
    const auto due_time = run_background_work(has_urgent_work);
    while (!has_urgent_work() && Clock::now() < spin_deadline) std::this_thread::yield();
    std::unique_lock lock(mutex);
    queue_condition.wait_until(lock, due_time.value_or(Clock::now() + std::chrono::hours(1)),
                               has_urgent_work);
  }
}

void Storage::State::run_writer_loop() {
  for (auto retry_delay = initial_retry_delay;;) {
    wait_for_commit();
    std::unique_lock lock(mutex);
    if (queue.empty()) return;
    const bool is_final_attempt = closing;
    QueuedCommit commit = std::move(queue.front());
    queue.pop_front();
    has_work = closing || !queue.empty();
    lock.unlock();

    const CommitReport result = attempt_commit(commit);
    if (result.needs_rewrite) {
      // The rewrite covers every commit that is queued before it.
      lock.lock();
      for (QueuedCommit& covered : std::exchange(queue, {})) {
        if (covered.on_checkpoint) checkpoint_requests.push_back({std::move(covered.on_checkpoint)});
      }
      has_work = closing;
      needs_rewrite = true;
      lock.unlock();
    }
    on_commit_result(result);
    if (last_error.empty()) writer.schedule_wal_checkpoint();
    if (last_error.empty() || result.needs_rewrite) {
      retry_delay = initial_retry_delay;
      run_overdue_work(result.duration);
      continue;
    }
    if (is_final_attempt) return;
    lock.lock();
    queue.push_front(std::move(commit));
    has_work = true;
    queue_condition.wait_for(lock, retry_delay, [&] { return closing; });
    retry_delay = std::min(retry_delay * 2, max_retry_delay);
  }
}

void Storage::State::stop_writer() {
  if (!thread.joinable()) return;
  {
    const std::lock_guard lock(mutex);
    closing = true;
    has_work = true;
  }
  queue_condition.notify_one();
  thread.join();
}

Storage::Storage(std::string path, const SaveOptions& options)
    : state_(std::make_unique<State>(std::move(path), options)) {}

Storage::~Storage() {
  state_->stop_writer();
  state_->answer_checkpoint_requests("the save was closed");
}

const std::string& Storage::get_path() const {
  return state_->path;
}

const std::vector<std::string>& Storage::get_warnings() const {
  return state_->warnings;
}

void Storage::read(const std::function<void(RowReader&)>& visitor) try {
  visitor(state_->writer.get_rows());
} catch (...) {
  rethrow_open_error(get_path());
}

void Storage::read_blocks(World& world) {
  read([&](RowReader&) { read_sections(state_->writer.get_rows(), world); });
}

void Storage::finish_verification() {
  state_->writer.finish_verification();
}

void Storage::set_progress_callback(std::function<void(std::string_view, size_t)> callback) {
  state_->writer.get_rows().on_progress = std::move(callback);
}

void Storage::start_writer(std::function<void(CommitReport)> callback, WriteRows write_all) {
  state_->writer.begin_writing();
  state_->write_all = std::move(write_all);
  state_->on_commit_result = std::move(callback);
  state_->thread = std::thread([state = state_.get()] { state->run_writer_loop(); });
}

void Storage::add_commit_part(const WriteRows& write_rows) {
  state_->add_part(write_rows);
}

size_t Storage::get_commit_part_count() const {
  return state_->next_parts.size();
}

bool Storage::commit(World& world, const WriteRows& write_rows, CheckpointCallback on_checkpoint) {
  return state_->enqueue_commit(world, write_rows, std::move(on_checkpoint));
}

std::string Storage::close(World& world, const WriteRows& write_rows) {
  state_->enqueue_commit(world, write_rows, {});
  state_->stop_writer();
  if (state_->needs_rewrite) {
    state_->enqueue_commit(world, write_rows, {});
    // The writer thread has ended, and `closing` limits this to one attempt.
    state_->run_writer_loop();
  }
  // A failure here loses nothing. `checkpoint` tries again and reports it.
  if (state_->last_error.empty()) state_->writer.apply_redo_log();
  return state_->last_error;
}

std::string Storage::checkpoint() {
  return state_->writer.checkpoint_fully();
}

}  // namespace millwright
