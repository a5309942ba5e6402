#pragma once

#include <span>
#include <utility>
#include <vector>

#include "signal/element_mask.hpp"
#include "signal/pinout.hpp"

namespace millwright::signal {

enum class Role : uint8_t {
  /// Has outputs only, which the caller flips.
  source,
  /// Its output follows its inputs at the next step.
  gate,
  /// A step only reports that its output must change; the caller flips it after the delay.
  delayed_gate,
  /// Has inputs only, and is reported when they change.
  listener
};

struct ElementSpec {
  Role role = Role::source;
  SideMask input_sides = 0;
  bool on = false;
  /// A gate's output after all pending flips have been applied.
  bool sampled = false;
  GateOp op = GateOp::or_op;
};

/// The inputs and outputs of all elements, bit-sliced: a step evaluates a group of 64 gates with a few word
/// operations, and the inputs of 100,000 gates fit in a first-level cache. It has no wiring.
///
/// Every gate is the OR or the parity of its input bits, optionally inverted. An AND gate stores its inputs
/// inverted, by De Morgan's law.
class GateArray {
public:
  static constexpr uint32_t max_input_count = 6;

  /// `input_index` is less than the number of the element's `input_sides`.
  static InputBit get_input_bit(Element element, uint32_t input_index) {
    return (element / page_size * max_input_count + input_index) * page_size + element % page_size;
  }
  static Element get_element(InputBit input) {
    return input / (max_input_count * page_size) * page_size + input % page_size;
  }

  /// Adds or replaces `element`, with all of its inputs off.
  void reset_element(Element element, const ElementSpec& spec);

  bool is_output_on(Element element) const {
    return (groups_[get_group(element)].on & get_group_bit(element)) != 0;
  }
  void toggle_output(Element element) { groups_[get_group(element)].on ^= get_group_bit(element); }
  bool is_listener(Element element) const {
    return (groups_[get_group(element)].listeners & get_group_bit(element)) != 0;
  }
  /// Precondition: `element` is a listener.
  bool is_any_input_on(Element element) const {
    return (combine_inputs(get_group(element)).any & get_group_bit(element)) != 0;
  }
  void toggle_input(InputBit input) {
    toggle_bit(input);
    mark_dirty(get_group(get_element(input)));
  }
  void toggle_inputs(std::span<const InputBit> inputs);

  /// Samples the gates whose inputs have changed, and flips the outputs of those that have no delay. Returns
  /// the flipped gates, valid until the next call, and appends to `delayed_gates` the others that sampled a
  /// new value.
  std::span<const ElementMask> step(std::vector<Element>& delayed_gates);

private:
  /// The bits for one input index of this many elements fill one cache line, so unused inputs are not cached.
  static constexpr uint32_t page_size = 512;

  /// Each word has one bit for each element.
  struct Group {
    uint64_t on = 0;
    uint64_t sampled = 0;
    uint64_t gates = 0;
    uint64_t delayed_gates = 0;
    uint64_t parity_gates = 0;
    uint64_t inverted_gates = 0;
    uint64_t listeners = 0;
    /// The elements with more than two inputs.
    uint64_t wide_elements = 0;
  };
  struct CombinedInputs {
    uint64_t any;
    uint64_t parity;
  };

  CombinedInputs combine_inputs(uint32_t group) const {
    const uint64_t* words = &input_words_[get_input_bit(group * group_size, 0) / group_size];
    constexpr uint32_t stride = page_size / group_size;
    CombinedInputs inputs{words[0] | words[stride], words[0] ^ words[stride]};
    if (groups_[group].wide_elements == 0) return inputs;
    for (uint32_t index = 2; index < max_input_count; ++index)
      inputs = {inputs.any | words[index * stride], inputs.parity ^ words[index * stride]};
    return inputs;
  }
  void toggle_bit(InputBit input) { input_words_[input / group_size] ^= get_group_bit(input); }
  /// Branchless, because whether a group is dirty already is unpredictable.
  void mark_dirty(uint32_t group) {
    dirty_groups_[dirty_group_count_] = group;
    dirty_group_count_ += std::exchange(dirty_flags_[group], 1) ^ 1U;
  }

  std::vector<Group> groups_;
  std::vector<uint64_t> input_words_;
  /// The groups to evaluate at the next step. It has a slot for every group, plus one for mark_dirty.
  std::vector<uint32_t> dirty_groups_;
  size_t dirty_group_count_ = 0;
  std::vector<uint16_t> dirty_flags_;
  bool are_all_dirty_ = false;
  std::vector<ElementMask> flipped_gates_;
};

}  // namespace millwright::signal
