#include "signal/gate_array.hpp"

#include <bit>

namespace millwright::signal {

void GateArray::reset_element(Element element, const ElementSpec& spec) {
  if (get_group(element) >= groups_.size()) {
    const size_t group_count = get_group(element) + 1;
    groups_.resize(group_count);
    dirty_groups_.resize(group_count + 1);
    dirty_flags_.resize(group_count);
    flipped_gates_.resize(group_count);
    input_words_.resize(get_input_bit(element + page_size, 0) / group_size);
  }
  using enum GateOp;
  const uint32_t input_count = std::popcount(spec.input_sides);
  const bool inverts_inputs = spec.op == and_op || spec.op == nand_op;
  for (uint32_t index = 0; index < max_input_count; ++index) {
    assign_group_bit(input_words_[get_input_bit(element, index) / group_size], element,
                     inverts_inputs && index < input_count);
  }
  Group& group = groups_[get_group(element)];
  assign_group_bit(group.on, element, spec.on);
  assign_group_bit(group.sampled, element, spec.sampled);
  assign_group_bit(group.gates, element, spec.role == Role::gate || spec.role == Role::delayed_gate);
  assign_group_bit(group.delayed_gates, element, spec.role == Role::delayed_gate);
  assign_group_bit(group.parity_gates, element, spec.op == xor_op || spec.op == xnor_op);
  assign_group_bit(group.inverted_gates, element,
                   spec.op == not_op || spec.op == nor_op || spec.op == and_op || spec.op == xnor_op);
  assign_group_bit(group.listeners, element, spec.role == Role::listener);
  assign_group_bit(group.wide_elements, element, input_count > 2);
  mark_dirty(get_group(element));
}

void GateArray::toggle_inputs(std::span<const InputBit> inputs) {
  // Evaluating a group costs about as much as marking four.
  if (inputs.size() < 4 * groups_.size()) {
    for (const InputBit input : inputs) toggle_input(input);
    return;
  }
  are_all_dirty_ = true;
#pragma GCC unroll 4
  for (const InputBit input : inputs) toggle_bit(input);
}

std::span<const ElementMask> GateArray::step(std::vector<Element>& delayed_gates) {
  const std::span dirty_groups(dirty_groups_.data(), std::exchange(dirty_group_count_, 0));
  for (const uint32_t group : dirty_groups) dirty_flags_[group] = 0;
  const bool are_all_dirty = std::exchange(are_all_dirty_, false);
  const size_t group_count = are_all_dirty ? groups_.size() : dirty_groups.size();
  size_t flipped_count = 0;
  for (uint32_t index = 0; index < group_count; ++index) {
    const uint32_t group_index = are_all_dirty ? index : dirty_groups[index];
    Group& group = groups_[group_index];
    const auto [any, parity] = combine_inputs(group_index);
    const uint64_t outputs =
        ((any & ~group.parity_gates) | (parity & group.parity_gates)) ^ group.inverted_gates;
    const uint64_t changed = (outputs ^ group.sampled) & group.gates;
    const uint64_t flipped = changed & ~group.delayed_gates;
    group.sampled ^= changed;
    group.on ^= flipped;
    flipped_gates_[flipped_count] = {group_index, flipped};
    flipped_count += flipped != 0 ? 1 : 0;
    ElementMask{group_index, changed ^ flipped}.for_each(
        [&](Element gate) { delayed_gates.push_back(gate); });
  }
  return {flipped_gates_.data(), flipped_count};
}

}  // namespace millwright::signal
