#pragma once

#include <array>
#include <cstddef>

#include "millwright/result.hpp"

namespace millwright {

/// An array with one T per enumerator of Enum.
template <NamedEnum Enum, class T>
struct EnumArray : std::array<T, get_enum_names(Enum{}).size()> {
  T& operator[](Enum key) { return this->data()[static_cast<size_t>(key)]; }
  const T& operator[](Enum key) const { return this->data()[static_cast<size_t>(key)]; }
};

}  // namespace millwright
