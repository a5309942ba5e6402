#pragma once

#include <functional>
#include <memory>

#include "core/field.hpp"
#include "core/hash.hpp"
#include "millwright/definitions.hpp"
#include "multiblock/cell_rules.hpp"
#include "multiblock/pattern.hpp"

namespace millwright {

/// A box of any size from `min_size` to `max_size`.
struct ShapelessSpec {
  Pos min_size;
  Pos max_size;
  /// `shell`, `edges` and `interior` also accept the core. If `interior` is 0, the interior may contain any
  /// block and is not part of the structure.
  KeyIndex shell = 0;
  /// Equal to `shell` unless the definition has `edges`.
  KeyIndex edges = 0;
  KeyIndex interior = 0;
  KeyIndex core = 0;
  /// The allowed orientations, without equivalent duplicates.
  std::vector<Orientation> orientations;

  /// Precondition: `box` contains `pos`.
  KeyIndex get_key_index(const Box& box, Pos pos) const {
    const int boundary_count = int(pos.x == box.min.x || pos.x == box.max.x) +
                               int(pos.y == box.min.y || pos.y == box.max.y) +
                               int(pos.z == box.min.z || pos.z == box.max.z);
    return boundary_count == 0 ? interior : boundary_count == 1 ? shell : edges;
  }

  /// Returns whether `predicate(pos, key)` is true for any cell of `box` in `region` that has a key.
  template <class Predicate>
  bool any_cell_satisfies(const Box& box, const Box& region, Predicate&& predicate) const {
    return Box{region.min, {region.min.x, region.max.y, region.max.z}}.any_of([&](Pos pos) {
      for (; pos.x <= region.max.x; ++pos.x) {
        const KeyIndex key = get_key_index(box, pos);
        if (key == 0) pos.x = box.max.x - 1;
        if (key != 0 && predicate(pos, key)) return true;
      }
      return false;
    });
  }
};

struct MultiblockDefinition : std::enable_shared_from_this<MultiblockDefinition> {
  Id id;
  /// Hash of every field that affects matching.
  Hash fingerprint;
  /// Index in the catalog, sorted by descending priority and then by id.
  uint32_t rank = 0;
  int64_t priority = 0;
  FormationMode mode = FormationMode::automatic;
  Rotations rotations = Rotations::horizontal;
  bool mirror = false;

  /// Index 0 is reserved for cells with no key.
  std::vector<Key> keys = std::vector<Key>(1);
  /// The variants in declaration order. Empty for a shapeless definition.
  std::vector<Pattern> patterns;
  std::optional<ShapelessSpec> shapeless;
  bool has_core = false;
  bool has_activation = false;
  bool has_shareable_keys = false;
  bool has_optional = false;
  /// The maximum side length of any instance.
  int max_side_length = 0;

  std::vector<CountConstraint> counts;
  std::vector<CellFilter> uniform;
  std::vector<TierRule> tier_rules;
  /// The constant stats.
  Stats stats;
  std::vector<StatFormula> stat_formulas;
  std::string formed_property;
  /// Fields that only clients use, such as `icon`.
  Object display;

  bool is_automatic() const { return mode != FormationMode::wrench; }
  /// Whether an instance may become larger and keep its id.
  bool can_grow() const { return shapeless || std::ranges::any_of(patterns, &Pattern::has_repeats); }
  /// Whether blocks that each match their key can still fail together.
  bool has_constraints() const { return !counts.empty() || !uniform.empty(); }
  /// Whether the stats depend on which blocks an instance has.
  bool has_block_stats() const {
    return !tier_rules.empty() || std::ranges::any_of(stat_formulas, [](const StatFormula& formula) {
      return formula.per_block.has_value();
    });
  }
  /// Whether a change to a block with `key` can complete a structure.
  bool depends_on_key(const Key& key) const { return !key.is_optional || has_constraints(); }
  bool allows_orientation(const Orientation& orientation) const;
  /// Returns every allowed orientation, in numeric order.
  std::vector<Orientation> get_orientations() const;
};

/// Whether `definition` lists `block` as its core.
bool is_core_block(const MultiblockDefinition& definition, const BlockState& block);

/// Finds the document that contains a structure file. Returns null if the file was already reported as
/// unreadable.
using StructureResolver = std::function<Result<const Document*>(const Id&)>;

/// Reads every field except `hooks`. The result is invalid if an error was reported.
std::shared_ptr<MultiblockDefinition> read_multiblock(const Id& id, const Field& root,
                                                      IngredientReader& ingredients,
                                                      const StructureResolver& find_structure);

}  // namespace millwright
