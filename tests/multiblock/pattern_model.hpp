#pragma once

#include "multiblock/rule_model.hpp"

namespace millwright {

/// A random layered definition in a simple representation.
struct PatternSpec {
  using Layers = std::vector<std::vector<std::string>>;

  std::vector<Layers> variants;
  std::string rotations;
  bool mirror, has_core, has_activation, wall_sharing, requires_air;
  int priority;
  RuleSpec rules;

  static PatternSpec create_random(Random& random) {
    PatternSpec spec{{},
                     random.choose({"none", "horizontal", "horizontal", "all"}),
                     random.next_bool(30),
                     random.next_bool(60)};
    spec.has_activation = spec.has_core && random.next_bool(25);
    spec.wall_sharing = random.next_bool(35);
    spec.requires_air = random.next_bool(25);
    spec.priority = random.next_int(0, 1);
    for (int variant = random.next_bool(25) ? 2 : 1; variant > 0; --variant) {
      Layers layers(random.next_int(1, 2));
      for (auto& rows : layers) {
        rows.assign(random.next_int(1, 2), std::string(random.next_int(1, 3), ' '));
        for (std::string& row : rows) {
          for (char& symbol : row) symbol = random.choose({'A', 'A', 'B', 'E', 'S', 'o', ' '});
        }
      }
      std::string& row = layers[random.next_int(0, int(layers.size()) - 1)].back();
      row[random.next_int(0, int(row.size()) - 1)] = spec.has_core ? 'K' : 'A';
      spec.variants.push_back(layers);
    }
    if (random.next_bool(20)) {
      // A variant that contains the first.
      Layers layers = spec.variants[0];
      layers.push_back({std::string(1, random.choose({'A', 'B', 'E'}))});
      spec.variants.insert(random.next_bool(70) ? spec.variants.end() : spec.variants.begin(), layers);
    }
    spec.rules = RuleSpec::create_random(random);
    // Without cells, `E` would stand for the cells of other symbols.
    const auto has_symbol = [](const std::string& row) { return row.find('E') != std::string::npos; };
    if (std::ranges::none_of(spec.variants[0],
                             [&](const auto& rows) { return std::ranges::any_of(rows, has_symbol); }))
      spec.rules.is_uniform = spec.rules.counts_symbol = false;
    return spec;
  }

  Value to_value() const {
    const auto to_variant_object = [](const Layers& layers) {
      return Object().with("layers", to_array(layers, [](const auto& rows) { return to_array(rows); }));
    };
    Object root =
        Object().with("variants", to_array(variants, to_variant_object)).with("rotations", rotations);
    root.add("keys", Object()
                         .with("A", "a")
                         .with("B", "b")
                         .with("K", "k")
                         .with("o", "b")
                         .with("S", "s[facing=east]")
                         .with("E", Object().with("any_of", Array{"a", "b"})));
    root.add("optional", Array{"o"}).add("mirror", mirror).add("priority", priority);
    root.add("wall_sharing", wall_sharing)
        .add("no_wall_sharing", Array{"B"})
        .add("require_air_in_empty_positions", requires_air);
    if (has_core) root.add("core", "K");
    if (has_activation) root.add("activation", "K");
    rules.add_fields(root);
    return root;
  }

  std::vector<Orientation> get_orientations() const {
    std::vector<Orientation> allowed;
    for (int number = 0; number < (mirror ? 48 : 24); ++number) {
      const Orientation orientation(number);
      const bool upright = orientation.apply(Direction::up) == Direction::up;
      if (rotations == "all" ||
          (upright && (rotations != "none" || orientation.get_facing() == Direction::north)))
        allowed.push_back(orientation);
    }
    return allowed;
  }

