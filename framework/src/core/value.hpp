#pragma once

#include <concepts>
#include <string_view>
#include <type_traits>

#include "core/enum_names.hpp"
#include "core/id.hpp"
#include "millwright/value.hpp"

namespace millwright {

/// Returns whether `key` is a comment key, such as `_comment`. A lone `_` is not, because it is a common
/// pattern symbol.
inline bool is_comment_key(std::string_view key) {
  return (key.size() > 1 && key.starts_with('_')) || key == "$schema";
}

template <class Range, class Converter>
Array to_array(const Range& range, Converter&& convert) {
  Array items;
  items.reserve(std::size(range));
  for (const auto& item : range) items.emplace_back(convert(item));
  return items;
}

template <class Range>
Array to_array(const Range& range) {
  return Array(range.begin(), range.end());
}

/// Calls `output.add(key, value)` for each of `pairs`. A key is a string or an Id.
template <class Output, class Range>
void add_pairs(Output& output, const Range& pairs) {
  for (const auto& [key, value] : pairs) {
    if constexpr (std::same_as<std::remove_cvref_t<decltype(key)>, Id>) {
      output.add(key.get_text(), value);
    } else {
      output.add(key, value);
    }
  }
}

/// Builds an Object from a range of (key, value) pairs.
template <class Range>
Object to_object(const Range& pairs) {
  Object object;
  add_pairs(object, pairs);
  return object;
}

/// Like `Array{items...}`, which would copy each value.
template <class... Items>
Array make_array(Items&&... items) {
  Array array;
  array.reserve(sizeof...(items));
  (array.emplace_back(std::forward<Items>(items)), ...);
  return array;
}

}  // namespace millwright
