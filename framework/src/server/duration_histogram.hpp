#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <vector>

#include "core/value.hpp"

namespace millwright {

/// A histogram of all recorded durations, plus a ring buffer of the most recent samples.
class DurationHistogram {
public:
  using Duration = std::chrono::nanoseconds;

  static constexpr size_t max_recent_samples = 1200;
  /// The upper bounds of the buckets, in microseconds. An additional bucket counts larger samples.
  static constexpr std::array<int64_t, 12> bucket_bounds{10,    50,    100,    250,    500,     1'000,
                                                         2'500, 5'000, 10'000, 50'000, 250'000, 1'000'000};

  void add_sample(Duration duration);

  uint64_t get_sample_count() const { return sample_count_; }
  Duration get_total_duration() const { return total_duration_; }
  /// Returns the non-cumulative sample count of each bucket.
  const std::array<uint64_t, bucket_bounds.size() + 1>& get_bucket_counts() const { return bucket_counts_; }
  /// Returns the median of the last `sample_count` samples, or 0 if there is none.
  Duration compute_recent_median(size_t sample_count) const;
  /// Adds to `fields` the `mean`, `p99` and `max` of the recent samples, in milliseconds.
  Object summarize_recent_samples(Object fields = {}) const;

private:
  uint64_t sample_count_ = 0;
  Duration total_duration_{};
  std::array<uint64_t, bucket_bounds.size() + 1> bucket_counts_{};
  std::vector<Duration> recent_samples_;
};

}  // namespace millwright
