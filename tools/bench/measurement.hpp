#pragma once

// Elapsed time and heap size, for the figures that Google Benchmark does not measure itself.

#include <chrono>
#include <cstddef>

#include <malloc.h>

namespace millwright {

using BenchmarkClock = std::chrono::steady_clock;

inline double get_seconds_since(BenchmarkClock::time_point start_time) {
  return std::chrono::duration<double>(BenchmarkClock::now() - start_time).count();
}

inline double get_milliseconds_since(BenchmarkClock::time_point start_time) {
  return get_seconds_since(start_time) * 1e3;
}

template <class Action>
double measure_seconds(Action&& action) {
  const auto start_time = BenchmarkClock::now();
  action();
  return get_seconds_since(start_time);
}

template <class Action>
double measure_milliseconds(Action&& action) {
  return measure_seconds(action) * 1e3;
}

inline size_t get_heap_bytes() {
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

}  // namespace millwright
