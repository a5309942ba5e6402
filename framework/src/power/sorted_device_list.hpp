#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "power/units.hpp"

namespace millwright::power {

using DeviceId = uint32_t;

/// A device's position in the solve order. The smallest key is processed first.
struct SortKey {
  /// The priority, negated.
  int64_t tier;
  /// 0 unless the device is a consumer.
  Milliwatts watts;
  uint64_t packed_pos;
  uint32_t rank;
  DeviceId device;

  friend auto operator<=>(const SortKey&, const SortKey&) = default;
};

/// Which consumers of a set are powered.
enum class PoweredState : uint8_t { none, all, some };

/// The devices of one kind in one sub-network. `add` and `remove` take constant time: sorting is deferred
/// until a solve needs the order, and then only the changed devices are moved.
class SortedDeviceList {
public:
  /// Consecutive keys with their sum, so that a solve can often admit or reject them together.
  struct Chunk {
    std::vector<SortKey> keys;
    Int128 total_watts = 0;
    Milliwatts min_watts = 0;
    /// The last published result. Reset to `some` when a key is added or removed.
    PoweredState powered_state = PoweredState::some;
  };

  /// In no particular order.
  const std::vector<DeviceId>& get_members() const { return members_; }
  /// Returns the slot of the device: its index in get_members().
  uint32_t add(const SortKey& key);
  /// Returns the device moved into `slot`, or the removed device if `slot` was the last.
  DeviceId remove(const SortKey& key, uint32_t slot);

  /// As of the last get_sorted_chunks. Null if there was none.
  const Chunk* find_first_chunk() const { return chunks_.empty() ? nullptr : chunks_.data(); }
  template <class KeyFunction>
  std::span<Chunk> get_sorted_chunks(KeyFunction&& get_key) {
    if (!tracking_changes_) {
      std::vector<SortKey> keys(members_.size());
      std::ranges::transform(members_, keys.begin(), get_key);
      build_chunks(std::move(keys));
    }
    if (!changes_.empty()) apply_changes();
    return chunks_;
  }

private:
  struct Change {
    SortKey key;
    bool added;
  };

  void record_change(const SortKey& key, bool added);
  void build_chunks(std::vector<SortKey> keys);
  void apply_changes();

  std::vector<DeviceId> members_;
  /// Invariant: no chunk is empty.
  std::vector<Chunk> chunks_;
  std::vector<Change> changes_;
  /// Whether applying changes_ to chunks_ yields the current members.
  bool tracking_changes_ = false;
};

}  // namespace millwright::power
