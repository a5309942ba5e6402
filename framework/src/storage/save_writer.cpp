#include "storage/save_writer.hpp"

#include <filesystem>

#include <SQLiteCpp/Database.h>
#include <fcntl.h>
#include <unistd.h>

namespace millwright {
namespace {

namespace fs = std::filesystem;

/// Bounds the pages that a slice has to write when a commit arrives.
constexpr std::chrono::milliseconds max_slice_duration(3);
/// Each transaction writes a few pages of overhead, which on a slow machine would otherwise dominate.
constexpr int min_slice_step_count = 256;
/// The files can change just after any check, so one that is this recent is as good as a new one.
constexpr std::chrono::milliseconds max_file_check_age(1);
constexpr std::chrono::milliseconds background_retry_delay(500);
constexpr std::chrono::milliseconds wal_checkpoint_poll_interval(1);

void write_operation(const RowBatch::Operation& operation, SqlRows& rows) {
  const std::string_view table_name = rows.declare_table(*operation.table);
  if (operation.is_erase) return rows.erase_packed_key(table_name, operation.bytes);
  rows.put_packed_row(table_name, operation.bytes);
}

template <class Visitor>
void for_each_operation(const CommitParts& parts, Visitor&& visit) {
  for (const auto& part : parts) {
    for (size_t index = 0; index < part->rows.size(); ++index) visit(part->rows[index]);
  }
}

}  // namespace

SaveWriter::SaveWriter(std::string path, SaveOptions options, std::vector<std::string>& warnings)
    : path_(std::move(path)),
      options_(std::move(options)),
      connection_(std::make_unique<SaveConnection>(path_, options_, warnings)),
      directory_(open_parent_directory(path_)),
      mode_(static_cast<unsigned>(fs::status(path_).permissions())),
      checkpointer_(options_.checkpoint_interval) {}

void SaveWriter::prepare_part(CommitPart& part) {
  part.rows.append_deferred_rows();
  if (!part.operations) part.operations = redo_log_.encode_operations(part.rows);
}

CommitReport SaveWriter::try_commit(CommitContent& content) {
  CommitReport result;
  try {
    result = content.is_rewrite ? rewrite(content) : commit(content);
  } catch (const std::exception& error) {
    result.error_message = error.what();
  }
  has_failed_ = !result.error_message.empty();
  if (!has_failed_) connection_->acknowledge_commit();
  return result;
}

CommitReport SaveWriter::commit(CommitContent& content) {
  for (const auto& part : content.parts) prepare_part(*part);
  if (has_failed_) {
    if (CommitReport result = check_files(); !result.error_message.empty()) return result;
    // On a full disk, a checkpoint lets the write-ahead log start again in the space that it already has.
    connection_->get_wal_checkpointer().run_pass_and_wait();
  }
  SqlRows& rows = get_rows();
  bool has_redo_row = false;
  std::string error_message;
  Clock::time_point sync_start_time;
  try {
    rows.run_transaction(Durability::synced, [&] {
      if (!saved_tick_) saved_tick_ = read_saved_tick(rows);
      has_redo_row = redo_log_.append_row(rows, *saved_tick_, content.blocks, content.parts);
      write_sections(content.blocks, encoder_, rows);
      for_each_operation(content.parts, [&](const RowBatch::Operation& operation) {
        if (operation.table == &counters_table) saved_tick_.reset();
        if (operation.table->update == TableUpdate::at_commit) write_operation(operation, rows);
      });
      sync_start_time = Clock::now();
    });
  } catch (const std::exception& error) {
    error_message = error.what();
  }
  const Clock::time_point end_time = Clock::now();
  // A check that began before the commit's changes were made would prove nothing about them.
  const Clock::time_point oldest_valid_time = end_time - max_file_check_age;
  was_last_commit_short_ = content.creation_time > oldest_valid_time;
  const bool is_checked =
      error_message.empty() && intact_time_.load() > std::max(content.creation_time, oldest_valid_time);
  CommitReport result = is_checked ? CommitReport() : check_files();
  if (result.error_message.empty()) result.error_message = error_message;
  if (!result.error_message.empty()) return result;
  if (has_redo_row) checkpointer_.add_commit(content.blocks, content.parts, rows.get_commit_number());
  result.sync_duration = end_time - sync_start_time;
  result.wal_bytes = connection_->get_watcher().get_log_bytes();
  result.is_wal_blocked = !connection_->get_wal_checkpointer().has_last_pass_succeeded();
  return result;
}

bool SaveWriter::has_external_change() const {
  return connection_ != nullptr && !connection_->get_watcher().find_external_change().empty();
}

void SaveWriter::check_files_concurrently() {
  if (!was_last_commit_short_) return;
  const Clock::time_point start_time = Clock::now();
  if (!has_external_change()) intact_time_ = start_time;
}

CommitReport SaveWriter::check_files() const {
  std::string change = connection_->get_watcher().find_external_change();
  if (change.empty()) return {};
  // A directory that was moved still holds a valid save, and a rewrite at the old path would fork the world.
  if (!is_directory_at_path() &&
      faccessat(directory_.get(), fs::path(path_).filename().c_str(), F_OK, 0) == 0) {
    std::error_code ignored;
    const std::string new_path =
        fs::read_symlink("/proc/self/fd/" + std::to_string(directory_.get()), ignored);
    return {.error_message = "its directory was moved to " + new_path + "; move it back"};
  }
  return {.error_message = std::move(change), .needs_rewrite = true};
}

bool SaveWriter::is_directory_at_path() const {
  struct stat expected {};
  struct stat actual {};
  return fstat(directory_.get(), &expected) == 0 &&
         stat(fs::absolute(path_).parent_path().c_str(), &actual) == 0 && is_same_file(actual, expected);
}

CommitReport SaveWriter::rewrite(const CommitContent& content) {
  for (const auto& part : content.parts) part->rows.append_deferred_rows();
  if (!is_directory_at_path()) directory_ = lock_directory(fs::absolute(path_).parent_path());
  const auto fill = [&](SQLite::Database& database) {
    SqlRows rows(database);
    rows.run_transaction(Durability::unsynced, [&] {
      write_sections(content.blocks, encoder_, rows);
      for_each_operation(content.parts, [&](const auto& operation) { write_operation(operation, rows); });
    });
  };
  const auto close_old_save = [&] {
    // This connection's log would corrupt a foreign database file that was set aside together with it.
    if (connection_ != nullptr && !connection_->get_watcher().is_database_intact())
      connection_->get_watcher().remove_log();
    connection_.reset();
  };
  const std::string kept = rewrite_save(path_, options_, mode_, fill, close_old_save);
  checkpointer_ = Checkpointer(options_.checkpoint_interval);
  saved_tick_.reset();
  std::vector<std::string> warnings;
  auto connection = std::make_unique<SaveConnection>(path_, options_, warnings);
  connection->begin_writing();
  connection_ = std::move(connection);
  CommitReport result{.error_message = connection_->get_watcher().find_external_change()};
  result.notice = "Rewrote " + path_ + " from memory";
  if (!kept.empty()) result.notice += "; the file that was there is now " + kept;
  return result;
}

std::optional<SaveWriter::Clock::time_point> SaveWriter::get_background_due_time() {
  const auto due_time = checkpointer_.get_due_time();
  if (has_failed_ || !due_time) return std::nullopt;
  // Slices pause during a checkpoint of the write-ahead log, so that it can start again.
  if (connection_->get_wal_checkpointer().is_running())
    return std::max(*due_time, Clock::now() + wal_checkpoint_poll_interval);
  return std::max(*due_time, background_retry_time_);
}

std::string SaveWriter::run_background_slice(const YieldCondition& should_yield) {
  int step_count = 0;
  const YieldCondition should_end = [&, deadline = Clock::now() + max_slice_duration] {
    return should_yield() || (++step_count >= min_slice_step_count && Clock::now() > deadline);
  };
  const int initial_frame_count = connection_->get_watcher().get_frame_count();
  std::string error_message;
  try {
    checkpointer_.run_slice(get_rows(), should_end);
    if (connection_->get_watcher().get_frame_count() == initial_frame_count) return "";
    error_message = connection_->get_watcher().find_external_change();
  } catch (const std::exception& error) {
    error_message = error.what();
  }
  if (error_message.empty()) {
    connection_->schedule_wal_checkpoint();
  } else {
    background_retry_time_ = Clock::now() + background_retry_delay;
  }
  return error_message;
}

std::string SaveWriter::apply_redo_log() {
  if (connection_ == nullptr) return "the save could not be rewritten";
  std::string error_message = connection_->get_watcher().find_external_change();
  checkpointer_.request_checkpoint();
  while (error_message.empty() && checkpointer_.get_due_time()) {
    connection_->get_wal_checkpointer().wait_until_idle();
    error_message = run_background_slice([] { return false; });
  }
  return error_message;
}

std::string SaveWriter::checkpoint_fully() {
  const std::string error_message = apply_redo_log();
  return error_message.empty() ? connection_->end_run() : error_message;
}

}  // namespace millwright
