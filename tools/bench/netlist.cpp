#include "netlist.hpp"

#include <optional>
#include <utility>

#include "support/random.hpp"

namespace millwright {
namespace {

/// Adds two or three bits. Returns the sum and the carry.
std::pair<int, int> add_bits(Netlist& netlist, const std::vector<int>& bits) {
  const int sum = netlist.add_gate(GateOp::xor_op, bits[0], bits[1]);
  const int carry = netlist.add_gate(GateOp::and_op, bits[0], bits[1]);
  if (bits.size() == 2) return {sum, carry};
  const int second_carry = netlist.add_gate(GateOp::and_op, sum, bits[2]);
  return {netlist.add_gate(GateOp::xor_op, sum, bits[2]),
          netlist.add_gate(GateOp::or_op, carry, second_carry)};
}

bool evaluate_gate(GateOp op, int active_input_count) {
  using enum GateOp;
  const bool inverted = is_inverting(op);
  if (op == and_op || op == nand_op) return (active_input_count == 2) != inverted;
  return (op == or_op || op == nor_op ? active_input_count > 0 : active_input_count == 1) != inverted;
}

}  // namespace

Netlist create_multiplier(int bits) {
  Netlist netlist{.input_count = 2 * bits, .ticks_per_vector = 8 * bits};
  std::vector<int>& total = netlist.outputs;
  for (int row = 0; row < bits; ++row) {
    std::optional<int> carry;
    for (int column = 0; column < bits; ++column) {
      std::vector<int> addends{netlist.add_gate(GateOp::and_op, column, bits + row)};
      const size_t bit_index = row + column;
      if (bit_index < total.size()) {
        addends.push_back(total[bit_index]);
      } else {
        total.push_back(addends.front());
      }
      if (carry) addends.push_back(*carry);
      if (addends.size() > 1) std::tie(total[bit_index], carry) = add_bits(netlist, addends);
    }
    if (carry) total.push_back(*carry);
  }
  return netlist;
}

Netlist create_random_circuit(int gate_count) {
  using enum GateOp;
  Netlist netlist{.input_count = 256, .ticks_per_vector = 10};
  Random random(1);
  for (int net_count = netlist.input_count; net_count < netlist.input_count + gate_count; ++net_count) {
    const GateOp op = random.choose({and_op, or_op, xor_op, nand_op, nor_op, xnor_op});
    const int left = random.next_int(0, net_count - 1);
    netlist.add_gate(op, left, random.next_int(0, net_count - 1));
  }
  for (int bit = 1; bit <= 64; ++bit) netlist.outputs.push_back(netlist.input_count + gate_count - bit);
  return netlist;
}

uint64_t compute_reference_checksum(const Netlist& netlist, int64_t vector_count) {
  std::vector<uint8_t> nets(netlist.input_count + netlist.gates.size());
  const auto run_ticks = [&](int ticks) {
    for (std::vector<uint8_t> previous_nets; ticks-- > 0 && std::exchange(previous_nets, nets) != nets;) {
      for (size_t net = netlist.input_count; const auto& [op, left, right] : netlist.gates)
        nets[net++] = evaluate_gate(op, previous_nets[left] + previous_nets[right]);
    }
  };
  run_ticks(Netlist::warm_up_ticks);
  uint64_t checksum = 0;
  for (uint64_t word = 0; vector_count-- > 0; run_ticks(netlist.ticks_per_vector)) {
    uint64_t outputs = 0;
    for (unsigned bit = 0; const int net : netlist.outputs) outputs |= uint64_t{nets[net]} << bit++;
    checksum = Netlist::add_to_checksum(checksum, outputs);
    for (int net = 0; net < netlist.input_count; ++net) {
      if (net % 64 == 0) word = Netlist::compute_next_word(word);
      nets[net] = word >> net % 64 & 1U;
    }
  }
  return checksum;
}

}  // namespace millwright
