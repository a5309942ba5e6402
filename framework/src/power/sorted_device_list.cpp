#include "power/sorted_device_list.hpp"

namespace millwright::power {
namespace {

/// A chunk is split when it reaches twice this size.
constexpr size_t chunk_size = 64;

SortedDeviceList::Chunk create_chunk(std::vector<SortKey> keys) {
  SortedDeviceList::Chunk chunk{.keys = std::move(keys), .min_watts = INT64_MAX};
  for (const SortKey& key : chunk.keys) {
    chunk.total_watts += key.watts;
    chunk.min_watts = std::min(chunk.min_watts, key.watts);
  }
  return chunk;
}

}  // namespace

uint32_t SortedDeviceList::add(const SortKey& key) {
  members_.push_back(key.device);
  record_change(key, true);
  return members_.size() - 1;
}

DeviceId SortedDeviceList::remove(const SortKey& key, uint32_t slot) {
  const DeviceId moved = members_[slot] = members_.back();
  members_.pop_back();
  record_change(key, false);
  return moved;
}

void SortedDeviceList::record_change(const SortKey& key, bool added) {
  if (!tracking_changes_) return;
  changes_.push_back({key, added});
  if (changes_.size() <= members_.size() / 4 + 2) return;
  // With this many changes, a full sort is no slower.
  tracking_changes_ = false;
  chunks_ = std::vector<Chunk>();
  changes_ = std::vector<Change>();
}

void SortedDeviceList::build_chunks(std::vector<SortKey> keys) {
  tracking_changes_ = true;
  std::ranges::sort(keys);
  for (std::span<const SortKey> remaining_keys = keys; !remaining_keys.empty();
       remaining_keys = remaining_keys.subspan(chunks_.back().keys.size())) {
    chunks_.push_back(create_chunk(
        {remaining_keys.begin(), remaining_keys.begin() + std::min(chunk_size, remaining_keys.size())}));
  }
}

void SortedDeviceList::apply_changes() {
  for (const auto& [key, added] : changes_) {
    if (chunks_.empty()) chunks_.emplace_back();
    const auto chunk =
        std::partition_point(chunks_.begin(), chunks_.end() - 1,
                             [&key = key](const Chunk& candidate) { return candidate.keys.back() < key; });
    std::vector<SortKey> keys = std::move(chunk->keys);
    const auto position = std::ranges::lower_bound(keys, key);
    if (added) {
      keys.insert(position, key);
    } else {
      keys.erase(position);
    }
    if (keys.empty()) {
      chunks_.erase(chunk);
    } else if (keys.size() < 2 * chunk_size) {
      *chunk = create_chunk(std::move(keys));
    } else {
      *chunk = create_chunk({keys.begin() + chunk_size, keys.end()});
      chunks_.insert(chunk, create_chunk({keys.begin(), keys.begin() + chunk_size}));
    }
  }
  changes_.clear();
}

}  // namespace millwright::power
