#include "storage/commit_marker.hpp"

#include <fstream>

#include <fcntl.h>
#include <fmt/compile.h>
#include <unistd.h>

#include "storage/checksums.hpp"
#include "storage/sql_table.hpp"

namespace millwright {
namespace {

/// The length is fixed, so that each write replaces the last.
std::string format_marker(int64_t run_id, int64_t checkpointed_run_id, int64_t commit_number) {
  std::string line =
      fmt::format(FMT_COMPILE("{:020} {:020} {:020}"), run_id, checkpointed_run_id, commit_number);
  return line += fmt::format(FMT_COMPILE(" {:016x}"), compute_checksum(line));
}

/// Returns nothing unless there is a valid marker that names the last run of `save`.
std::optional<int64_t> read_acknowledged_commit(SQLite::Database& save, const std::string& save_path) {
  std::ifstream file(get_commit_marker_path(save_path));
  int64_t run_id = 0;
  int64_t checkpointed_run_id = 0;
  int64_t commit_number = 0;
  std::string line;
  file >> run_id >> checkpointed_run_id >> commit_number;
  std::getline(file.seekg(0), line);
  if (line != format_marker(run_id, checkpointed_run_id, commit_number)) return std::nullopt;
  const int64_t saved_run_id = read_run_id(save);
  if (saved_run_id == 0 || (saved_run_id != run_id && saved_run_id != checkpointed_run_id))
    return std::nullopt;
  return commit_number;
}

}  // namespace

CommitMarker::CommitMarker(const std::string& save_path, int64_t run_id, int64_t checkpointed_run_id,
                           int64_t commit_number)
    : path_(get_commit_marker_path(save_path)), run_id_(run_id), checkpointed_run_id_(checkpointed_run_id) {
  const std::string temporary_path = path_ + ".new";
  unlink(temporary_path.c_str());
  file_ = FileDescriptor(open(temporary_path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  record_commit(commit_number);
  fsync(file_.get());
  if (rename(temporary_path.c_str(), path_.c_str()) != 0) remove_file();
  fsync(open_parent_directory(path_).get());
}

void CommitMarker::record_commit(int64_t commit_number) {
  const std::string line = format_marker(run_id_, checkpointed_run_id_, commit_number) + '\n';
  [[maybe_unused]] const ssize_t size = pwrite(file_.get(), line.data(), line.size(), 0);
}

void CommitMarker::remove_file() const {
  unlink(path_.c_str());
}

std::string get_commit_marker_path(const std::string& save_path) {
  return save_path + "-ack";
}

int64_t read_run_id(SQLite::Database& save) {
  return SqlStatement(save, "SELECT id FROM last_run").query_integer().value_or(0);
}

bool is_copy_of_running_save(SQLite::Database& save, const std::string& save_path) {
  return read_run_id(save) > 0 && !read_acknowledged_commit(save, save_path);
}

int64_t count_lost_commits(SQLite::Database& save, const std::string& save_path) {
  const auto commit_number = read_acknowledged_commit(save, save_path);
  return commit_number ? std::max<int64_t>(*commit_number - read_commit_number(save), 0) : 0;
}

}  // namespace millwright
