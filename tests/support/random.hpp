#pragma once

#include <algorithm>
#include <random>

#include "millwright/geometry.hpp"

namespace millwright {

/// A seeded random generator for tests that compare against a reference model.
class Random {
public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  /// Returns an integer from `min` to `max`, inclusive.
  int next_int(int min, int max) {
    return min + static_cast<int>(engine_() % static_cast<uint64_t>(max - min + 1));
  }
  bool next_bool(int true_percent) { return next_int(1, 100) <= true_percent; }
  Pos next_pos(const Box& box) {
    return {next_int(box.min.x, box.max.x), next_int(box.min.y, box.max.y), next_int(box.min.z, box.max.z)};
  }
  template <class Range>
  auto choose(const Range& range) {
    return *std::next(std::begin(range), next_int(0, static_cast<int>(std::size(range)) - 1));
  }
  template <class T>
  T choose(std::initializer_list<T> choices) {
    return choose<std::initializer_list<T>>(choices);
  }
  template <class Range>
  void shuffle(Range& range) {
    std::ranges::shuffle(range, engine_);
  }

private:
  std::mt19937_64 engine_;
};

}  // namespace millwright
