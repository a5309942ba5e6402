#include "signal/fanout_cache.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace millwright::signal {

void FanoutCache::resize(size_t element_count) {
  groups_.resize(get_group(element_count) + 1);
  ranges_.resize(groups_.size() * group_size);
  collected_ranges_.resize(ranges_.size() + std::max(batch_size, prefetch_distance));
}

void FanoutCache::insert(Element gate, std::span<const InputBit> inputs) {
  ranges_[gate] = {static_cast<uint32_t>(inputs_.size() - batch_size), static_cast<uint32_t>(inputs.size())};
  inputs_.insert(inputs_.end() - batch_size, inputs.begin(), inputs.end());
  Group& group = groups_[get_group(gate)];
  assign_group_bit(group.cached_gates, gate, true);
  assign_group_bit(group.gates_with_readers, gate, !inputs.empty());
  if (inputs_.size() >= compaction_size_) compact_lists();
}

void FanoutCache::erase(Element gate) {
  Group& group = groups_[get_group(gate)];
  assign_group_bit(group.cached_gates, gate, false);
  assign_group_bit(group.gates_with_readers, gate, false);
}

// Drops the erased lists and sorts the others. The growth until the next call amortizes the cost.
void FanoutCache::compact_lists() {
  std::vector<InputBit> compacted;
  compacted.reserve(inputs_.size());
  for (uint32_t group = 0; group < groups_.size(); ++group) {
    ElementMask{group, groups_[group].gates_with_readers}.for_each([&](Element gate) {
      Range& range = ranges_[gate];
      const auto first = inputs_.begin() + std::exchange(range.offset, compacted.size());
      compacted.insert(compacted.end(), first, first + range.size);
    });
  }
  compacted.resize(compacted.size() + batch_size);
  inputs_ = std::move(compacted);
  compaction_size_ = inputs_.size() + inputs_.size() / 4 + groups_.size();
  collected_inputs_.resize(compaction_size_);
}

// Returns the ranges of those `gates` that have readers.
std::span<const FanoutCache::Range> FanoutCache::collect_ranges(std::span<const ElementMask> gates,
                                                                std::vector<Element>& uncached_gates) {
  Range* end = collected_ranges_.data();
  for (const auto [group, bits] : gates) {
    ElementMask{group, bits & ~groups_[group].cached_gates}.for_each(
        [&](Element gate) { uncached_gates.push_back(gate); });
    const Range* const ranges = &ranges_[group * group_size];
    uint64_t remaining = bits & groups_[group].gates_with_readers;
    Range* next = std::exchange(end, end + std::popcount(remaining));
    const auto copy_range = [&] {
      *next++ = ranges[std::countr_zero(remaining | get_group_bit(group_size - 1))];
      remaining &= remaining - 1;
    };
    // A group of a quiet circuit usually has one gate, which needs no batch.
    copy_range();
    while (remaining != 0) {
#pragma GCC unroll 8
      for (uint32_t index = 0; index < batch_size; ++index) copy_range();
    }
  }
  return {collected_ranges_.data(), end};
}

std::span<const InputBit> FanoutCache::collect_inputs(std::span<const ElementMask> gates,
                                                      std::vector<Element>& uncached_gates) {
  const InputBit* const inputs = inputs_.data();
  InputBit* end = collected_inputs_.data();
  for (const Range& range : collect_ranges(gates, uncached_gates)) {
    __builtin_prefetch(inputs + (&range)[prefetch_distance].offset);
    const auto [offset, size] = range;
    size_t index = 0;
    do {
      std::memcpy(end + index, inputs + offset + index, batch_size * sizeof(InputBit));
      index += batch_size;
    } while (index < size);
    end += size;
  }
  return {collected_inputs_.data(), end};
}

}  // namespace millwright::signal
