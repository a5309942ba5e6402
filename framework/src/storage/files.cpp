#include "storage/files.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <filesystem>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace millwright {
namespace {

namespace fs = std::filesystem;

FileDescriptor open_directory(const std::string& directory) {
  return FileDescriptor(
      check_syscall(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "cannot open " + directory));
}

std::string make_temporary_path(const fs::path& path) {
  return path.parent_path() / ("." + path.filename().string() + ".draft");
}

}  // namespace

int check_syscall(int result, const std::string& error_context) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), error_context);
  return result;
}

FileDescriptor::~FileDescriptor() {
  if (fd_ >= 0) close(fd_);
}

FileDescriptor open_parent_directory(const std::string& path) {
  return open_directory(fs::absolute(path).parent_path());
}

FileDescriptor lock_directory(const std::string& directory) {
  std::error_code error;
  const bool created = fs::create_directories(directory, error);
  if (error) throw std::system_error(error, "cannot create the directory " + directory);
  if (created) fsync(open_directory(directory + "/..").get());
  FileDescriptor lock = open_directory(directory);
  const int result = flock(lock.get(), LOCK_EX | LOCK_NB);
  if (result < 0 && errno == EWOULDBLOCK) {
    throw std::runtime_error(directory +
                             " is in use: another server is already running on it. Stop that first");
  }
  check_syscall(result, "cannot lock " + directory);
  return lock;
}

std::string make_unique_filename(const std::string& stem, std::initializer_list<std::string_view> suffixes) {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  std::array<char, 32> timestamp{};
  std::strftime(timestamp.data(), timestamp.size(), "-%Y%m%dT%H%M%SZ", gmtime_r(&now, &utc));
  std::string name = stem + timestamp.data();
  const auto exists_with_suffix = [&](std::string_view suffix) {
    return fs::exists(name + std::string(suffix));
  };
  for (int attempt = 2; std::ranges::any_of(suffixes, exists_with_suffix); ++attempt) {
    name = stem + timestamp.data() + '-' + std::to_string(attempt);
  }
  return name;
}

// The temporary name is fixed, so that the next attempt overwrites a file left by a crash. The lock excludes
// concurrent attempts.
AtomicFileWriter::AtomicFileWriter(std::string destination)
    : destination_(std::move(destination)),
      temporary_path_(make_temporary_path(destination_)),
      file_(check_syscall(open(temporary_path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644),
                          "cannot create " + destination_)) {
  check_syscall(flock(file_.get(), LOCK_EX | LOCK_NB), destination_ + " is already being written");
  check_syscall(ftruncate(file_.get(), 0), "cannot create " + destination_);
}

AtomicFileWriter::~AtomicFileWriter() {
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

void AtomicFileWriter::inherit_directory_owner() const {
  if (geteuid() != 0) return;
  const std::string error_context = "cannot set the owner of " + destination_;
  struct stat directory_status {};
  check_syscall(fstat(open_parent_directory(destination_).get(), &directory_status), error_context);
  check_syscall(fchown(file_.get(), directory_status.st_uid, directory_status.st_gid), error_context);
}

void AtomicFileWriter::sync() const {
  check_syscall(fsync(file_.get()), "cannot write " + destination_);
}

void AtomicFileWriter::commit() {
  const std::string error_context = "cannot write " + destination_;
  sync();
  // RENAME_NOREPLACE is not used because NFS, where backups are often stored, does not support it.
  if (fs::exists(fs::symlink_status(destination_)))
    throw std::runtime_error(destination_ + " already exists");
  check_syscall(rename(temporary_path_.c_str(), destination_.c_str()), error_context);
  temporary_path_.clear();
  check_syscall(fsync(open_parent_directory(destination_).get()), error_context);
}

}  // namespace millwright
