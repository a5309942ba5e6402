#pragma once

#include <functional>

#include "core/error.hpp"
#include "world/block_states.hpp"

namespace millwright {

struct Definitions;

/// Refuses the edits that would exhaust the process's memory, before they start. A system cannot recover from
/// a failed allocation in the middle of its update.
class MemoryBudget {
public:
  /// Returns how many more bytes the world may use. Once it has at least `required_bytes`, it may stop
  /// counting.
  using Probe = std::function<uint64_t(uint64_t required_bytes)>;

  /// With no probe, nothing is refused.
  void set_probe(Probe probe) { probe_ = std::move(probe); }
  bool is_enabled() const { return probe_ != nullptr; }
  /// Returns an upper estimate of the memory that one block needs, in a solid region of such blocks.
  uint64_t get_block_bytes(const Definitions& definitions, const BlockStates& states, StateId state);
  /// Call it when the definitions or the numbering of states have changed.
  void reset_state_caches() { bytes_by_state_.clear(); }
  /// Fails with `too_large` unless `byte_count` more bytes are available.
  Result<> reserve_bytes(uint64_t byte_count) {
    if (!is_enabled()) return {};
    if (byte_count > unprobed_allowance_) return probe_and_reserve(byte_count);
    unprobed_allowance_ -= byte_count;
    return {};
  }

private:
  Result<> probe_and_reserve(uint64_t byte_count);

  /// A probe is slow, so it is skipped until this much has been reserved since the last one.
  static constexpr uint64_t probe_interval_bytes = uint64_t{4} << 20U;

  Probe probe_;
  uint64_t unprobed_allowance_ = 0;
  HashMap<StateId, uint64_t> bytes_by_state_;
};

}  // namespace millwright
