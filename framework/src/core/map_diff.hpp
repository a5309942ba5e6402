#pragma once

#include "core/containers.hpp"

namespace millwright {

/// Inserts into `keys` each key that is in only one of `a` and `b`, or that has different values in them.
template <class Map, class Set>
void collect_differing_keys(const Map& a, const Map& b, Set& keys) {
  for (const auto& [source, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    for (const auto& [key, value] : *source) {
      const auto* other_value = find_or_null(*other, key);
      if (other_value == nullptr || *other_value != value) keys.insert(key);
    }
  }
}

}  // namespace millwright
