#pragma once

// For scenes that run on the server executable. With `released:1`, a scene runs on the program that
// MILLWRIGHT_RELEASED names instead; tools/bench/released builds it.

#include <benchmark/benchmark.h>

#include "support/server_fixture.hpp"

namespace millwright {

/// Returns null if MILLWRIGHT_RELEASED is not set.
inline const char* find_released_program() {
  return std::getenv("MILLWRIGHT_RELEASED");
}

/// Gives `scene` the arguments `released` and `machines`, for this build only.
inline void add_machine_counts(benchmark::internal::Benchmark* scene) {
  scene->ArgNames({"released", "machines"})->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond);
  scene->ArgsProduct({{0}, {100, 10'000, 100'000}});
}

/// The same, and for the release too if MILLWRIGHT_RELEASED is set.
inline void add_machine_counts_with_release(benchmark::internal::Benchmark* scene) {
  add_machine_counts(scene);
  if (find_released_program() != nullptr) scene->ArgsProduct({{1}, {10'000, 100'000}});
}

/// Makes `server` run the program that the argument `released` of `state` selects.
inline void select_program(const benchmark::State& state, ServerFixture& server) {
  if (state.range(0) != 0) server.program_path = find_released_program();
}

}  // namespace millwright