  /// Returns the symbol at each position, with each layer centred on `origin`.
  std::map<Pos, char> compute_symbol_map(size_t variant, Pos origin, const Orientation& orientation) const {
    std::map<Pos, char> symbols;
    for (int y = 0; const auto& rows : variants[variant]) {
      for (int z = 0; z < int(rows.size()); ++z) {
        for (int x = 0; x < int(rows[z].size()); ++x) {
          const Pos local{x - int(rows[z].size()) / 2, y, z - int(rows.size()) / 2};
          if (rows[z][x] != ' ' || requires_air) symbols[origin + orientation.apply(local)] = rows[z][x];
        }
      }
      --y;
    }
    return symbols;
  }
};

/// Returns the blocks that `symbol` accepts in `orientation`.
inline std::vector<std::string> get_accepted_blocks(char symbol, const Orientation& orientation) {
  if (symbol == 'E') return {"minecraft:a", "minecraft:b"};
  if (symbol != 'S')
    return {symbol == ' '   ? "minecraft:air"
            : symbol == 'A' ? "minecraft:a"
            : symbol == 'K' ? "minecraft:k"
                            : "minecraft:b"};
  const Direction facing = orientation.apply(Direction::east);
  return {facing == Direction::north ? "minecraft:s" : "minecraft:s[facing=" + to_text(facing) + "]"};
}

/// A brute-force reference model: after each edit it tries every definition at every position in every
/// orientation.
class PatternModel {
public:
  PatternModel(std::vector<PatternSpec> specs, const World& world)
      : specs_(std::move(specs)), world_(world) {}

  void apply_edit(const std::set<Pos>& changed) {
    std::set<Pos> triggers = changed;
    for (size_t index = 0; index < formed_matches_.size(); ++index) {
      Match& match = formed_matches_[index];
      if (std::ranges::none_of(changed, [&](Pos pos) { return match.symbols.contains(pos); })) continue;
      const std::set<Pos> previous_cells = match.cells;
      const bool is_valid = try_claim_cells(match) || try_rematch(match, previous_cells);
      for (const Pos pos : previous_cells) {
        if (!is_valid || !match.cells.contains(pos)) triggers.insert(pos);
      }
      if (!is_valid) formed_matches_.erase(formed_matches_.begin() + int(index--));
    }
    triggers.merge(form_until_stable(changed, triggers));
    std::set<Pos> released_cells;
    for (Match& match : formed_matches_) {
      const Match reoriented = maximize_optional_blocks(match);
      const auto is_new_cell = [&](Pos pos) {
        return reoriented.cells.contains(pos) && !match.cells.contains(pos);
      };
      if (std::ranges::none_of(triggers, is_new_cell)) continue;
      std::ranges::set_difference(match.cells, reoriented.cells,
                                  std::inserter(released_cells, released_cells.end()));
      match = reoriented;
    }
    if (!released_cells.empty()) form_until_stable({}, released_cells);
  }

  /// Models a reload that adds a definition.
  void add_definition(const PatternSpec& spec) {
    specs_.push_back(spec);
    const auto released_cells =
        form_triggered([&](const Match& match) { return match.spec_index + 1 == specs_.size(); });
    if (!released_cells.empty()) form_until_stable({}, released_cells);
  }

  int replacement_count = 0;
  int variant_upgrade_count = 0;

  std::vector<InstanceSnapshot> get_instances() const {
    std::vector<InstanceSnapshot> result;
    result.reserve(formed_matches_.size());
    for (const Match& match : formed_matches_)
      result.push_back({match.id, "t:" + std::to_string(match.spec_index), match.cells, match.core,
                        specs_[match.spec_index].rules.compute_stats(world_, match.cells)});
    return result;
  }

private:
  struct Match {
    size_t spec_index;
    size_t variant;
    Orientation orientation;
    std::map<Pos, char> symbols;
    Pos core;
    std::set<Pos> cells;
    InstanceId id = 0;
  };

  bool is_cell_satisfied(const Match& match, Pos pos) const {
    return contains(get_accepted_blocks(match.symbols.at(pos), match.orientation),
                    world_.get_block_state(pos).name);
  }
  bool is_complete(const Match& match) const {
    return std::ranges::all_of(match.symbols, [&](const auto& cell) {
      return cell.second == 'o' || is_cell_satisfied(match, cell.first);
    });
  }
  bool is_shareable(const Match& match, Pos pos) const {
    return specs_[match.spec_index].wall_sharing && match.symbols.at(pos) != 'B' &&
           match.symbols.at(pos) != 'K';
  }

