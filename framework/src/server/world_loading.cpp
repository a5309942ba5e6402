#include "server/world_loading.hpp"

#include <ctime>
#include <filesystem>

#include <fmt/core.h>

#include "command/commands.hpp"
#include "server/event_loop.hpp"
#include "server/log.hpp"
#include "simulation/history/history.hpp"
#include "storage/world_identity.hpp"

namespace millwright {
namespace {

std::unique_ptr<Storage> open_storage(const std::string& path, const SaveOptions& options) {
  auto storage = std::make_unique<Storage>(path, options);
  for (const std::string& warning : storage->get_warnings()) log_warning(warning);
  storage->set_progress_callback(
      [last_log_time = SteadyClock::now()](std::string_view table, size_t row_count) mutable {
        if (SteadyClock::now() - last_log_time < std::chrono::seconds(1)) return;
        last_log_time = SteadyClock::now();
        log_info(fmt::format("Still opening: {} rows of {} read", row_count, table));
      });
  return storage;
}

/// Also adds the identity to `status`.
std::shared_ptr<WorldIdentity> load_identity(Storage& storage, const ServerOptions& options,
                                             Commands& commands) {
  const bool may_have_lost_commits = options.accept_data_loss && !storage.get_warnings().empty();
  std::shared_ptr<WorldIdentity> identity;
  storage.read(
      [&](RowReader& reader) { identity = std::make_shared<WorldIdentity>(reader, may_have_lost_commits); });
  commands.status_providers.emplace_back([identity](Object& status) {
    status.add("world_id", identity->get_world_id()).add("epoch", identity->get_epoch());
  });
  return identity;
}

HistoryOptions create_history_options(const ServerOptions& options) {
  // Every edit reads it. The coarse clock is several times faster, and is at most 10 ms behind.
  const auto read_clock = [] {
    timespec time{};
    clock_gettime(CLOCK_REALTIME_COARSE, &time);
    return int64_t{time.tv_sec} * 1000 + time.tv_nsec / 1'000'000;
  };
  return {std::chrono::days(options.history_days), size_t{options.history_mebibytes} << 20U, read_clock,
          true};
}

}  // namespace

std::vector<std::string> get_pack_paths(const ServerOptions& options) {
  std::vector<std::string> paths = options.datapacks;
  if (paths.empty() && !options.world.empty())
    paths.push_back(std::filesystem::path(options.world) / "datapacks");
  for (std::string& path : paths) path = normalize_path(path);
  return paths;
}

void prepare_world_directory(const ServerOptions& options, const Reloader& reloader) {
  const std::string path = get_save_path(options.world);
  const bool is_new = !std::filesystem::exists(path);
  log_info(fmt::format("{} {}", is_new ? "Creating" : "Opening", path));
  if (is_new && options.datapacks.empty())
    std::filesystem::create_directory(reloader.get_pack_paths().front());
}

OpenedSave load_world(const ServerOptions& options, Commands& commands, Reloader& reloader) {
  Simulation& simulation = commands.get_simulation();
  const std::string path = get_save_path(options.world);
  const bool is_new = !std::filesystem::exists(path);
  const SaveOptions save_options{.accept_data_loss = options.accept_data_loss};
  // The save file of a new world is created only after its packs have loaded.
  auto storage = is_new ? nullptr : open_storage(path, save_options);
  std::optional<Packs> saved_packs;
  if (storage) storage->read([&](RowReader& reader) { saved_packs = read_saved_packs(reader); });
  const bool never_saved = !saved_packs;
  reloader.load_initial_packs(std::move(saved_packs));
  if (!storage) storage = open_storage(path, save_options);
  simulation.get_history().set_options(create_history_options(options));
  storage->read_blocks(simulation.get_mutable_world());
  storage->read([&](RowReader& reader) { simulation.read(reader); });
  const auto identity = load_identity(*storage, options, commands);
  simulation.start_saving();
  reloader.reload_if_changed();
  simulation.run_load_functions();
  const auto write_changes = [&simulation, &reloader, identity](RowBatch& rows) {
    rows = simulation.take_changed_rows();
    reloader.write_changes(rows);
    identity->write_changes(rows);
  };
  const auto write_all = [&simulation, &reloader, identity](RowWriter& writer) {
    simulation.write_all(writer);
    reloader.write_all(writer);
    identity->write_all(writer);
  };
  return {std::move(storage), never_saved, write_changes, write_all};
}

}  // namespace millwright
