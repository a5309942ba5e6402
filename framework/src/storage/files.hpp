#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include <sys/stat.h>

namespace millwright {

/// Returns `result`. If it is negative, throws a std::system_error whose message starts with `error_context`.
int check_syscall(int result, const std::string& error_context);

/// Owns a file descriptor.
class FileDescriptor {
public:
  explicit FileDescriptor(int fd = -1) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }

private:
  int fd_;
};

inline bool is_same_file(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/// Opens the directory that contains `path`.
FileDescriptor open_parent_directory(const std::string& path);

/// Creates `directory` if necessary and locks it exclusively until the returned descriptor is closed or this
/// process exits. Throws if it is already locked.
FileDescriptor lock_directory(const std::string& directory);

/// Returns `stem` plus a timestamp, such that no file exists with that name and any of `suffixes`.
std::string make_unique_filename(const std::string& stem, std::initializer_list<std::string_view> suffixes);

/// Writes a file under a hidden temporary name, so that a crash never leaves a partial file at the
/// destination.
class AtomicFileWriter {
public:
  explicit AtomicFileWriter(std::string destination);
  AtomicFileWriter(const AtomicFileWriter&) = delete;
  ~AtomicFileWriter();

  const std::string& get_temporary_path() const { return temporary_path_; }
  /// When running as root, sets the file's owner to that of its directory, so that the service user can
  /// access it. Otherwise does nothing.
  void inherit_directory_owner() const;
  /// Flushes its content to disk.
  void sync() const;
  /// Syncs the file and renames it to the destination. Throws if the destination exists.
  void commit();

private:
  std::string destination_;
  std::string temporary_path_;
  FileDescriptor file_;
};

}  // namespace millwright
