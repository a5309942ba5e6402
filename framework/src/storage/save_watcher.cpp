#include "storage/save_watcher.hpp"

#include <array>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

namespace millwright {
namespace {

// From SQLite's file format. The fourth byte of the magic number depends on the byte order.
constexpr std::array<unsigned char, 3> log_magic{0x37, 0x7f, 0x06};
constexpr int64_t log_header_bytes = 32;
constexpr int64_t frame_header_bytes = 24;

auto get_identity(const struct statx& status) {
  return std::tuple(status.stx_dev_major, status.stx_dev_minor, status.stx_ino);
}

bool has_same_content_stamp(const struct statx& a, const struct statx& b) {
  return a.stx_size == b.stx_size && a.stx_mtime.tv_sec == b.stx_mtime.tv_sec &&
         a.stx_mtime.tv_nsec == b.stx_mtime.tv_nsec;
}

}  // namespace

bool SaveWatcher::WatchedFile::query_status(struct statx& status) const {
  return statx(AT_FDCWD, path.c_str(), 0, fields, &status) == 0;
}

SaveWatcher::SaveWatcher(std::string path) : database_file_{std::move(path), STATX_BASIC_STATS} {
  database_file_.query_status(database_file_.expected);
}

void SaveWatcher::start_watching(const std::string& resolved_path, int64_t page_size, WalIndex index) {
  page_size_ = page_size;
  index_ = index;
  last_index_state_ = index.read_state();
  record_database_stamp();
  log_file_.path = resolved_path + "-wal";
  index_file_.path = resolved_path + "-shm";
  for (WatchedFile* file : {&log_file_, &index_file_}) file->query_status(file->expected);
  // SQLite holds no POSIX lock on the log, so closing a second descriptor of it releases none.
  log_descriptor_ = FileDescriptor(open(log_file_.path.c_str(), O_RDONLY | O_CLOEXEC));
  // Each read would otherwise modify the inode. Only the file's owner may set this.
  fcntl(log_descriptor_.get(), F_SETFL, O_NOATIME);
}

void SaveWatcher::prepare_commit() {
  const std::lock_guard lock(mutex_);
  observe_checkpoints();
}

void SaveWatcher::set_frame_count(int frame_count) {
  frame_count_ = frame_count;
  // This transaction may have started the log again after a checkpoint that is already accounted for.
  const std::lock_guard lock(mutex_);
  const WalIndex::State state = index_.read_state();
  const bool was_restartable =
      last_index_state_.frame_count > 0 && last_index_state_.copied_count == last_index_state_.frame_count;
  const bool is_unchanged_since_commit =
      state.attempted_count == 0 && std::cmp_equal(state.frame_count, frame_count);
  if (was_restartable && is_unchanged_since_commit &&
      state.restart_count == last_index_state_.restart_count + 1)
    last_index_state_ = state;
}

void SaveWatcher::observe_checkpoints() const {
  const WalIndex::State state = index_.read_state();
  has_seen_checkpoint_ |= !state.has_same_checkpoints(std::exchange(last_index_state_, state));
}

// A checkpoint that had ended before the query has no write after it.
void SaveWatcher::record_database_stamp() const {
  observe_checkpoints();
  struct statx actual {};
  if (find_replacement(database_file_, actual).empty()) database_file_.expected = actual;
  has_seen_checkpoint_ &= last_index_state_.is_checkpoint_running();
}

std::string SaveWatcher::find_replacement(const WatchedFile& file, struct statx& actual) {
  if (!file.query_status(actual)) return file.path + " was deleted or moved";
  return get_identity(actual) == get_identity(file.expected) ? "" : file.path + " was replaced";
}

std::string SaveWatcher::find_database_change() const {
  const std::lock_guard lock(mutex_);
  observe_checkpoints();
  struct statx actual {};
  if (std::string change = find_replacement(database_file_, actual); !change.empty()) return change;
  if (is_checkpointing_ || has_same_content_stamp(actual, database_file_.expected)) {
    has_seen_checkpoint_ &= is_checkpointing_ || last_index_state_.is_checkpoint_running();
  } else {
    observe_checkpoints();
    is_database_modified_ |= !has_seen_checkpoint_;
    record_database_stamp();
  }
  return is_database_modified_ ? database_file_.path + " was modified by another process" : "";
}

std::string SaveWatcher::find_external_change() const {
  struct statx actual {};
  std::string change = find_database_change();
  if (change.empty()) change = find_replacement(index_file_, actual);
  // The length is read first, because another thread may extend the log after the query.
  const WalIndex::State state = index_.read_state();
  if (change.empty()) change = find_replacement(log_file_, actual);
  if (change.empty() && is_log_truncated(state, static_cast<int64_t>(actual.stx_size)) &&
      index_.read_state().restart_count == state.restart_count)
    change = log_file_.path + " was truncated";
  return change;
}

bool SaveWatcher::is_log_truncated(const WalIndex::State& state, int64_t actual_size) const {
  const int64_t frame_count = state.frame_count;
  if (frame_count == 0) return false;
  if (actual_size < log_header_bytes + frame_count * (frame_header_bytes + page_size_)) return true;
  // A commit extends a truncated log to its expected size again, but leaves a hole in place of the header.
  std::array<unsigned char, log_magic.size()> magic{};
  return pread(log_descriptor_.get(), magic.data(), magic.size(), 0) >= 0 && magic != log_magic;
}

bool SaveWatcher::is_database_intact() const {
  return find_database_change().empty();
}

void SaveWatcher::remove_log() const {
  struct statx actual {};
  if (find_replacement(log_file_, actual).empty()) unlink(log_file_.path.c_str());
}

void SaveWatcher::allow_database_writes(const std::function<void()>& checkpoint) {
  std::unique_lock lock(mutex_);
  is_checkpointing_ = true;
  lock.unlock();
  checkpoint();
  lock.lock();
  record_database_stamp();
  is_checkpointing_ = false;
}

}  // namespace millwright
