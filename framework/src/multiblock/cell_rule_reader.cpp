#include "multiblock/cell_rule_reader.hpp"

#include <fmt/core.h>

namespace millwright {
namespace {

/// Keeps the sum over every tier of every member of an assembly exact.
constexpr int64_t max_stat = 100'000'000'000'000;

bool is_within_limit(Decimal number, Decimal limit) {
  return number <= limit && number >= limit / -1;
}

void read_constant_stat(std::string_view name, const Field& field, Stats& stats) {
  const auto number = field.read_decimal();
  if (number && !is_within_limit(*number, Decimal(max_stat))) field.report_expected("within ±10^14");
  if (number) stats.emplace(name, *number);
}

CountConstraint read_count(const Field& item, KeyTable& key_table, const KeyTable::Symbols& symbols) {
  CountConstraint count{key_table.read_rule_ingredient(item.get_required("ingredient"), symbols)};
  count.min = item["min"].read_integer(0, count.max).value_or(0);
  count.max = item["max"].read_integer(count.min, count.max).value_or(count.max);
  if (const auto symbol = item["symbol"].read_string())
    count.cells = key_table.create_cell_filter(*symbol, item["symbol"]);
  count.is_per_layer = item["per"].read_choice_index(make_names("layer")).has_value();
  return count;
}

std::vector<Tier> read_tiers(const Field& list, KeyTable& key_table) {
  std::vector<Tier> tiers;
  for (const Field& item : list.read_items()) {
    if (!item.expect_fields(make_names("name", "ingredient", "stats"))) continue;
    Tier& tier =
        tiers.emplace_back(Tier{std::string(item["name"].read_string().value_or("")),
                                key_table.read_rule_ingredient(item.get_required("ingredient"), {})});
    for (const auto& [name, key, value] : item["stats"].read_entries())
      read_constant_stat(name, value, tier.stats);
  }
  return tiers;
}

}  // namespace

void read_cell_rules(const Field& root, KeyTable& key_table, const KeyTable::Symbols& symbols) {
  MultiblockDefinition& definition = key_table.get_definition();
  for (const Field& item : root["counts"].read_items()) {
    if (item.expect_fields(make_names("ingredient", "min", "max", "symbol", "per")))
      definition.counts.push_back(read_count(item, key_table, symbols));
  }
  for (const Field& item : root["uniform"].read_items()) {
    if (const auto symbol = item.read_string())
      definition.uniform.push_back(key_table.create_cell_filter(*symbol, item));
  }
  for (const auto& [symbol, location, list] : root["tiers"].read_entries()) {
    TierRule rule{key_table.create_cell_filter(symbol, location), read_tiers(list, key_table)};
    // In a shapeless box, a block has the tiers of its symbol wherever it stands.
    if (definition.shapeless) rule.cells.keys.clear();
    definition.tier_rules.push_back(std::move(rule));
    key_table.mark_symbol_used(symbol);
  }
}

void read_definition_stats(const Field& field, KeyTable& key_table, const KeyTable::Symbols& symbols,
                           uint64_t max_volume) {
  MultiblockDefinition& definition = key_table.get_definition();
  const auto read_factor = [&](const Field& factor) {
    const auto number = factor.read_decimal();
    if (number && !is_within_limit(*number, Decimal(max_stat) / int64_t(max_volume)))
      factor.report_expected(
          fmt::format("within ±10^14 when multiplied by the largest volume, {}", max_volume));
    return number;
  };
  for (const auto& [name, key, value] : field.read_entries()) {
    if (!value.is<Object>()) {
      read_constant_stat(name, value, definition.stats);
      continue;
    }
    value.expect_fields(make_names("per_block", "ingredient", "per_volume"));
    StatFormula formula{.name = std::string(name),
                        .per_block = read_factor(value["per_block"]),
                        .per_volume = read_factor(value["per_volume"])};
    if (value["per_block"]) {
      formula.ingredient = key_table.read_rule_ingredient(value.get_required("ingredient"), symbols);
    } else if (!value["per_volume"]) {
      value.report_expected("a number, or an object with 'per_block' or 'per_volume'");
    } else if (value["ingredient"]) {
      value["ingredient"].report_error("'ingredient' needs 'per_block'");
    }
    definition.stat_formulas.push_back(std::move(formula));
  }
}

}  // namespace millwright
