#pragma once

#include <optional>
#include <string>

#include "power/power_type.hpp"
#include "store/resource_filter.hpp"

namespace millwright {

/// Whether a job consumes or produces power.
enum class PowerUse : uint8_t { consumer, producer };
constexpr auto get_enum_names(PowerUse) {
  return make_names("consumer", "producer");
}

constexpr NodeType to_node_type(PowerUse use) {
  return use == PowerUse::consumer ? NodeType::consumer : NodeType::producer;
}

/// What a recipe draws or generates for each item of its batch.
struct RecipePower {
  PowerUse use = PowerUse::consumer;
  WattsDefinition watts;
};

/// When an entry is taken or given.
enum class EntryUse : uint8_t { once, per_tick, catalyst };

/// Restricts an entry to the stores with a name, or to one input or output store block. At most one field is
/// set.
struct StoreBinding {
  std::string name;
  std::optional<size_t> block_index;

  bool is_bound() const { return !name.empty() || block_index; }
  friend bool operator==(const StoreBinding&, const StoreBinding&) = default;
};

/// One input, catalyst or output.
struct RecipeEntry {
  /// Always a literal for an output.
  FilterPtr filter;
  int64_t count = 1;
  EntryUse use = EntryUse::once;
  /// Of being consumed or produced. Unset if that is certain.
  std::optional<Decimal> chance;
  StoreBinding store;

  const Id& get_resource() const { return filter->get_first_member(); }
  int64_t get_amount(int64_t batch) const { return use == EntryUse::catalyst ? count : count * batch; }
};

struct StatRequirement {
  std::string stat;
  std::optional<Decimal> min;
  std::optional<Decimal> max;

  bool is_met_by(Decimal value) const { return value >= min.value_or(value) && value <= max.value_or(value); }
  friend bool operator==(const StatRequirement&, const StatRequirement&) = default;
};

/// A recipe of one machine. A file that names several machines gives one for each.
struct Recipe {
  static constexpr int64_t max_ticks = 1'000'000'000;
  static constexpr int64_t max_batch = 1'000'000;

  Id id;
  /// The id of a multiblock or assembly definition.
  Id machine;
  int64_t priority = 0;
  int64_t ticks = 1;
  /// The catalysts come last.
  std::vector<RecipeEntry> inputs;
  std::vector<RecipeEntry> outputs;
  /// Sorted by stat.
  std::vector<StatRequirement> requirements;
  /// Empty if the recipe neither draws nor generates power.
  std::optional<RecipePower> power;

  // update_derived_fields sets the rest.
  /// All fields except `id`, as single-line JSON. It is saved with each job, so that the job finishes under
  /// the recipe that it started with.
  std::string json;
  /// The sum of the counts of `inputs`, and of the outputs that are given at the end.
  int64_t input_count = 0;
  int64_t output_count = 0;
  /// Whether one resource could serve two inputs, or two per-tick inputs.
  bool has_overlapping_inputs = false;
  bool has_overlapping_flows = false;
  /// Whether an input that is taken at the start can be one of several resources.
  bool has_variable_inputs = false;
  bool has_flows = false;
  bool has_chance = false;
  bool has_bindings = false;

  void update_derived_fields();
  /// Whether `resource` can serve one of its inputs or catalysts.
  bool takes_resource(const Id& resource) const {
    return std::ranges::any_of(inputs,
                               [&](const RecipeEntry& input) { return input.filter->contains(resource); });
  }
  /// `locked_recipe` is empty for a machine with no lock.
  bool is_allowed_by_lock(const Id& locked_recipe) const {
    return locked_recipe == Id() || locked_recipe == id;
  }
  bool uses_stat_watts() const { return power && power->watts.stat; }
  bool is_generator() const { return power && power->use == PowerUse::producer; }
};

using RecipePtr = std::shared_ptr<const Recipe>;

/// Whether the inputs and catalysts of `outer` always suffice for those of `inner`.
bool includes_inputs(const Recipe& outer, const Recipe& inner);

}  // namespace millwright
