#include <filesystem>

#include <fmt/core.h>

#include "core/text.hpp"
#include "storage/files.hpp"
#include "storage/save_file.hpp"
#include "subcommand.hpp"

namespace millwright {
namespace {

struct RestoreOptions {
  std::string backup_path;
  std::string world_directory;
};

int run_restore_subcommand(const RestoreOptions& options) {
  if (!std::filesystem::is_regular_file(options.backup_path))
    throw std::runtime_error("there is no file at " + options.backup_path);
  const FileDescriptor lock = lock_directory(options.world_directory);
  const std::string previous_save_path =
      restore_save(options.backup_path, get_save_path(options.world_directory));
  fmt::print("Restored {} from {}\n", escape_control_characters(options.world_directory),
             escape_control_characters(options.backup_path));
  if (!previous_save_path.empty())
    fmt::print("The previous save was moved to {}\n", escape_control_characters(previous_save_path));
  return 0;
}

}  // namespace

Subcommand create_restore_subcommand() {
  const auto options = std::make_shared<RestoreOptions>();
  return {"restore",
          "Restore a backup, keeping the previous save",
          {
              {"BACKUP", &options->backup_path, "A file created by `backup`", "", true},
              {"WORLD", &options->world_directory, "The directory of a world that is not running", "", true},
          },
          [options] { return run_restore_subcommand(*options); }};
}

}  // namespace millwright
