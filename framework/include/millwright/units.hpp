#pragma once

// Amounts of power, energy and resources.

#include <cstdint>
#include <map>

#include <boost/container/small_vector.hpp>

#include "millwright/value.hpp"

namespace millwright {

using Milliwatts = int64_t;
/// In milliwatt-ticks: one tick at N milliwatts transfers N units.
using Energy = int64_t;

inline constexpr int64_t milliwatts_per_watt = 1000;
/// A tick counts as 1/20 s regardless of the tick rate.
inline constexpr int64_t energy_per_joule = milliwatts_per_watt * 20;
/// 1 TW.
inline constexpr Milliwatts max_watts = 1'000'000'000'000 * milliwatts_per_watt;
/// 100 TJ.
inline constexpr Energy max_energy = 100'000'000'000'000 * energy_per_joule;

/// Exact conversions to the units that commands and packs use.
constexpr Decimal as_watts(Int128 milliwatts) {
  return Decimal::from_units(milliwatts, milliwatts_per_watt);
}
constexpr Decimal as_joules(Int128 energy) {
  return Decimal::from_units(energy, energy_per_joule);
}

/// An amount of one resource.
struct Stack {
  Id resource;
  int64_t amount;
};

/// Resource amounts, sorted by resource id. No stack has amount 0.
class Contents {
public:
  auto begin() const { return stacks_.begin(); }
  auto end() const { return stacks_.end(); }
  size_t size() const { return stacks_.size(); }
  bool empty() const { return stacks_.empty(); }

  /// Returns the amount of `resource`, or 0 if there is none.
  int64_t get_amount(const Id& resource) const;
  /// Returns the sum of all amounts.
  int64_t get_total() const { return total_; }

  /// A negative `amount` removes. Precondition: the resulting amount is not negative.
  void add(const Id& resource, int64_t amount);
  void add(const Contents& other, int64_t multiplier = 1);

private:
  boost::container::small_vector<Stack, 1> stacks_;
  int64_t total_ = 0;
};

/// Resources that have left the world, by the block that held them. No entry is empty.
using Drops = std::map<Pos, Contents>;

}  // namespace millwright
