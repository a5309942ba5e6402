#pragma once

#include <span>
#include <vector>

#include "signal/element_mask.hpp"

namespace millwright::signal {

/// For each cached gate, the inputs that toggle when it flips. The lists share one array, mostly in the order
/// of the gates, so a step reads them sequentially. An edit only erases a list; the next flip inserts it
/// again.
class FanoutCache {
public:
  void resize(size_t element_count);
  /// Precondition: `gate` is not cached.
  void insert(Element gate, std::span<const InputBit> inputs);
  void erase(Element gate);

  /// Returns the inputs of those `gates` that are cached, valid until the next call, and appends the other
  /// gates to `uncached_gates`.
  std::span<const InputBit> collect_inputs(std::span<const ElementMask> gates,
                                           std::vector<Element>& uncached_gates);

private:
  /// Lists are written this many items at a time, whatever their size, because a loop that ends at the exact
  /// size is mispredicted once for each list. Each buffer therefore has this many spare items.
  static constexpr uint32_t batch_size = 8;
  /// How many lists ahead collect_inputs prefetches.
  static constexpr uint32_t prefetch_distance = 24;

  struct Range {
    uint32_t offset = 0;
    uint32_t size = 0;
  };
  struct Group {
    uint64_t cached_gates = 0;
    uint64_t gates_with_readers = 0;
  };

  std::span<const Range> collect_ranges(std::span<const ElementMask> gates,
                                        std::vector<Element>& uncached_gates);
  void compact_lists();

  std::vector<Group> groups_;
  /// Indexed by element.
  std::vector<Range> ranges_;
  std::vector<InputBit> inputs_ = std::vector<InputBit>(batch_size);
  /// The size of `inputs_` at which it is next compacted.
  size_t compaction_size_ = 0;
  std::vector<Range> collected_ranges_;
  std::vector<InputBit> collected_inputs_;
};

}  // namespace millwright::signal