  /// Computes `match.cells`. Returns false if `match` is incomplete or conflicts with another match.
  bool try_claim_cells(Match& match) const {
    if (!is_complete(match)) return false;
    std::set<Pos> cells;
    for (const auto& [pos, symbol] : match.symbols) {
      const bool is_owned = std::ranges::any_of(formed_matches_, [&, pos = pos](const Match& other) {
        return other.id != match.id && other.cells.contains(pos) &&
               !(is_shareable(match, pos) && is_shareable(other, pos));
      });
      if (is_owned && symbol != 'o' && symbol != ' ') return false;
      if (!is_owned && symbol != ' ' && is_cell_satisfied(match, pos)) cells.insert(pos);
    }
    if (has_duplicate(match, cells) || !satisfies_rules(match, cells)) return false;
    match.cells = cells;
    return true;
  }

  bool satisfies_rules(const Match& match, const std::set<Pos>& members) const {
    std::vector<RuleSpec::Cell> cells;
    cells.reserve(match.symbols.size());
    for (const auto& [pos, symbol] : match.symbols) {
      cells.push_back({symbol == 'E', match.orientation.apply_inverse(pos).y,
                       members.contains(pos) ? get_block_path(world_, pos) : ""});
    }
    return specs_[match.spec_index].rules.is_satisfied_by(cells);
  }

  /// Returns the cells that upgrades released.
  std::set<Pos> form_until_stable(std::set<Pos> changed, std::set<Pos> triggers) {
    std::set<Pos> released_cells;
    for (; !triggers.empty(); changed.clear()) {
      for (Match& match : formed_matches_) {
        if (std::ranges::any_of(triggers, [&](Pos pos) { return match.symbols.contains(pos); }))
          try_claim_cells(match);
      }
      triggers = form_triggered([&](const Match& match) {
        const PatternSpec& spec = specs_[match.spec_index];
        return std::ranges::any_of(match.symbols, [&](const auto& cell) {
          if (spec.has_activation) return cell.second == 'K' && changed.contains(cell.first);
          return (cell.second != 'o' || spec.rules.has_constraints()) && triggers.contains(cell.first);
        });
      });
      released_cells.insert(triggers.begin(), triggers.end());
    }
    return released_cells;
  }

  static bool covers_match(const Match& match, const Match& other) {
    return std::ranges::all_of(other.cells, [&](Pos pos) { return match.symbols.contains(pos); });
  }
  bool is_larger_variant(const Match& match, const Match& other) const {
    return match.spec_index == other.spec_index && match.variant != other.variant &&
           covers_match(match, other) && (!specs_[match.spec_index].has_core || match.core == other.core);
  }
  bool is_replacement(const Match& match, const Match& other) const {
    const PatternSpec& spec = specs_[match.spec_index];
    const std::set<Pos> required_cells = get_required_cells(match);
    const auto is_conflict = [&](Pos pos) {
      return required_cells.contains(pos) && !(is_shareable(match, pos) && is_shareable(other, pos));
    };
    return spec.priority > specs_[other.spec_index].priority && required_cells.contains(other.core) &&
           std::ranges::any_of(other.cells, is_conflict) &&
           (spec.has_core ? match.core == other.core : covers_match(match, other));
  }

  /// Returns the cells of the instances that it broke.
  std::set<Pos> form_triggered(const std::function<bool(const Match&)>& is_triggered) {
    std::set<Pos> released_cells;
    for (Match& match : find_all_matches()) {
      if (!is_triggered(match)) continue;
      const std::vector<Match> previous_matches = formed_matches_;
      std::vector<Match> absorbed;
      std::vector<Match> broken;
      std::erase_if(formed_matches_, [&](const Match& other) {
        if (is_larger_variant(match, other)) absorbed.push_back(other);
        if (is_replacement(match, other)) broken.push_back(other);
        return is_larger_variant(match, other) || is_replacement(match, other);
      });
      const auto is_contained = [&](const Match& other) {
        return std::ranges::includes(match.cells, other.cells) && match.cells != absorbed[0].cells;
      };
      if (!try_claim_cells(match) || !std::ranges::all_of(absorbed, is_contained)) {
        formed_matches_ = previous_matches;
        continue;
      }
      replacement_count += int(broken.size());
      variant_upgrade_count += int(absorbed.size());
      formed_matches_.push_back(absorbed.empty() ? maximize_optional_blocks(match) : match);
      formed_matches_.back().id = absorbed.empty() ? next_id_++ : absorbed[0].id;
      std::ranges::sort(formed_matches_, {}, &Match::id);
      if (!absorbed.empty()) broken.insert(broken.end(), absorbed.begin() + 1, absorbed.end());
      for (const Match& other : broken) released_cells.insert(other.cells.begin(), other.cells.end());
    }
    return released_cells;
  }

