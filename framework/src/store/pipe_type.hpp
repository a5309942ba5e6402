#pragma once

#include <optional>
#include <string>

#include "core/field.hpp"

namespace millwright {

/// Up to `amount` on every `ticks`-th tick.
struct TransferRate {
  static constexpr int64_t max_ticks = 1'000'000'000;

  int64_t amount = 1;
  int64_t ticks = 1;

  friend bool operator==(TransferRate, TransferRate) = default;
};

/// The `pipe` section of a block.
struct PipeType {
  std::string kind;
  std::string color;
  /// Set for an extractor.
  std::optional<TransferRate> extract;

  bool connects_to(const PipeType& other) const { return kind == other.kind && color == other.color; }

  friend bool operator==(const PipeType&, const PipeType&) = default;
};

/// Returns nullopt if `section` is absent.
std::optional<PipeType> read_pipe_type(const Field& section);

}  // namespace millwright
