#include "server/pack_watcher.hpp"

#include <array>
#include <deque>
#include <filesystem>

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "datapack/layout.hpp"
#include "server/event_loop.hpp"
#include "server/log.hpp"

namespace millwright {
namespace {

namespace fs = std::filesystem;

/// An editor's save or a checkout produces a burst of events.
constexpr int debounce_milliseconds = 100;
constexpr std::chrono::seconds max_debounce_delay(2);

constexpr uint32_t inotify_event_mask = IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE;

/// Whether a file called `name` could affect a reload. A name with no extension may be a symlink to a
/// directory.
bool may_affect_reload(const fs::path& name) {
  const std::string extension = to_lowercase(name.extension().string());
  return extension.empty() || is_archive_extension(extension) || name == pack_meta ||
         is_pack_extension(extension);
}

}  // namespace

PackWatcher::PackWatcher(std::vector<std::string> pack_paths, std::function<void()> on_change)
    : pack_paths_(std::move(pack_paths)),
      on_change_(std::move(on_change)),
      inotify_(check_syscall(inotify_init1(IN_CLOEXEC), "cannot watch the packs")),
      stop_event_(check_syscall(eventfd(0, EFD_CLOEXEC), "cannot watch the packs")) {
  add_watches();
  thread_ = std::thread([this] { run(); });
}

PackWatcher::~PackWatcher() {
  eventfd_write(stop_event_.get(), 1);
  thread_.join();
}

void PackWatcher::run() {
  std::array<pollfd, 2> poll_descriptors{{{inotify_.get(), POLLIN}, {stop_event_.get(), POLLIN}}};
  for (std::optional<Instant> first_change_time;;) {
    const int ready_count = poll(poll_descriptors.data(), poll_descriptors.size(),
                                 first_change_time ? debounce_milliseconds : -1);
    if (ready_count < 0) continue;
    if (poll_descriptors[1].revents != 0) return;
    if (ready_count > 0 && read_events() && !first_change_time) first_change_time = SteadyClock::now();
    if (!first_change_time ||
        (ready_count > 0 && SteadyClock::now() < *first_change_time + max_debounce_delay))
      continue;
    first_change_time.reset();
    // Watch new directories before they are read, so that no change is missed in between.
    add_watches();
    on_change_();
  }
}

bool PackWatcher::read_events() {
  alignas(inotify_event) std::array<char, 16384> buffer{};
  const ssize_t size = read(inotify_.get(), buffer.data(), buffer.size());
  bool is_relevant = false;
  for (ssize_t offset = 0; offset < size;) {
    const auto& event = *reinterpret_cast<const inotify_event*>(&buffer.at(offset));
    offset += static_cast<ssize_t>(sizeof(inotify_event) + event.len);
    const std::string name = event.len > 0 ? event.name : "";
    if ((event.mask & IN_IGNORED) != 0) pack_watches_.erase(event.wd);
    is_relevant |= (event.mask & IN_Q_OVERFLOW) != 0 || parent_watches_.contains({event.wd, name}) ||
                   (pack_watches_.contains(event.wd) && !is_ignored_file(name) &&
                    ((event.mask & IN_ISDIR) != 0 || may_affect_reload(name)));
  }
  return is_relevant;
}

/// Watches each directory entry that decides what the absolute `path` names: every link on the way, and the
/// last entry. Replacing one of them changes no file that is watched.
void PackWatcher::watch_path_entries(const fs::path& path) {
  // The kernel follows as many.
  int remaining_link_count = 40;
  std::deque<fs::path> names(path.begin(), path.end());
  for (fs::path directory; !names.empty();) {
    const fs::path name = std::move(names.front());
    names.pop_front();
    if (name.empty()) continue;
    std::error_code error;
    const fs::path target = fs::read_symlink(directory / name, error);
    if (!error || names.empty())
      parent_watches_.emplace(inotify_add_watch(inotify_.get(), directory.c_str(), inotify_event_mask), name);
    if (error) {
      directory /= name;
    } else if (remaining_link_count-- > 0) {
      names.insert(names.begin(), target.begin(), target.end());
    }
  }
}

void PackWatcher::add_watches() {
  parent_watches_.clear();
  std::set<int> watch_descriptors;
  // Returns false if `path` is already watched, which terminates symlink cycles.
  const auto add_watch = [&](const fs::path& path) {
    const int watch_descriptor = inotify_add_watch(inotify_.get(), path.c_str(), inotify_event_mask);
    if (watch_descriptor < 0 && errno == ENOSPC)
      log_warning("Cannot watch " + path.string() + ": raise fs.inotify.max_user_watches");
    return watch_descriptor >= 0 && watch_descriptors.insert(watch_descriptor).second;
  };
  for (const fs::path pack_path : pack_paths_) {
    watch_path_entries(pack_path);
    add_watch(pack_path);
    std::error_code error;
    fs::recursive_directory_iterator entry(
        pack_path,
        fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied,
        error);
    for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
      std::error_code ignored;
      if (!entry->is_directory(ignored) && !entry->is_symlink(ignored)) continue;
      const bool is_ignored = is_ignored_file(entry->path().filename().string());
      if (!is_ignored && entry->is_symlink(ignored)) watch_path_entries(entry->path());
      if (is_ignored || !add_watch(entry->path())) entry.disable_recursion_pending();
    }
  }
  pack_watches_ = std::move(watch_descriptors);
}

}  // namespace millwright
