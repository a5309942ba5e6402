#include "signal/signal_type.hpp"

#include <fmt/core.h>

#include "core/containers.hpp"
#include "world/filter_text.hpp"

namespace millwright {
namespace {

void read_wire(const Field& section, SignalType& wire) {
  section.expect_fields(make_names("type", "color", "diagonal"));
  wire.color = to_lowercase(trim(section["color"].read_string().value_or("")));
  wire.diagonal = section["diagonal"].read_boolean().value_or(wire.diagonal);
}

void read_button(const Field& section, SignalType& button) {
  section.expect_fields(make_names("type", "ticks"));
  button.ticks = section["ticks"].read_integer(1, SignalType::max_ticks).value_or(button.ticks);
}

void read_clock(const Field& section, SignalType& clock) {
  section.expect_fields(make_names("type", "period", "on_ticks"));
  clock.period =
      section.get_required("period").read_integer(1, SignalType::max_ticks).value_or(SignalType::max_ticks);
  clock.on_ticks = section["on_ticks"].read_integer(0, clock.period).value_or((clock.period + 1) / 2);
}

std::vector<Face> read_inputs(const Field& list) {
  const std::vector<Field> items = list.read_items();
  if (items.empty() && list.is<Array>()) list.report_expected("a list of at least one face");
  std::vector<Face> inputs;
  for (const Field& item : items) {
    const auto face = item.read_enum<Face>();
    if (face == Face::front) {
      item.report_error("the front of a gate is its output, so it cannot be an input");
    } else if (face && contains(inputs, *face)) {
      item.report_error(fmt::format("'{}' is listed twice", get_enum_name(*face)));
    } else if (face) {
      inputs.push_back(*face);
    }
  }
  return inputs;
}

void read_gate(const Field& section, SignalType& gate) {
  section.expect_fields(make_names("type", "op", "delay", "inputs"));
  gate.op = section.get_required("op").read_enum<GateOp>().value_or(gate.op);
  gate.delay = section["delay"].read_integer(1, SignalType::max_ticks).value_or(gate.delay);
  gate.inputs = read_inputs(section["inputs"]);
  if (!gate.inputs.empty()) return;
  const bool unary = gate.op == GateOp::one_way || gate.op == GateOp::not_op;
  gate.inputs = unary ? std::vector{Face::back} : std::vector{Face::left, Face::right};
}

std::optional<Decimal> read_fraction(const Field& field) {
  const auto fraction = field.read_decimal();
  if (!fraction || (*fraction >= Decimal(0) && *fraction <= Decimal(1))) return fraction;
  field.report_expected("a fraction from 0 to 1, such as 0.2 for 20%");
  return std::nullopt;
}

void read_sensor(const Field& section, SignalType& sensor) {
  section.expect_fields(make_names("type", "reads", "on_below", "off_above", "resource", "store"));
  const auto reads = section.get_required("reads").read_enum<SensorQuantity>();
  if (!reads) return;
  sensor.reads = *reads;
  const Field on_below_field = section["on_below"];
  const Field off_above_field = section["off_above"];
  if (*reads == SensorQuantity::store) {
    sensor.resource = read_filter_text(section["resource"]).value_or("");
    sensor.store = section["store"].read_string().value_or("");
  } else if (section["resource"] || section["store"]) {
    section[section["resource"] ? "resource" : "store"].report_warning(
        "only a sensor that reads a store has this field");
  }
  if (*reads != SensorQuantity::charge && *reads != SensorQuantity::store) {
    if (on_below_field || off_above_field)
      (on_below_field ? on_below_field : off_above_field)
          .report_warning("only a sensor that reads charge or a store has thresholds");
    return;
  }
  if (!on_below_field && !off_above_field)
    section.report_error("a sensor that reads " + std::string(get_enum_name(*reads)) +
                         " needs 'on_below', 'off_above' or both");
  const auto on_below = read_fraction(on_below_field);
  const auto off_above = read_fraction(off_above_field);
  sensor.on_below = on_below.value_or(off_above.value_or(Decimal()));
  sensor.off_above = off_above.value_or(sensor.on_below);
  if (sensor.off_above < sensor.on_below) off_above_field.report_expected("at least 'on_below'");
}

}  // namespace

std::optional<SignalType> read_signal_type(const Field& section) {
  if (section && !section.is<Object>()) section.report_expected(R"(an object, such as {"type": "wire"})");
  const auto kind = section.get_required("type").read_enum<SignalKind>();
  if (!kind) return std::nullopt;
  SignalType type{.kind = *kind};
  switch (*kind) {
    case SignalKind::wire: read_wire(section, type); break;
    case SignalKind::button: read_button(section, type); break;
    case SignalKind::clock: read_clock(section, type); break;
    case SignalKind::gate: read_gate(section, type); break;
    case SignalKind::sensor: read_sensor(section, type); break;
    default: section.expect_fields(make_names("type"));
  }
  return type;
}

}  // namespace millwright
