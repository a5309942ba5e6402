#pragma once

#include <set>

#include "multiblock/multiblock_fixture.hpp"

#include "support/random.hpp"

namespace millwright {

/// Random `uniform`, `counts` and `stats` about the blocks `a` and `b` and the symbol `E`, which accepts
/// both.
struct RuleSpec {
  struct Cell {
    bool has_symbol;
    int layer;
    /// The path of the block's id, or empty if the block is not a member.
    std::string block;
  };

  bool is_uniform = false;
  bool has_count = false;
  bool counts_symbol = false;
  bool is_per_layer = false;
  int min = 0;
  int max = 0;
  bool has_formulas = false;

  static RuleSpec create_random(Random& random) {
    RuleSpec spec{random.next_bool(20), random.next_bool(35), random.next_bool(50), random.next_bool(40),
                  random.next_int(0, 1)};
    spec.max = spec.min + random.next_int(0, 2);
    spec.has_formulas = random.next_bool(50);
    return spec;
  }

  bool has_constraints() const { return is_uniform || has_count; }

  void add_fields(Object& root) const {
    if (is_uniform) root.add("uniform", Array{"E"});
    Object count = Object().with("ingredient", "b").with("min", min).with("max", max);
    if (counts_symbol) count.add("symbol", "E");
    if (is_per_layer) count.add("per", "layer");
    if (has_count) root.add("counts", Array{std::move(count)});
    if (!has_formulas) return;
    root.add("stats", Object()
                          .with("burn", Object().with("per_block", 2).with("ingredient", "b"))
                          .with("capacity", Object().with("per_volume", 10)));
  }

  bool is_satisfied_by(const std::vector<Cell>& cells) const {
    std::set<std::string> symbol_blocks;
    std::map<int, int> totals;
    if (!is_per_layer) totals[0] = 0;
    for (const Cell& cell : cells) {
      if (cell.has_symbol && !cell.block.empty()) symbol_blocks.insert(cell.block);
      if (cell.has_symbol || !counts_symbol)
        totals[is_per_layer ? cell.layer : 0] += cell.block == "b" ? 1 : 0;
    }
    const auto is_in_range = [&](const auto& total) { return total.second >= min && total.second <= max; };
    return (!is_uniform || symbol_blocks.size() <= 1) &&
           (!has_count || std::ranges::all_of(totals, is_in_range));
  }

  Stats compute_stats(const World& world, const std::set<Pos>& members) const {
    if (!has_formulas) return {};
    Box bounds = Box::from_pos(*members.begin());
    int64_t block_count = 0;
    for (const Pos pos : members) {
      bounds = bounds.unite(Box::from_pos(pos));
      block_count += world.get_block_state(pos).name == "minecraft:b" ? 1 : 0;
    }
    return {{"burn", Decimal(2 * block_count)}, {"capacity", Decimal(10 * int64_t(bounds.get_volume()))}};
  }
};

inline std::string get_block_path(const World& world, Pos pos) {
  return std::string(world.get_block_state(pos).block.id.get_path());
}

}  // namespace millwright
