#include <cstdlib>
#include <filesystem>

#include <fmt/core.h>

#include "core/text.hpp"
#include "datapack/loader.hpp"
#include "millwright/server/server.hpp"
#include "server/in_memory_world.hpp"
#include "storage/commit_marker.hpp"
#include "storage/storage.hpp"
#include "subcommand.hpp"

namespace millwright {
namespace {

namespace fs = std::filesystem;

/// A copy of a save's files. Opening a save can recover, migrate and replay it, and even reading it creates
/// files beside it.
class TemporarySaveCopy {
public:
  explicit TemporarySaveCopy(std::string original_path) : original_path_(std::move(original_path)) {
    if (mkdtemp(directory_.data()) == nullptr) check_syscall(-1, "cannot create " + directory_);
  }
  TemporarySaveCopy(const TemporarySaveCopy&) = delete;
  ~TemporarySaveCopy() {
    std::error_code ignored;
    fs::remove_all(directory_, ignored);
  }

  std::string get_path() const { return get_save_path(directory_); }

  void copy_files() const {
    // SQLite resolves symbolic links before it appends its suffixes.
    const std::string resolved_path = fs::weakly_canonical(original_path_);
    for (const char* suffix : {"", "-wal", "-journal"})
      copy_if_present(resolved_path + suffix, get_path() + suffix);
    copy_if_present(get_commit_marker_path(original_path_), get_commit_marker_path(get_path()));
  }

  /// Returns `message` with the original's path in place of the copy's.
  std::string replace_paths(std::string message) const {
    const std::string path = get_path();
    for (size_t offset = 0; (offset = message.find(path, offset)) != std::string::npos;
         offset += original_path_.size())
      message.replace(offset, path.size(), original_path_);
    return message;
  }

private:
  static void copy_if_present(const std::string& source, const std::string& destination) {
    if (!fs::exists(source)) return;
    fs::copy_file(source, destination);
    fs::permissions(destination, fs::perms::owner_read | fs::perms::owner_write);
  }

  std::string original_path_;
  std::string directory_ = fs::temp_directory_path() / "millwright-verify-XXXXXX";
};

/// Loads the save as a server would. Returns the warnings and a summary, a line each.
std::vector<std::string> load_and_describe_save(const std::string& path) {
  Storage storage(path);
  storage.finish_verification();
  std::vector<std::string> lines = storage.get_warnings();
  InMemoryWorld world;
  std::optional<Packs> packs;
  storage.read([&](RowReader& reader) { packs = read_saved_packs(reader); });
  Diagnostics diagnostics;
  if (auto definitions =
          load_without_invalid_fields(create_standard_loader(), packs.value_or(Packs()), diagnostics)) {
    world.load_definitions(std::move(definitions));
  } else {
    lines.emplace_back("The saved packs do not load in this program, so the world was read without them");
  }
  storage.read_blocks(world.simulation.get_mutable_world());
  storage.read([&](RowReader& reader) { world.simulation.read(reader); });
  lines.push_back(fmt::format("{} is intact: tick {}, {} blocks", path, world.simulation.get_current_tick(),
                              world.simulation.get_world().get_block_count()));
  return lines;
}

int run_verify_subcommand(const std::string& target) {
  const std::string path = fs::is_directory(target) ? get_save_path(target) : target;
  if (!fs::is_regular_file(path) && !fs::exists(path + "-wal"))
    throw std::runtime_error("there is no save at " + path);
  const TemporarySaveCopy copy(path);
  {
    // A copy of a running server's files would be inconsistent.
    const fs::path directory = fs::absolute(path).parent_path();
    const bool is_world = fs::absolute(path) == get_save_path(directory);
    const FileDescriptor lock = is_world ? lock_directory(directory) : FileDescriptor();
    copy.copy_files();
  }
  try {
    for (const std::string& line : load_and_describe_save(copy.get_path()))
      fmt::print("{}\n", escape_control_characters(copy.replace_paths(line)));
  } catch (const std::exception& error) {
    throw std::runtime_error(copy.replace_paths(error.what()));
  }
  return 0;
}

}  // namespace

Subcommand create_verify_subcommand() {
  const auto target = std::make_shared<std::string>();
  return {
      "verify",
      "Check a save for damage, without changing it",
      {{"WORLD", target.get(), "The directory of a world that is not running, or a backup file", "", true}},
      [target] { return run_verify_subcommand(*target); }};
}

}  // namespace millwright
