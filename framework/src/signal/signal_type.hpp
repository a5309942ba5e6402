#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/containers.hpp"
#include "core/field.hpp"
#include "core/orientation.hpp"

namespace millwright {

enum class SignalKind : uint8_t {
  wire,
  constant,
  toggle,
  button,
  sticky_button,
  clock,
  gate,
  sensor,
  device
};
constexpr auto get_enum_names(SignalKind) {
  return make_names("wire", "constant", "switch", "button", "sticky_button", "clock", "gate", "sensor",
                    "device");
}

/// Whether blocks of `kind` have state that cannot be derived from other blocks.
constexpr bool has_state(SignalKind kind) {
  return kind != SignalKind::wire && kind != SignalKind::constant && kind != SignalKind::device;
}

enum class GateOp : uint8_t { one_way, not_op, and_op, or_op, xor_op, nand_op, nor_op, xnor_op };
constexpr auto get_enum_names(GateOp) {
  return make_names("one_way", "not", "and", "or", "xor", "nand", "nor", "xnor");
}

/// The quantity that a sensor reads from the block behind it.
enum class SensorQuantity : uint8_t { charge, powered, formed, running, store };
constexpr auto get_enum_names(SensorQuantity) {
  return make_names("charge", "powered", "formed", "running", "store");
}

/// The `signal` section of a block. Fields that `kind` does not use keep their defaults.
struct SignalType {
  static constexpr int64_t max_ticks = 1'000'000'000;

  SignalKind kind = SignalKind::wire;

  /// Lowercase. Wires with an empty color join each other.
  std::string color;
  bool diagonal = true;

  /// The duration of a button's pulse.
  int64_t ticks = 20;

  int64_t period = 1;
  int64_t on_ticks = 0;

  GateOp op = GateOp::one_way;
  int64_t delay = 1;
  /// Distinct, and never the front.
  std::vector<Face> inputs;

  SensorQuantity reads = SensorQuantity::charge;
  /// Fractions of capacity, with `on_below <= off_above`.
  Decimal on_below;
  Decimal off_above;
  /// For `store`: the normalized filter of the resources that count, and the name of the store. Each is empty
  /// for all.
  std::string resource;
  std::string store;

  friend bool operator==(const SignalType&, const SignalType&) = default;
};

/// Keyed by block id.
struct SignalTypes : HashMap<Id, SignalType> {};

/// Reads a block's `signal` section. Returns nullopt if it is absent or has no valid `type`.
std::optional<SignalType> read_signal_type(const Field& section);

}  // namespace millwright
