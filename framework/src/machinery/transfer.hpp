#pragma once

#include "simulation/simulation.hpp"

// The validation and the transaction that all transfers of the public API share.

namespace millwright {

/// Runs `transfer()`, which returns the amount moved, as one change. Fails if `amount` is negative.
template <class Transfer>
Result<int64_t> apply_transfer(Simulation& simulation, int64_t amount, const Transfer& transfer) {
  if (amount < 0)
    return fail<"invalid_argument.negative", "The amount must not be negative; got {0}">(amount);
  return simulation.apply_change([&]() -> Result<int64_t> { return transfer(); });
}

/// The same for `transfer(id)`, where `id` is the parsed `resource`.
template <class Transfer>
Result<int64_t> apply_transfer(Simulation& simulation, std::string_view resource, int64_t amount,
                               const Transfer& transfer) {
  const auto id = Id::parse(resource);
  if (!id) return fail(id);
  return apply_transfer(simulation, amount, [&] { return transfer(*id); });
}

}  // namespace millwright
