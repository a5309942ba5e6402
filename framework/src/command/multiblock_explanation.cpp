#include "command/multiblock_explanation.hpp"

#include <fmt/core.h>

#include "command/multiblock_replies.hpp"
#include "multiblock/layer_export.hpp"

namespace millwright {
namespace {

constexpr size_t max_listed_positions = 1000;
constexpr int picture_width = 100;

template <class Item>
std::span<const Item> get_listed_items(const std::vector<Item>& items) {
  return {items.data(), std::min(items.size(), max_listed_positions)};
}

/// Returns a machine-readable reason code and a human-readable summary.
std::pair<std::string_view, std::string> describe_obstacle(const PlacementExplanation& explanation) {
  const MultiblockDefinition& definition = *explanation.placement.definition;
  const auto format_block_count = [](size_t count) {
    return fmt::format("{} {}", count, count == 1 ? "block is" : "blocks are");
  };
  switch (explanation.obstacle) {
    case FormationObstacle::mismatch:
      return {"mismatch", format_block_count(explanation.mismatches.size()) + " missing or wrong"};
    case FormationObstacle::missing_core:
      return {"no_core",
              "the box needs its core, " + definition.keys[definition.shapeless->core].ingredient.describe()};
    case FormationObstacle::failed_count: return {"counts", "it has too few or too many of a block"};
    case FormationObstacle::not_uniform:
      return {"uniform",
              format_block_count(explanation.mismatches.size()) + " unlike the others of a uniform symbol"};
    case FormationObstacle::conflict:
      return {"contested", format_block_count(explanation.conflicts.size()) + " part of another structure"};
    case FormationObstacle::suppressed:
      return {"unformed",
              "it has blocks that were unformed by hand; change one of those or run multiblock form"};
    case FormationObstacle::needs_wrench:
      return {"wrench", "it is complete, and forms only by multiblock form"};
    case FormationObstacle::needs_activation:
      return {"activation", "it is complete; place its activation block last or run multiblock form"};
    case FormationObstacle::needs_edit:
      return {"untouched", "it is complete; change one of its blocks or run multiblock form"};
    case FormationObstacle::none: break;
  }
  return {"formed", "it is formed"};
}

/// Renders the layers side by side, top layer first, with north up.
std::string format_picture(const PlacementExplanation& explanation) {
  const Placement& placement = explanation.placement;
  const Box frame = placement.get_frame();
  const std::vector<std::string> symbols = assign_symbols(*placement.definition);
  HashMap<Pos, std::string_view> markers;
  for (const auto& [pos, owner] : explanation.conflicts) markers[pos] = "*";
  for (const Pos pos : explanation.mismatches) markers[pos] = "!";
  const int width = std::max(frame.size().x, 7) + 2;
  const int layers_per_row = std::max(1, picture_width / width);
  std::string picture = fmt::format("From x={} and z={}, north up; ! is missing or wrong, * is another's\n",
                                    frame.min.x, frame.min.z);
  const auto end_line = [&] { picture.erase(picture.find_last_not_of(' ') + 1).push_back('\n'); };
  for (int top = frame.max.y; top >= frame.min.y; top -= layers_per_row) {
    const int bottom = std::max(frame.min.y, top - layers_per_row + 1);
    for (int y = top; y >= bottom; --y) picture += fmt::format("{:<{}}", fmt::format("y={}", y), width);
    end_line();
    for (int z = frame.min.z; z <= frame.max.z; ++z) {
      for (int y = top; y >= bottom; --y) {
        for (Pos pos{frame.min.x, y, z}; pos.x < frame.min.x + width; ++pos.x) {
          picture += markers.contains(pos) ? markers[pos] : symbols[placement.get_key_index(pos)];
        }
      }
      end_line();
    }
  }
  return picture;
}

}  // namespace

Object describe_placement_explanation(const PlacementExplanation& explanation, const World& world,
                                      bool include_picture) {
  const Placement& placement = explanation.placement;
  const MultiblockDefinition& definition = *placement.definition;
  const auto [reason, summary] = describe_obstacle(explanation);
  Object data = Object().with("definition", definition.id);
  data.add("formed", explanation.obstacle == FormationObstacle::none);
  data.add("reason", reason).add("summary", summary).add("facing", placement.orientation.get_facing());
  data.add("min", placement.get_frame().min).add("max", placement.get_frame().max);
  data.add("total", explanation.mismatches.size());
  if (include_picture) data.add("picture", format_picture(explanation));
  data.add("mismatches", to_array(get_listed_items(explanation.mismatches), [&](Pos pos) {
             const Ingredient& expected = definition.keys[placement.get_key_index(pos)].ingredient;
             const Id* uniform_id = find_or_null(explanation.uniform_mismatches, pos);
             return Object()
                 .with("pos", pos)
                 .with("expected", uniform_id != nullptr ? uniform_id->get_text()
                                                         : expected.describe(placement.orientation))
                 .with("found", world.get_block_state(pos).name);
           }));
  data.add("counts", to_array(explanation.failed_counts, [](const CountViolation& violation) {
             Object entry = describe_count_constraint(*violation.constraint);
             if (violation.constraint->is_per_layer) entry.add("layer", violation.layer);
             entry.add("found", violation.block_count);
             return entry;
           }));
  data.add("contested", to_array(get_listed_items(explanation.conflicts), [](const auto& entry) {
             return Object()
                 .with("pos", entry.first)
                 .with("owner", entry.second->id)
                 .with("definition", entry.second->definition);
           }));
  return data;
}

}  // namespace millwright
