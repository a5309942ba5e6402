#include "power/powered_consumers.hpp"

#include <utility>

namespace millwright::power {
namespace {

/// Outside the digest, because creating an event stream fills it.
constexpr Table powered_consumers_table{"power_lit", "x, y, z, node", "", TableUpdate::at_checkpoint, false};

void write_powered_consumer(RowWriter& writer, const NodeName& name, const std::monostate& /*value*/) {
  writer.put(powered_consumers_table, Row::from_values(name.pos, name.node));
}

bool is_consumer(const NodeDefinition& node) {
  return node.spec.type == NodeType::consumer;
}

}  // namespace

PoweredConsumers::PoweredConsumers(ChangeSet& changes, const Wiring& wiring, PowerGrid& grid)
    : wiring_(wiring),
      grid_(grid),
      records_(
          changes,
          [this](const NodeName& name) {
            return powered_.contains(name) ? std::optional(std::monostate()) : std::nullopt;
          },
          write_powered_consumer) {}

void PoweredConsumers::set_powered(const NodeName& name, bool powered) {
  if (powered_.contains(name) == powered) return;
  records_.record(name);
  if (powered) {
    powered_.insert(name);
  } else {
    powered_.erase(name);
  }
}

std::vector<PlacedBlock> PoweredConsumers::find_consumer_blocks() const {
  return wiring_.find_blocks(
      [&](StateId state) { return std::ranges::any_of(wiring_.find_type(state)->nodes, is_consumer); });
}

void PoweredConsumers::set_enabled(bool enabled, FlipObserver observer) {
  const bool was_enabled = is_enabled();
  observers_.set(static_cast<size_t>(observer), enabled);
  if (is_enabled() == was_enabled) return;
  for (const NodeName& name : powered_) records_.record(name);
  powered_ = {};
  if (!enabled) return;
  for (const PlacedBlock& block : find_consumer_blocks()) add_block(block.pos);
}

void PoweredConsumers::handle_flip(PowerNode consumer) {
  if (is_enabled()) set_powered(wiring_.get_node_name(consumer), grid_.is_powered(consumer));
}

void PoweredConsumers::add_block(Pos pos) {
  if (!is_enabled()) return;
  wiring_.for_each_node(pos, [&](const FoundNode& found) {
    if (is_consumer(found.get_definition()))
      set_powered({pos, found.get_definition().name}, grid_.is_powered(found.node));
  });
}

void PoweredConsumers::remove_block(Pos pos, const PowerType& type) {
  if (!is_enabled()) return;
  for (const NodeDefinition& node : type.nodes) {
    if (is_consumer(node)) set_powered({pos, node.name}, false);
  }
}

void PoweredConsumers::roll_back() {
  for (const auto& [name, old_value] : records_.get_old_values()) set_powered(name, old_value.has_value());
}

void PoweredConsumers::write_all(RowWriter& writer) const {
  for (const NodeName& name : powered_) write_powered_consumer(writer, name, {});
}

void PoweredConsumers::read(RowReader& reader) {
  reader.for_each_row(powered_consumers_table, [&](RowCursor& row) {
    set_powered({row.read_pos(), row.read_text()}, true);
  });
}

void PoweredConsumers::apply_to_grid() {
  if (!is_enabled()) return;
  for (const PlacedBlock& block : find_consumer_blocks()) {
    wiring_.for_each_node(block.pos, [&](const FoundNode& found) {
      if (!is_consumer(found.get_definition())) return;
      const bool was_powered = powered_.contains({found.pos, found.get_definition().name});
      if (was_powered != grid_.is_powered(found.node))
        grid_.restore_last_tick(found.node, was_powered ? grid_.get_spec(found.node).watts : 0, was_powered);
    });
  }
}

}  // namespace millwright::power
