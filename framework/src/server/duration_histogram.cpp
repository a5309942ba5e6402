#include "server/duration_histogram.hpp"

#include <numeric>

namespace millwright {

void DurationHistogram::add_sample(Duration duration) {
  if (recent_samples_.size() < max_recent_samples) recent_samples_.emplace_back();
  recent_samples_[sample_count_++ % max_recent_samples] = duration;
  total_duration_ += duration;
  const auto is_within_bound = [&](int64_t bound) { return duration <= std::chrono::microseconds(bound); };
  ++bucket_counts_.at(std::ranges::find_if(bucket_bounds, is_within_bound) - bucket_bounds.begin());
}

DurationHistogram::Duration DurationHistogram::compute_recent_median(size_t sample_count) const {
  std::vector<Duration> samples;
  for (size_t age = 1; age <= std::min(sample_count, recent_samples_.size()); ++age)
    samples.push_back(recent_samples_[(sample_count_ - age) % max_recent_samples]);
  std::ranges::sort(samples);
  return samples.empty() ? Duration() : samples[samples.size() / 2];
}

Object DurationHistogram::summarize_recent_samples(Object fields) const {
  std::vector<Duration> samples = recent_samples_;
  if (samples.empty()) samples.emplace_back();
  const auto p99 = samples.begin() + (std::ssize(samples) * 99 - 1) / 100;
  std::ranges::nth_element(samples, p99);
  const auto to_milliseconds = [](Duration duration) {
    return Decimal::from_units(duration.count() / 1000, 1000);
  };
  return std::move(fields)
      .with("mean", to_milliseconds(std::reduce(samples.begin(), samples.end()) / std::ssize(samples)))
      .with("p99", to_milliseconds(*p99))
      .with("max", to_milliseconds(*std::max_element(p99, samples.end())));
}

}  // namespace millwright
