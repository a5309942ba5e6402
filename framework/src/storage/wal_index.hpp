#pragma once

#include <cstddef>
#include <cstdint>

struct sqlite3;

namespace millwright {

/// Reads the header of SQLite's wal-index, which every connection of every process updates. The layout is in
/// "WAL-mode File Format" of SQLite's documentation.
class WalIndex {
public:
  struct State {
    /// The first salt, which rises by 1 whenever the log starts again.
    uint32_t restart_count = 0;
    uint32_t frame_count = 0;
    /// The frames that checkpoints have copied, and that they have begun to copy.
    uint32_t copied_count = 0;
    uint32_t attempted_count = 0;

    bool is_checkpoint_running() const { return attempted_count > copied_count; }
    bool has_same_checkpoints(const State& other) const {
      return restart_count == other.restart_count && copied_count == other.copied_count &&
             attempted_count == other.attempted_count;
    }
  };

  WalIndex() = default;
  /// Precondition: `connection` has read in WAL mode. It must outlive this object.
  explicit WalIndex(sqlite3* connection);

  /// Any thread may call it.
  State read_state() const;

private:
  const volatile uint32_t* words_ = nullptr;
};

}  // namespace millwright
