#include "multiblock/block_census.hpp"

#include "multiblock/key_matcher.hpp"

namespace millwright {
namespace {

Decimal multiply_stat(std::optional<Decimal> factor, int64_t count) {
  constexpr auto denominator = int64_t(Decimal::scale_factor);
  return Decimal::from_units(factor.value_or(Decimal()).to_units(denominator) * count, denominator);
}

}  // namespace

BlockCensus::BlockCensus(const BlockStates& states, const Placement& placement)
    : states_(states),
      placement_(placement),
      has_layer_counts_(std::ranges::any_of(placement.definition->counts, &CountConstraint::is_per_layer)) {}

BlockCensus::BlockCensus(const World& world, const Placement& placement, const CellSet& members)
    : BlockCensus(world.get_states(), placement) {
  KeyMatcher matcher(world, *placement.definition, placement.orientation);
  placement.for_each_cell([&](Pos pos, KeyIndex key) {
    const StateId state = matcher.get_state(pos);
    add_cell(pos, key, state == air || members.contains(pos) ? state : non_member);
  });
}

void BlockCensus::add_cell(Pos pos, KeyIndex key, StateId state) {
  ++cell_counts_[{key, has_layer_counts_ ? placement_.get_layer(pos) : 0, state}];
}

template <class Visit>
void BlockCensus::for_each_entry(const CellFilter& cells, Visit&& visit) const {
  for (const auto& [entry, cell_count] : cell_counts_) {
    const auto [key, layer, state] = entry;
    const BlockState* block = state != non_member ? &states_[state] : nullptr;
    if (cells.contains_cell(key, block, placement_.orientation)) visit(block, layer, cell_count);
  }
}

std::vector<CountViolation> BlockCensus::find_count_violations() const {
  std::vector<CountViolation> violations;
  for (const CountConstraint& count : placement_.definition->counts) {
    std::map<int, int64_t> counts_by_layer;
    if (!count.is_per_layer) counts_by_layer[0] = 0;
    for_each_entry(count.cells, [&](const BlockState* block, int layer, int64_t cell_count) {
      counts_by_layer[count.is_per_layer ? layer : 0] +=
          is_accepted(count.ingredient, block) ? cell_count : 0;
    });
    for (const auto& [layer, block_count] : counts_by_layer) {
      if (!count.is_satisfied_by(block_count)) violations.push_back({&count, block_count, layer});
    }
  }
  return violations;
}

std::map<Id, int64_t> BlockCensus::count_block_ids(const CellFilter& cells) const {
  std::map<Id, int64_t> block_counts;
  for_each_entry(cells, [&](const BlockState* block, int /*layer*/, int64_t cell_count) {
    if (block != nullptr && block != &states_[air]) block_counts[block->block.id] += cell_count;
  });
  return block_counts;
}

bool BlockCensus::satisfies_constraints() const {
  const auto is_uniform = [&](const CellFilter& cells) { return count_block_ids(cells).size() <= 1; };
  return find_count_violations().empty() && std::ranges::all_of(placement_.definition->uniform, is_uniform);
}

Stats BlockCensus::compute_stats(const Box& bounds) const {
  const MultiblockDefinition& definition = *placement_.definition;
  Stats stats = definition.stats;
  for (const StatFormula& formula : definition.stat_formulas) {
    int64_t block_count = 0;
    for_each_entry({}, [&](const BlockState* block, int /*layer*/, int64_t cell_count) {
      if (is_accepted(formula.ingredient, block)) block_count += cell_count;
    });
    stats[formula.name] = multiply_stat(formula.per_block, block_count) +
                          multiply_stat(formula.per_volume, int64_t(bounds.get_volume()));
  }
  for (const TierRule& rule : definition.tier_rules) {
    auto lowest_tier = rule.tiers.end();
    for_each_entry(rule.cells, [&](const BlockState* block, int /*layer*/, int64_t /*cell_count*/) {
      if (block == &states_[air]) return;
      lowest_tier = std::find_if(rule.tiers.begin(), lowest_tier,
                                 [&](const Tier& tier) { return is_accepted(tier.ingredient, block); });
    });
    if (lowest_tier == rule.tiers.end()) continue;
    for (const auto& [name, value] : lowest_tier->stats) stats[name] = stats[name] + value;
  }
  return stats;
}

}  // namespace millwright
