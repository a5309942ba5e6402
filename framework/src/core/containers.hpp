#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

namespace millwright {

// The iteration order of these containers depends on their capacity, so results must never depend on it.
template <class Key, class Mapped>
using HashMap = boost::unordered_flat_map<Key, Mapped>;
template <class Key>
using HashSet = boost::unordered_flat_set<Key>;

struct StringHash {
  using is_transparent = void;
  using is_avalanching = void;
  size_t operator()(std::string_view text) const { return boost::hash<std::string_view>{}(text); }
};

/// A map with string keys that supports lookup by string_view.
template <class Mapped>
using StringMap = boost::unordered_flat_map<std::string, Mapped, StringHash, std::equal_to<>>;

template <class T, size_t inline_size>
using SmallVector = boost::container::small_vector<T, inline_size>;

/// Returns a pointer to the value for `key` in `map`, or null if there is none.
template <class Map, class Key>
auto* find_or_null(Map& map, const Key& key) {
  const auto it = map.empty() ? map.end() : map.find(key);
  return it == map.end() ? nullptr : &it->second;
}

template <class Range, class T>
bool contains(const Range& range, const T& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

template <class Vector>
void sort_unique(Vector& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace millwright
