#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "command/command.hpp"
#include "datapack/loader.hpp"
#include "millwright/types.hpp"

namespace millwright {

class Worker;

/// Keeps a simulation's definitions synchronized with the packs on disk, and retains their source files.
/// Registers the commands `reload` and `datapack`.
class Reloader {
public:
  /// `pack_paths` are packs or directories of packs.
  Reloader(Commands& commands, Worker& worker, Loader loader, std::vector<std::string> pack_paths);
  Reloader(const Reloader&) = delete;

  /// Loads definitions into an empty simulation from `saved_packs`. If those are absent or fail to load, uses
  /// the packs on disk, and then `saved_packs` without their invalid fields. Throws if all of these fail.
  void load_initial_packs(std::optional<Packs> saved_packs);
  /// Reloads on the calling thread if the packs on disk differ from the loaded ones.
  void reload_if_changed();

  /// `reloader` may be null if the commands are never run.
  static void add_commands(Commands& commands, Reloader* reloader);

  /// Writes the changes to the save's copy of the packs.
  void write_changes(RowWriter& writer);
  /// Writes the loaded packs to a save that has none.
  void write_all(RowWriter& writer) const;

  const std::vector<std::string>& get_pack_paths() const { return pack_paths_; }
  std::set<std::string> get_disabled_packs() const { return get_loaded_packs()->packs.disabled; }
  /// Returns the errors of the last reload, if it was rejected. Dry runs are excluded.
  const std::vector<Diagnostic>& get_errors() const { return errors_; }
  /// Called after each applied or rejected reload.
  std::function<void()> on_reload = [] {};

private:
  struct LoadedPacks {
    Packs packs;
    std::shared_ptr<const Definitions> definitions;
  };
  struct Request {
    bool dry_run = false;
    bool only_if_changed = false;
    /// A pack to enable or disable first.
    std::optional<std::string> pack_name;
    bool enable = false;
  };
  class ReloadTask;

  std::shared_ptr<const LoadedPacks> get_loaded_packs() const;
  RevalidationResult apply_loaded_packs(std::shared_ptr<const LoadedPacks> loaded, Object report);

  Simulation& simulation_;
  Worker& worker_;
  const Loader loader_;
  const std::vector<std::string> pack_paths_;

  /// Guards the pointer loaded_, which the worker reads.
  mutable std::mutex mutex_;
  std::shared_ptr<const LoadedPacks> loaded_;
  /// The packs in the save while they differ from loaded_, otherwise null.
  std::shared_ptr<const LoadedPacks> saved_;
  std::vector<Diagnostic> errors_;
};

}  // namespace millwright
