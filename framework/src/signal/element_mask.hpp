#pragma once

#include <cstdint>

#include "core/bits.hpp"

namespace millwright::signal {

/// A gate, source or listener of a circuit.
using Element = uint32_t;
/// The index of the bit that holds one input of one element in a GateArray.
using InputBit = uint32_t;

/// Consecutive elements form a group, which has one bit for each in a 64-bit word.
inline constexpr uint32_t group_size = 64;

constexpr uint32_t get_group(Element element) {
  return element / group_size;
}
constexpr uint64_t get_group_bit(Element element) {
  return uint64_t{1} << element % group_size;
}
constexpr void assign_group_bit(uint64_t& word, Element element, bool value) {
  word = value ? word | get_group_bit(element) : word & ~get_group_bit(element);
}

/// Some of the elements of one group.
struct ElementMask {
  uint32_t group;
  uint64_t bits;

  template <class Visitor>
  void for_each(Visitor&& visit) const {
    for_each_set_bit(bits, [&](uint32_t index) { visit(Element{group * group_size + index}); });
  }
};

}  // namespace millwright::signal
