#include "power/last_tick.hpp"

namespace millwright::power {
namespace {

// Records only whether the unsaved flows can be recomputed, so like them it is excluded from the digest.
constexpr Table progress_table{"power_progress", "id", "settled", TableUpdate::at_checkpoint, false};

}  // namespace

LastTick::LastTick(ChangeSet& changes, const Wiring& wiring, PowerGrid& grid)
    : changes_(changes),
      wiring_(wiring),
      grid_(grid),
      is_current_(changes, true,
                  [](RowWriter& writer, bool is_current) {
                    writer.put(progress_table, Row::from_values(1, is_current));
                  }),
      removed_blocks_(
          changes, [](const Pos&) { return std::nullopt; },
          [](RowWriter&, const Pos&, const BlockResults&) {}) {}

void LastTick::save_results(Pos pos, const PowerType& type, bool is_rebuilt) {
  if (!is_rebuilt && !changes_.is_in_transaction()) return;
  BlockResults results;
  for (size_t index = 0; index < type.nodes.size(); ++index) {
    const NodeDefinition& definition = type.nodes[index];
    if (definition.spec.type == NodeType::connector) continue;
    const PowerNode node = wiring_.get_nodes(pos)[index];
    results.push_back({definition.name, definition.spec.type, grid_.get_flow(node), grid_.is_powered(node)});
  }
  if (results.empty()) return;
  if (is_rebuilt) rebuilt_blocks_.emplace_back(pos, results);
  // A block is rarely removed twice, so a duplicate entry is cheaper than a table of stamps.
  Epoch stamp = 0;
  if (changes_.is_in_transaction()) removed_blocks_.record(pos, stamp, [&] { return std::move(results); });
}

void LastTick::restore_rebuilt_results() {
  for (const auto& [pos, results] : std::exchange(rebuilt_blocks_, {})) restore_results(pos, results);
}

void LastTick::roll_back() {
  for (const auto& [pos, results] : removed_blocks_.get_old_values()) restore_results(pos, *results);
}

void LastTick::restore_results(Pos pos, const BlockResults& results) {
  wiring_.for_each_node(pos, [&](const FoundNode& found) {
    const auto result = std::ranges::find(results, found.get_definition().name, &NodeResult::name);
    if (result != results.end() && result->type == found.get_definition().spec.type) {
      grid_.restore_last_tick(found.node, result->flow, result->powered);
    }
  });
}

void LastTick::read(RowReader& reader) {
  is_loading_ = true;
  reader.for_each_row(progress_table, [&](RowCursor& row) {
    row.read_integer(1, 1);
    is_current_.set(row.read_integer(0, 1) != 0);
  });
}

}  // namespace millwright::power
