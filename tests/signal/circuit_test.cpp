#include "signal/circuit.hpp"

#include <set>

#include <gtest/gtest.h>

#include "support/random.hpp"

namespace millwright::signal {
namespace {

/// Applies the same random actions to a Circuit and to a model that evaluates every element at every step.
/// The circuit is larger than ReferenceSignals allows, so that it spans many groups and pages of a GateArray.
class LargeCircuitTrial {
public:
  explicit LargeCircuitTrial(uint64_t seed) : random_(seed), elements_(element_count) {
    for (Circuit::Vertex& wire : wires_) wire = circuit_.add_wire({}, Circuit::none);
    for (int index = 0; index < element_count; ++index) add_element(index);
  }

  void replace_random_element() {
    const int index = random_.next_int(0, element_count - 1);
    circuit_.remove_element(elements_[index].id);
    circuit_.finish_edit();
    add_element(index);
  }

  void flip_sources(int percent) {
    for (ModelElement& element : elements_) {
      if (element.spec.role != Role::source || !random_.next_bool(percent)) continue;
      circuit_.flip_output(element.id);
      element.spec.on = !element.spec.on;
    }
  }

  void step_and_compare() {
    const std::vector<uint32_t> driver_counts = count_active_drivers();
    std::multiset<Element> expected_flipped;
    std::multiset<Element> expected_delayed;
    for (ModelElement& element : elements_) {
      ElementSpec& spec = element.spec;
      if (spec.role != Role::gate && spec.role != Role::delayed_gate) continue;
      if (evaluate_element(element, driver_counts) == spec.sampled) continue;
      spec.on = spec.sampled = !spec.sampled;
      (spec.role == Role::gate ? expected_flipped : expected_delayed).insert(element.id);
    }
    const std::span<const Element> delayed = circuit_.step();
    std::multiset<Element> flipped;
    for (const ElementMask gates : circuit_.get_stepped_gates())
      gates.for_each([&](Element gate) { flipped.insert(gate); });
    ASSERT_EQ(flipped, expected_flipped);
    ASSERT_EQ(std::multiset(delayed.begin(), delayed.end()), expected_delayed);
    for (const Element gate : delayed) circuit_.flip_output(gate);
    compare_nets_and_listeners();
  }

private:
  static constexpr int element_count = 1300;

  struct ModelElement {
    Element id = 0;
    ElementSpec spec;
    /// Indices into `wires_`.
    std::vector<int> inputs;
    int output = 0;
    bool was_any_input_on = false;
  };

  /// Most nets have one driver. Low nets have many readers.
  void add_element(int index) {
    ModelElement element{.output =
                             random_.next_bool(90) ? index : random_.next_int(index, element_count - 1)};
    ElementSpec& spec = element.spec;
    spec.role = random_.next_bool(80) ? Role::gate : random_.choose({Role::delayed_gate, Role::listener});
    if (index < 40) spec.role = Role::source;
    if (spec.role != Role::listener) {
      spec.on = spec.sampled = random_.next_bool(50);
      spec.op = static_cast<GateOp>(random_.next_int(0, static_cast<int>(GateOp::xnor_op)));
    }
    const int input_count = random_.next_bool(99) ? random_.next_int(1, 2) : random_.next_int(3, 5);
    const auto input_sides = std::span(all_directions).last(spec.role == Role::source ? 0 : input_count);
    for (const Direction side : input_sides) spec.input_sides |= get_side_bit(side);
    element.id = circuit_.add_element(spec);
    for (const Direction side : input_sides)
      circuit_.connect_pin({element.id, side}, {},
                           wires_[element.inputs.emplace_back(random_.next_int(0, index))]);
    if (spec.role != Role::listener)
      circuit_.connect_pin({element.id, all_directions.front()}, {}, wires_[element.output]);
    elements_[index] = element;
  }

  std::vector<uint32_t> count_active_drivers() const {
    std::vector<uint32_t> counts(element_count);
    for (const ModelElement& element : elements_) counts[element.output] += element.spec.on ? 1 : 0;
    return counts;
  }

  static bool evaluate_element(const ModelElement& element, const std::vector<uint32_t>& driver_counts) {
    const auto count = std::ranges::count_if(element.inputs, [&](int net) { return driver_counts[net] > 0; });
    const bool any = count > 0;
    const bool all = count == std::ssize(element.inputs);
    const bool odd = count % 2 == 1;
    return std::array{any, !any, all, any, odd, !all, !any, !odd}[static_cast<size_t>(element.spec.op)];
  }

  void compare_nets_and_listeners() {
    const std::vector<uint32_t> driver_counts = count_active_drivers();
    for (int net = 0; net < element_count; ++net)
      ASSERT_EQ(circuit_.get_active_driver_count(wires_[net]), driver_counts[net]) << "net " << net;
    const std::vector<Element> notified = circuit_.take_notified_listeners();
    for (ModelElement& element : elements_) {
      if (element.spec.role != Role::listener) continue;
      const bool on = evaluate_element(element, driver_counts);
      ASSERT_EQ(circuit_.is_any_input_on(element.id), on);
      if (std::exchange(element.was_any_input_on, on) != on) {
        ASSERT_TRUE(contains(notified, element.id));
      }
    }
  }

  Random random_;
  Circuit circuit_;
  std::array<Circuit::Vertex, element_count> wires_{};
  std::vector<ModelElement> elements_;
};

TEST(Circuit, ALargeCircuitMatchesTheModelUnderEditsAtLowAndHighActivity) {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    LargeCircuitTrial trial(seed);
    for (int step = 0; step < 400; ++step) {
      if (step % 3 == 0) trial.replace_random_element();
      trial.flip_sources(step / 50 % 2 == 0 ? 50 : 1);
      ASSERT_NO_FATAL_FAILURE(trial.step_and_compare()) << "seed " << seed << ", step " << step;
    }
  }
}

}  // namespace
}  // namespace millwright::signal
