#include "machine/recipe_rolls.hpp"

#include "core/hash.hpp"

namespace millwright {
namespace {

constexpr Table recipe_rolls_table{"recipe_rolls", "recipe", "items", TableUpdate::at_checkpoint};

void write_roll_count(RowWriter& writer, const Id& recipe, const int64_t& item_count) {
  writer.put(recipe_rolls_table, Row::from_values(recipe, item_count));
}

uint64_t mix_bits(uint64_t seed, uint64_t value) {
  seed ^= value;
  return generate_random_bits(seed);
}

}  // namespace

ChanceRolls::ChanceRolls(const Id& recipe, int64_t first_item, int64_t item_count)
    : recipe_(recipe), first_item_(first_item), item_count_(item_count) {}

int64_t ChanceRolls::roll_entry(const RecipeEntry& entry, uint64_t stream) const {
  if (!entry.chance) return entry.count * item_count_;
  uint64_t seed = mix_bits(0, stream);
  for (const char character : recipe_.get_text())
    seed = mix_bits(seed, static_cast<unsigned char>(character));
  const Int128 threshold = (entry.chance->to_units(Decimal::scale_factor) << 64U) / Decimal::scale_factor;
  int64_t success_count = 0;
  for (int64_t item = first_item_; item < first_item_ + item_count_; ++item)
    success_count += mix_bits(seed, mix_bits(0, item)) < threshold ? 1 : 0;
  return entry.count * success_count;
}

RecipeRolls::RecipeRolls(ChangeSet& changes)
    : records_(
          changes,
          [this](const Id& recipe) {
            const int64_t* item_count = find_or_null(item_counts_, recipe);
            return item_count != nullptr ? std::optional(*item_count) : std::nullopt;
          },
          write_roll_count) {}

ChanceRolls RecipeRolls::take_rolls(const Recipe& recipe, int64_t item_count) {
  if (!recipe.has_chance) return {recipe.id, 0, item_count};
  records_.record(recipe.id);
  int64_t& total = item_counts_[recipe.id];
  return {recipe.id, std::exchange(total, total + item_count), item_count};
}

void RecipeRolls::restore_count(const Id& recipe, int64_t expected_count, int64_t old_count) {
  const int64_t* item_count = find_or_null(item_counts_, recipe);
  if (item_count == nullptr || *item_count != expected_count) return;
  records_.record(recipe);
  item_counts_.erase(recipe);
  if (old_count > 0) item_counts_[recipe] = old_count;
}

void RecipeRolls::roll_back() {
  for (const auto& [recipe, old_count] : records_.get_old_values()) {
    records_.record(recipe);
    item_counts_.erase(recipe);
    if (old_count) item_counts_[recipe] = *old_count;
  }
}

void RecipeRolls::write_all(RowWriter& writer) const {
  for (const auto& [recipe, item_count] : item_counts_) write_roll_count(writer, recipe, item_count);
}

void RecipeRolls::read(RowReader& reader) {
  reader.for_each_row(recipe_rolls_table, [&](RowCursor& row) {
    const Id recipe = row.read_id();
    item_counts_[recipe] = row.read_integer(1, INT64_MAX / 2);
  });
}

}  // namespace millwright
