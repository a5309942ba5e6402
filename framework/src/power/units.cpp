#include "power/units.hpp"

#include <algorithm>
#include <cstdlib>

#include "millwright/power/grid.hpp"

namespace millwright {
namespace {

Result<int64_t> to_units(Decimal value, int64_t units_per_whole, int64_t max_units, std::string_view symbol) {
  if (value < Decimal()) return fail<"invalid_value.negative", "{0} {1} is negative">(value, symbol);
  if (value > Decimal::from_units(max_units, units_per_whole)) {
    return fail<"invalid_value.large", "{0} {1} exceeds the limit of {2} {1}">(value, symbol,
                                                                               max_units / units_per_whole);
  }
  if (!value.is_multiple_of_unit(units_per_whole)) {
    return fail<"invalid_value.fine", "{0} {1} is not a multiple of {2} {1}">(
        value, symbol, Decimal::from_units(1, units_per_whole));
  }
  return static_cast<int64_t>(value.to_units(units_per_whole));
}

}  // namespace

Result<Milliwatts> to_milliwatts(Decimal watts) {
  return to_units(watts, milliwatts_per_watt, max_watts, "W");
}

Result<Energy> to_energy(Decimal joules) {
  return to_units(joules, energy_per_joule, max_energy, "J");
}

Milliwatts clamp_to_milliwatts(Decimal watts) {
  return static_cast<Milliwatts>(std::clamp<Int128>(watts.to_units(milliwatts_per_watt), 0, max_watts));
}

Charge Charge::to_canonical() const {
  if (rate == 0) return {stored};
  return {stored % std::abs(rate), start_tick - stored / rate, rate};
}

}  // namespace millwright
