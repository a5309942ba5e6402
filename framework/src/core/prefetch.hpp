#pragma once

#include <cstddef>
#include <span>

namespace millwright {

/// Starts loading the `size` bytes at `address` into the cache. `address` may be null.
inline void prefetch_bytes(const void* address, size_t size) {
  constexpr size_t cache_line_size = 64;
  if (address == nullptr) return;
  const char* first = static_cast<const char*>(address);
  for (size_t offset = 0; offset < size; offset += cache_line_size) __builtin_prefetch(first + offset);
  __builtin_prefetch(first + size - 1);
  // g++ removes the calls of a function whose only effects are prefetches.
  asm volatile("");
}

template <class T>
void prefetch_object(const T* object) {
  prefetch_bytes(object, sizeof(T));
}

/// Overlaps the cache misses of a loop over scattered records. Call it once for each iteration, with the
/// items that are still to come. Each item is passed to each of `stages` in turn, a few iterations apart, so
/// a stage can follow the pointers in what the previous one has prefetched.
template <class Item, class... Stages>
void prefetch_upcoming(std::span<Item> upcoming, Stages&&... stages) {
  constexpr size_t stage_distance = 2;
  size_t index = (sizeof...(stages) + 1) * stage_distance;
  const auto run_stage = [&](auto& stage) {
    index -= stage_distance;
    if (index < upcoming.size()) stage(upcoming[index]);
  };
  (run_stage(stages), ...);
}

}  // namespace millwright
