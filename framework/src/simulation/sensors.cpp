#include "simulation/sensors.hpp"

#include <utility>

#include "core/decimal_math.hpp"

namespace millwright {
namespace {

bool is_sensor(const SignalType* type) {
  return type != nullptr && type->kind == SignalKind::sensor;
}

}  // namespace

LevelReading Sensor::read_level(Int128 stored, Int128 capacity, Int128 rate, int64_t now) const {
  // A level cannot fall below empty, so "on below 0" means "on when empty".
  const Int128 on_threshold = std::max<Int128>(multiply_exactly(capacity, type.on_below).rounded_up, 1);
  // A level cannot rise past full, so "off above 1" means "off when full".
  const Int128 off_threshold =
      std::min(multiply_exactly(capacity, type.off_above).rounded_down + 1, capacity);
  const bool is_on = stored < on_threshold || (on && stored < off_threshold);
  if (is_on ? rate <= 0 : rate >= 0) return {is_on, never_tick};
  const Int128 ticks = is_on ? (off_threshold - 1 - stored) / rate : (stored - on_threshold) / -rate;
  return {is_on, static_cast<int64_t>(std::min<Int128>(now + 1 + ticks, never_tick))};
}

void Sensors::invalidate_region(const Box& box) {
  if (empty()) return;
  for_each_in_box(by_target_, box, [&](Pos, const auto& sensors) {
    pending_.insert(pending_.end(), sensors.begin(), sensors.end());
  });
}

void Sensors::update_registration(Pos pos) {
  for (const Direction side : all_directions) {
    auto* sensors = find_or_null(by_target_, pos + to_offset(side));
    if (sensors == nullptr) continue;
    sensors->erase(std::remove(sensors->begin(), sensors->end(), pos), sensors->end());
    if (sensors->empty()) by_target_.erase(pos + to_offset(side));
  }
  if (!is_sensor(signals_.find_type(pos))) return;
  by_target_[get_target(pos)].push_back(pos);
  pending_.push_back(pos);
}

void Sensors::evaluate_pending() {
  sort_unique(pending_);
  for (const Pos pos : std::exchange(pending_, {})) {
    const SignalType* type = signals_.find_type(pos);
    if (!is_sensor(type)) continue;
    const Sensor sensor{get_target(pos), *type, signals_.is_on(pos)};
    const auto& evaluators = evaluators_[type->reads];
    signals_.set_sensor_output(
        pos, std::ranges::any_of(evaluators, [&](const Evaluator& evaluator) { return evaluator(sensor); }));
  }
}

}  // namespace millwright
