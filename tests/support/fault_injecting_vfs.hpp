#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include <sqlite3.h>

#include "support/temp_directory.hpp"

namespace millwright {

/// A SQLite VFS that wraps the default one, injects write and sync failures, and tracks the contents of each
/// file that would survive a power loss. At most one instance may exist at a time.
class FaultInjectingVfs {
public:
  static constexpr const char* name = "faulty";

  FaultInjectingVfs() : vfs_(*get_default_vfs()) {
    instance = this;
    vfs_.zName = name;
    vfs_.xOpen = open;
    sqlite3_vfs_register(&vfs_, 0);
  }
  FaultInjectingVfs(const FaultInjectingVfs&) = delete;
  ~FaultInjectingVfs() { sqlite3_vfs_unregister(&vfs_); }

  /// Allows `operation_count` more writes and syncs, then fails all later ones. Writes fail with the SQLite
  /// code `error_code`.
  void fail_after(int operation_count, int error_code) {
    error_code_ = error_code;
    remaining_operations_ = operation_count;
  }
  void clear_fault() { remaining_operations_ = INT32_MAX; }

  /// Copies the database `from` and its WAL to `to`, each as of its last sync.
  void copy_synced_files(const std::string& from, const std::string& to) {
    const std::lock_guard lock(mutex_);
    for (const char* suffix : {"", "-wal"}) write_file(to + suffix, synced_contents_[from + suffix]);
  }

private:
  static sqlite3_vfs* get_default_vfs() { return sqlite3_vfs_find(nullptr); }

  static int open(sqlite3_vfs*, const char* path, sqlite3_file* file, int flags, int* out_flags) {
    const int result = get_default_vfs()->xOpen(get_default_vfs(), path, file, flags, out_flags);
    if (result != SQLITE_OK || path == nullptr) return result;
    const std::lock_guard lock(instance->mutex_);
    File& entry = instance->files_[file] = {*file->pMethods, file->pMethods, path};
    entry.methods.xWrite = write;
    entry.methods.xSync = sync;
    file->pMethods = &entry.methods;
    instance->synced_contents_.try_emplace(path, read_contents(file));
    return result;
  }

  /// Reads through SQLite's descriptor, because closing another descriptor would release its locks.
  static std::string read_contents(sqlite3_file* file) {
    sqlite3_int64 size = 0;
    file->pMethods->xFileSize(file, &size);
    std::string bytes(size, '\0');
    if (size > 0) file->pMethods->xRead(file, bytes.data(), static_cast<int>(size), 0);
    return bytes;
  }

  static int write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
    const std::lock_guard lock(instance->mutex_);
    const bool should_fail = instance->remaining_operations_-- <= 0;
    const int result =
        instance->files_[file].original_methods->xWrite(file, bytes, should_fail ? size / 2 : size, offset);
    return should_fail ? instance->error_code_.load() : result;
  }

  static int sync(sqlite3_file* file, int) {
    const std::lock_guard lock(instance->mutex_);
    if (instance->remaining_operations_-- <= 0) return SQLITE_IOERR_FSYNC;
    instance->synced_contents_[instance->files_[file].path] = read_contents(file);
    return SQLITE_OK;
  }

  struct File {
    sqlite3_io_methods methods;
    const sqlite3_io_methods* original_methods;
    std::string path;
  };

  static inline FaultInjectingVfs* instance = nullptr;
  sqlite3_vfs vfs_;
  std::atomic<int> remaining_operations_ = INT32_MAX;
  std::atomic<int> error_code_ = SQLITE_OK;
  std::mutex mutex_;
  std::map<sqlite3_file*, File> files_;
  std::map<std::string, std::string> synced_contents_;
};

}  // namespace millwright
