#pragma once

#include <vector>

#include "signal/signal_type.hpp"

namespace millwright {

/// Two-input gates with a delay of one tick, and their stimulus. Nets are numbered with the inputs first,
/// then the output of each gate.
struct Netlist {
  struct Gate {
    GateOp op;
    int left;
    int right;
  };

  /// Long enough for every circuit here to settle, which clears Verilog's unknown values.
  static constexpr int warm_up_ticks = 1000;
  static constexpr uint64_t stimulus_multiplier = 6'364'136'223'846'793'005;
  static constexpr uint64_t stimulus_increment = 1'442'695'040'888'963'407;

  /// Input n takes bit n % 64 of word n / 64 of each vector.
  int input_count = 0;
  std::vector<Gate> gates;
  /// Up to 64 nets, lowest bit first, that are read as one number before each vector takes effect.
  std::vector<int> outputs;
  int ticks_per_vector = 0;

  int add_gate(GateOp op, int left, int right) {
    gates.push_back({op, left, right});
    return input_count + static_cast<int>(gates.size()) - 1;
  }
  /// Returns the stimulus word that follows `word`. The first word follows 0.
  static uint64_t compute_next_word(uint64_t word) {
    return (word ^ word >> 32U) * stimulus_multiplier + stimulus_increment;
  }
  static uint64_t add_to_checksum(uint64_t checksum, uint64_t outputs) { return checksum * 31 + outputs; }
};

inline bool is_inverting(GateOp op) {
  return op == GateOp::nand_op || op == GateOp::nor_op || op == GateOp::xnor_op;
}

/// Multiplies the low half of its inputs by the high half, with rows of ripple adders. `bits` is at most 32.
Netlist create_multiplier(int bits);
/// Each gate reads two random earlier nets. Vectors are applied faster than the circuit settles, so that its
/// outputs depend on the exact timing.
Netlist create_random_circuit(int gate_count);

/// Computes the checksum by evaluating every gate on every tick.
uint64_t compute_reference_checksum(const Netlist& netlist, int64_t vector_count);

}  // namespace millwright