  /// Returns the orientation with the same required blocks and the most optional blocks.
  Match maximize_optional_blocks(const Match& match) const {
    if (std::ranges::none_of(match.symbols, [](const auto& cell) { return cell.second == 'o'; }))
      return match;
    Match best = match;
    for (Match& other : find_all_matches()) {
      other.id = match.id;
      if (other.spec_index != match.spec_index || other.variant != match.variant || other.core != match.core)
        continue;
      if (!try_claim_cells(other) || other.cells.size() <= best.cells.size()) continue;
      const auto is_preserved = [&](Pos pos) {
        return match.symbols.at(pos) == 'o' || (other.cells.contains(pos) && other.symbols.at(pos) != 'o');
      };
      if (std::ranges::all_of(match.cells, is_preserved)) best = other;
    }
    return best;
  }

  static std::set<Pos> get_required_cells(const Match& match) {
    std::set<Pos> cells;
    for (const auto& [pos, symbol] : match.symbols) {
      if (symbol != 'o' && symbol != ' ') cells.insert(pos);
    }
    return cells;
  }

  bool has_duplicate(const Match& match, const std::set<Pos>& cells) const {
    return std::ranges::any_of(formed_matches_, [&](const Match& other) {
      return other.id != match.id && other.spec_index == match.spec_index &&
             (std::ranges::includes(other.cells, cells) || std::ranges::includes(cells, other.cells) ||
              other.core == match.core);
    });
  }

  /// After a block replacement, another variant or orientation may match the same blocks, or else the same
  /// required blocks.
  bool try_rematch(Match& match, const std::set<Pos>& previous_cells) const {
    for (const bool exactly : {true, false}) {
      for (Match& other : find_all_matches()) {
        other.id = match.id;
        if (other.spec_index != match.spec_index || !try_claim_cells(other)) continue;
        if (exactly ? other.cells != previous_cells : get_required_cells(other) != get_required_cells(match))
          continue;
        match = exactly ? other : maximize_optional_blocks(other);
        return true;
      }
    }
    return false;
  }

  std::vector<Match> find_all_matches() const {
    std::vector<Match> found;
    std::vector<Pos> blocks;
    world_.for_each_matching_block(
        world_bounds, [](StateId) { return true; }, [&](Pos pos, StateId) { blocks.push_back(pos); });
    for (size_t index = 0; index < specs_.size(); ++index) {
      for (size_t variant = 0; variant < specs_[index].variants.size(); ++variant) {
        for (const Orientation& orientation : specs_[index].get_orientations()) {
          const auto symbols = specs_[index].compute_symbol_map(variant, {}, orientation);
          const auto reference_cell = *std::ranges::find_if(symbols, [&](const auto& cell) {
            return specs_[index].has_core ? cell.second == 'K' : cell.second != 'o' && cell.second != ' ';
          });
          const auto accepted_blocks = get_accepted_blocks(reference_cell.second, orientation);
          for (const Pos core : blocks) {
            if (!contains(accepted_blocks, world_.get_block_state(core).name)) continue;
            const Match match{
                index, variant, orientation,
                specs_[index].compute_symbol_map(variant, core - reference_cell.first, orientation), core};
            if (is_complete(match)) found.push_back(match);
          }
        }
      }
    }
    std::ranges::sort(found, {}, [&](const Match& match) {
      return std::tuple(-specs_[match.spec_index].priority, match.spec_index, match.core, match.variant,
                        match.orientation.get_index());
    });
    return found;
  }

  std::vector<PatternSpec> specs_;
  const World& world_;
  std::vector<Match> formed_matches_;
  InstanceId next_id_ = 1;
};

}  // namespace millwright
