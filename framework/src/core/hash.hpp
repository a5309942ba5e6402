#pragma once

#include <cstdint>

#include "millwright/value.hpp"

namespace millwright {

/// The SplitMix64 generator: advances `state` and returns 64 well-mixed bits.
constexpr uint64_t generate_random_bits(uint64_t& state) {
  uint64_t bits = state += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31U);
}

}  // namespace millwright
