// The C functions: argument checks, status codes and the ownership of strings.

#include "millwright/millwright.h"

#include <array>
#include <mutex>

#include "c_api/event_queue.hpp"
#include "c_api/hosted_world.hpp"
#include "command/render.hpp"
#include "server/log.hpp"

using namespace millwright;

// NOLINTNEXTLINE(readability-identifier-naming): the C header names it.
struct mw_world : HostedWorld {
  explicit mw_world(const ServerOptions& options) : HostedWorld(options) {
    world.commands.add({.syntax = "save",
                        .help = "Replies once every table of the save is current.",
                        .is_transactional = false,
                        .run = [this](Call& call) -> Result<Value> {
                          is_checkpoint_requested = true;
                          return Object().with("tick", call.simulation.get_current_tick());
                        }});
  }

  EventQueue events{world.simulation, MW_EVENT_QUEUE_CAPACITY};
  std::string reply_json;
  std::string event_json;
  bool is_checkpoint_requested = false;
};

namespace {

/// A fixed buffer, so that reporting an error needs no memory.
thread_local std::array<char, 2048> last_error_message{};

mw_status report_error(mw_status status, std::string_view message) noexcept {
  size_t size = std::min(message.size(), last_error_message.size() - 1);
  while (size > 0 && size < message.size() && !is_utf8_lead_byte(message[size])) --size;
  last_error_message[message.copy(last_error_message.data(), size)] = '\0';
  return status;
}

mw_status report_null_argument(const std::string& name) {
  return report_error(MW_ERROR_INVALID_ARGUMENT, name + " must not be null");
}

template <class T>
mw_status to_status(const Result<T>& result) {
  return result ? MW_OK : report_error(MW_ERROR_REJECTED, result.error().message());
}

mw_status to_storage_status(const std::string& error_message) {
  return error_message.empty() ? MW_OK : report_error(MW_ERROR_STORAGE, error_message);
}

/// Returns `action()`. An exception other than std::bad_alloc gives `exception_status`.
template <class Action>
mw_status catch_exceptions(const Action& action, mw_status exception_status = MW_ERROR_INTERNAL) noexcept {
  try {
    return action();
  } catch (const std::bad_alloc&) {
    return report_error(MW_ERROR_OUT_OF_MEMORY, "Out of memory");
  } catch (const std::exception& error) {
    return report_error(exception_status, error.what());
  } catch (...) {
    return report_error(MW_ERROR_INTERNAL, "An exception of an unknown type was thrown");
  }
}

/// Repeats a commit that has failed, if there is one.
mw_status retry_failed_commit(mw_world& world) {
  return world.committer && world.committer->is_failing() ? to_storage_status(world.committer->commit())
                                                          : MW_OK;
}

/// Runs `action`, which returns a status, and commits. A function that fails keeps its earlier commands, so
/// this commits after a failure too.
template <class Action>
mw_status apply_durably(mw_world* world, const Action& action) noexcept {
  return catch_exceptions([&] {
    if (world == nullptr) return report_null_argument("world");
    if (const mw_status status = retry_failed_commit(*world); status != MW_OK) return status;
    const mw_status status = catch_exceptions(action);
    const bool needs_checkpoint = std::exchange(world->is_checkpoint_requested, false);
    if (!world->committer) return status;
    const mw_status storage_status =
        to_storage_status(needs_checkpoint ? world->committer->checkpoint() : world->committer->commit());
    return storage_status != MW_OK ? storage_status : status;
  });
}

}  // namespace

const char* mw_get_version() {
  return MILLWRIGHT_VERSION;
}

const char* mw_get_last_error() {
  return last_error_message.data();
}

mw_status mw_open_world(const char* directory, const char* const* pack_paths, size_t pack_count,
                        mw_world** world) {
  const auto open_world = [&] {
    if (world == nullptr) return report_null_argument("world");
    *world = nullptr;
    if (directory != nullptr && *directory == '\0')
      return report_error(MW_ERROR_INVALID_ARGUMENT,
                          "directory must not be empty; pass null for a world in memory");
    ServerOptions options{.world = directory != nullptr ? directory : ""};
    for (size_t index = 0; index < pack_count; ++index) {
      if (pack_paths == nullptr || pack_paths[index] == nullptr)
        return report_null_argument("An entry of pack_paths");
      options.datapacks.emplace_back(pack_paths[index]);
    }
    // By default the log goes to standard output, which belongs to the host.
    static std::once_flag log_flag;
    std::call_once(log_flag, [] { log_to_standard_error("warning"); });
    *world = std::make_unique<mw_world>(options).release();
    return MW_OK;
  };
  return catch_exceptions(open_world, MW_ERROR_OPEN);
}

mw_status mw_close_world(mw_world* world) {
  const std::unique_ptr<mw_world> owner(world);
  if (world == nullptr || !world->committer) return MW_OK;
  return catch_exceptions([&] { return to_storage_status(world->committer->close()); });
}

mw_status mw_execute(mw_world* world, const char* line, const char** reply) {
  const mw_status status = apply_durably(world, [&] {
    if (line == nullptr) return report_null_argument("line");
    Caller caller(4);
    caller.format = Format::json;
    const Reply result = world->world.commands.run(caller, line);
    world->reply_json.clear();
    render_reply(result, caller, *world->world.simulation.get_definitions(), world->reply_json);
    world->reply_json.pop_back();  // The line break.
    return to_status(result.result);
  });
  if (reply != nullptr)
    *reply = status == MW_OK || status == MW_ERROR_REJECTED ? world->reply_json.c_str() : nullptr;
  return status;
}

mw_status mw_set_block(mw_world* world, int32_t x, int32_t y, int32_t z, const char* block) {
  return apply_durably(world, [&] {
    if (block == nullptr) return report_null_argument("block");
    return to_status(world->machinery.set_block({x, y, z}, block));
  });
}

mw_status mw_tick(mw_world* world, uint32_t tick_count) {
  return apply_durably(world, [&] {
    for (uint32_t index = 0; index < tick_count; ++index) world->world.simulation.tick();
    return MW_OK;
  });
}

mw_status mw_subscribe(mw_world* world, const char* prefix) {
  return catch_exceptions([&] {
    if (world == nullptr || prefix == nullptr)
      return report_null_argument(world == nullptr ? "world" : "prefix");
    const auto kinds = find_events_by_prefix(prefix);
    if (!kinds) return report_error(MW_ERROR_INVALID_ARGUMENT, kinds.error().message());
    world->events.subscribe(*kinds);
    return MW_OK;
  });
}

mw_status mw_poll_event(mw_world* world, const char** event) {
  return catch_exceptions([&] {
    if (event == nullptr) return report_null_argument("event");
    *event = nullptr;
    if (world == nullptr) return report_null_argument("world");
    // An event is delivered only once its change is on disk.
    if (const mw_status status = retry_failed_commit(*world); status != MW_OK) return status;
    if (world->events.take_overflow_flag()) return MW_EVENTS_LOST;
    if (!world->events.pop_event(world->event_json)) return MW_NO_EVENT;
    *event = world->event_json.c_str();
    return MW_OK;
  });
}

mw_status mw_save(mw_world* world) {
  return apply_durably(world, [&] {
    world->is_checkpoint_requested = true;
    return MW_OK;
  });
}
