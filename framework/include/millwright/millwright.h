#ifndef MILLWRIGHT_H
#define MILLWRIGHT_H

// The C API of libmillwright.so, in C99. docs/c-api.md is its manual.
//
// Strings are UTF-8 and end with a null byte. The library keeps no string that it is given, and owns each
// string that it returns. One thread at a time may use a world. No function throws.
//
// If a world has a directory, each change is on disk when the call that made it returns.

// NOLINTBEGIN(modernize-*, readability-identifier-naming): C has no `using` and no <cstdint>.

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// One world, with its packs, its scripts and a queue of events.
typedef struct mw_world mw_world;

/// The outcome of a call. After an error, mw_get_last_error describes it.
typedef enum mw_status {
  MW_OK = 0,
  /// The event queue is empty.
  MW_NO_EVENT = 1,
  /// The event queue overflowed, and its oldest events were discarded.
  MW_EVENTS_LOST = 2,
  /// An argument is null or out of range. Nothing has changed.
  MW_ERROR_INVALID_ARGUMENT = -1,
  /// The command or edit failed, as it would at the console.
  MW_ERROR_REJECTED = -2,
  /// The directory is locked, the save is damaged, or the packs have errors.
  MW_ERROR_OPEN = -3,
  /// A commit failed. The call's own change, if it made one, is in memory only. Further changes are refused
  /// until a commit succeeds.
  MW_ERROR_STORAGE = -4,
  MW_ERROR_OUT_OF_MEMORY = -5,
  MW_ERROR_INTERNAL = -6
} mw_status;

/// The number of events that the queue of a world holds.
#define MW_EVENT_QUEUE_CAPACITY 65536

/// Returns the version of the library, such as "0.1.0". The string is never freed.
const char* mw_get_version(void);

/// Returns the message of the latest error on this thread, or "". It is valid until the next error on this
/// thread.
const char* mw_get_last_error(void);

/// Opens a world and stores it in `*world`, or stores null on failure.
/// `directory` is created if necessary and locked; null gives a world in memory. Each of the `pack_count`
/// entries of `pack_paths` is a pack or a directory of packs. With none, a directory uses its `datapacks`.
mw_status mw_open_world(const char* directory, const char* const* pack_paths, size_t pack_count,
                        mw_world** world);

/// Saves and frees `world`, which may be null. It is freed even if saving fails.
mw_status mw_close_world(mw_world* world);

/// Runs the console command `line` in `world`, at the highest permission level.
/// Unless `reply` is null, stores the JSON reply in `*reply`: {"ok":true,"data":...} for MW_OK,
/// {"ok":false,"error":...} for MW_ERROR_REJECTED, and otherwise null. It is valid until the next mw_execute
/// or mw_close_world on `world`.
mw_status mw_execute(mw_world* world, const char* line, const char** reply);

/// Sets the block of `world` at `x`, `y`, `z`. `block` uses the command syntax: "ns:id[property=value]".
mw_status mw_set_block(mw_world* world, int32_t x, int32_t y, int32_t z, const char* block);

/// Advances `world` by `tick_count` ticks, each 1/20 s.
mw_status mw_tick(mw_world* world, uint32_t tick_count);

/// Makes `world` also queue the events whose names start with `prefix`. "" selects every event.
mw_status mw_subscribe(mw_world* world, const char* prefix);

/// Removes the oldest event from the queue of `world`, and stores its JSON in `*event`. It is valid until the
/// next mw_poll_event or mw_close_world on `world`. Stores null unless it returns MW_OK. After an overflow it
/// returns MW_EVENTS_LOST once, and then the events that remain.
mw_status mw_poll_event(mw_world* world, const char** event);

/// Returns once every table of the save of `world` is current. Does nothing for a world in memory.
mw_status mw_save(mw_world* world);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-*, readability-identifier-naming)

#endif
