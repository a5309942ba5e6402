#include "power/allocation.hpp"

#include <algorithm>
#include <vector>

#include "core/containers.hpp"

namespace millwright::power {
namespace {

// Precondition: `amount` is less than the sum of `max_share`. The level rises by Newton's method and never
// overshoots.
void distribute_within_tier(std::span<Claim> claims, Int128 amount) {
  Milliwatts level = 0;
  Int128 remaining = amount;
  size_t unsaturated_count = claims.size();
  do {
    level += static_cast<Milliwatts>(remaining / unsaturated_count);
    remaining = amount;
    unsaturated_count = 0;
    for (const Claim& claim : claims) {
      remaining -= std::min(claim.max_share, level);
      unsaturated_count += claim.max_share > level ? 1 : 0;
    }
  } while (remaining >= static_cast<Int128>(unsaturated_count));
  auto remainder = static_cast<int64_t>(remaining);
  for (Claim& claim : claims) {
    const int64_t extra = claim.max_share > level && remainder > 0 ? 1 : 0;
    claim.share = std::min(claim.max_share, level) + extra;
    remainder -= extra;
  }
}

// Adds `sign` times each share to the supply of its vertex, and returns the sum of the shares.
Int128 apply_shares(FlowNetwork& flow, std::span<const Claim> claims, int sign) {
  Int128 total = 0;
  for (size_t index = 0; index < claims.size();) {
    const Vertex vertex = claims[index].vertex;
    Int128 sum = 0;
    for (; index < claims.size() && claims[index].vertex == vertex; ++index) sum += claims[index].share;
    flow.add_supply(vertex, sign * sum);
    total += sum;
  }
  return total;
}

// Fujishige's decomposition algorithm. Distribute while ignoring edge capacities, then route the result. If
// excess remains, the edges that block it are also saturated in the exact solution, so each side of that cut
// is an independent subproblem.
class FairAllocator {
public:
  FairAllocator(FlowNetwork& flow, FlowDirection direction)
      : flow_(flow), direction_(direction), sign_(get_excess_sign(direction)) {}

  void allocate(std::span<Claim> claims, Int128 total_supply) {
    subproblems_.push_back({flow_.get_full_region(), claims, -sign_ * total_supply});
    while (!subproblems_.empty()) {
      const Subproblem subproblem = subproblems_.back();
      subproblems_.pop_back();
      solve_subproblem(subproblem);
    }
    flow_.merge_region(flow_.get_full_region());
  }

private:
  struct Subproblem {
    FlowNetwork::Region region;
    std::span<Claim> claims;
    /// The total share that would balance the region.
    Int128 imbalance;
  };

  // Small local cuts are split off first, which avoids routing the full region once per round of them. Their
  // vertices and those that the routing leaves blocked form one side of a cut of the exact solution.
  void solve_subproblem(const Subproblem& subproblem) {
    Subproblem remainder = subproblem;
    Int128 distributed = distribute_and_apply(remainder);
    if (subproblem.region.size() == 1 || subproblem.claims.empty()) return;
    for (int round = 0; round < max_probe_rounds && find_local_cuts(remainder); ++round) {
      split_off_blocked(remainder, cut_vertices_);
      distributed = distribute_and_apply(remainder);
    }
    const std::span<const Vertex> blocked_vertices = flow_.route_flow(remainder.region, direction_);
    const bool all_served =
        flow_.sum_excess(blocked_vertices, direction_) == distributed - remainder.imbalance;
    if (!blocked_vertices.empty() && !all_served) {
      split_off_blocked(remainder, blocked_vertices);
      subproblems_.push_back(remainder);
    }
    const FlowNetwork::Region blocked_region{subproblem.region.begin, remainder.region.begin};
    if (blocked_region.size() == 0) return;
    flow_.merge_region(blocked_region);
    const std::span<Claim> claims(subproblem.claims.begin(), remainder.claims.begin());
    std::ranges::sort(claims, {}, &Claim::input_index);
    subproblems_.push_back({blocked_region, claims, subproblem.imbalance - remainder.imbalance});
  }

  Int128 distribute_and_apply(const Subproblem& subproblem) {
    distribute_amount(subproblem.claims, subproblem.imbalance);
    return apply_shares(flow_, subproblem.claims, sign_);
  }

  bool find_local_cuts(const Subproblem& subproblem) {
    cut_vertices_.clear();
    if (subproblem.region.size() < min_probed_region_size) return false;
    Vertex previous_vertex = UINT32_MAX;
    for (const Claim& claim : subproblem.claims) {
      if (std::exchange(previous_vertex, claim.vertex) != claim.vertex)
        flow_.probe_local_cut(claim.vertex, direction_, cut_vertices_);
    }
    sort_unique(cut_vertices_);
    return !cut_vertices_.empty() && cut_vertices_.size() < subproblem.region.size();
  }

  // Splits `blocked_vertices` and their claims off the front of `subproblem`, and reverts every applied
  // share.
  void split_off_blocked(Subproblem& subproblem, std::span<const Vertex> blocked_vertices) {
    const Int128 remaining = flow_.sum_excess(blocked_vertices, direction_);
    const FlowNetwork::Region blocked_region = flow_.split_region(subproblem.region, blocked_vertices);
    const auto remaining_claims = std::ranges::stable_partition(
        subproblem.claims, [&](const Claim& claim) { return flow_.contains(blocked_region, claim.vertex); });
    subproblem.imbalance -=
        apply_shares(flow_, {subproblem.claims.begin(), remaining_claims.begin()}, -sign_) - remaining;
    subproblem.claims = remaining_claims;
    apply_shares(flow_, remaining_claims, -sign_);
  }

  static constexpr int max_probe_rounds = 6;
  static constexpr uint32_t min_probed_region_size = 16;

  FlowNetwork& flow_;
  FlowDirection direction_;
  int sign_;
  SmallVector<Subproblem, 8> subproblems_;
  std::vector<Vertex> cut_vertices_;
};

}  // namespace

void distribute_amount(std::span<Claim> claims, Int128 amount) {
  amount = std::max<Int128>(amount, 0);
  while (!claims.empty()) {
    size_t tier_size = 0;
    Int128 tier_capacity = 0;
    for (; tier_size < claims.size() && claims[tier_size].tier == claims[0].tier; ++tier_size) {
      claims[tier_size].share = claims[tier_size].max_share;
      tier_capacity += claims[tier_size].max_share;
    }
    if (tier_capacity > amount) distribute_within_tier(claims.first(tier_size), amount);
    amount -= std::min(amount, tier_capacity);
    claims = claims.subspan(tier_size);
  }
}

void allocate_evenly(FlowNetwork& flow, FlowDirection direction, std::span<Claim> claims,
                     Int128 total_supply) {
  for (uint32_t input_index = 0; Claim & claim : claims) claim.input_index = input_index++;
  FairAllocator(flow, direction).allocate(claims, total_supply);
}

}  // namespace millwright::power
