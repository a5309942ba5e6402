#pragma once

#include <string_view>

#include "core/hash.hpp"

namespace millwright {

/// Compares hashes first, so that the running time does not reveal how much of `candidate` matches `secret`.
inline bool matches_secret(std::string_view candidate, std::string_view secret) {
  return Hash(candidate) == Hash(secret) && candidate == secret;
}

}  // namespace millwright
