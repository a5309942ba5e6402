#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "storage/files.hpp"

namespace millwright {

/// Detects changes to pack files through inotify. Watches directories instead of files, so that a save by
/// rename is also detected.
class PackWatcher {
public:
  /// `on_change` is called on the watcher's thread after a short debounce interval.
  PackWatcher(std::vector<std::string> pack_paths, std::function<void()> on_change);
  ~PackWatcher();

private:
  void run();
  /// Reads the pending inotify events, and returns whether any affects a pack.
  bool read_events();
  void add_watches();
  void watch_path_entries(const std::filesystem::path& path);

  std::vector<std::string> pack_paths_;
  std::function<void()> on_change_;
  FileDescriptor inotify_;
  FileDescriptor stop_event_;
  /// The watch descriptors for which every file name is relevant.
  std::set<int> pack_watches_;
  /// Single entries that are relevant: the watch descriptor of a directory, and a name in it.
  std::set<std::pair<int, std::string>> parent_watches_;
  std::thread thread_;
};

}  // namespace millwright
