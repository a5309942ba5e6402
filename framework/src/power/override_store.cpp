#include "power/override_store.hpp"

#include <cassert>

#include "core/prefetch.hpp"
#include "world/replaced_blocks.hpp"

namespace millwright::power {
namespace {

constexpr Table nodes_table{"power_nodes", "x, y, z, node", "watts_mw, priority, feed_mw, drain_mw"};
constexpr Table cells_table{"power_cells", "x, y, z, node", "stored, since, rate_mw",
                            TableUpdate::at_checkpoint};
constexpr Table switches_table{"power_switches", "x, y, z", "is_on"};
constexpr Table loads_table{"power_loads", "x, y, z", "mode, idle_mw, active_mw"};

std::optional<Milliwatts> read_optional_watts(RowCursor& row) {
  return row.skip_null() ? std::nullopt : std::optional(row.read_integer(0, max_watts));
}

bool has_queued_power(const NodeOverrides& node) {
  return node.feed > 0 || node.drain > 0;
}

void write_block_overrides(RowWriter& writer, const Pos& pos, const BlockOverrides& overrides) {
  if (overrides.switch_on) writer.put(switches_table, Row::from_values(pos, true));
  if (overrides.mode != LoadMode::idle || overrides.idle || overrides.active) {
    writer.put(loads_table, Row::from_values(pos, overrides.mode, overrides.idle, overrides.active));
  }
  for (const NodeOverrides& node : overrides.nodes) {
    if (node.watts || node.priority || has_queued_power(node)) {
      writer.put(nodes_table,
                 Row::from_values(pos, node.name, node.watts, node.priority, node.feed, node.drain));
    }
    if (const Charge charge = node.charge.to_canonical(); charge != Charge()) {
      writer.put(cells_table,
                 Row::from_values(pos, node.name, charge.stored, charge.start_tick, charge.rate));
    }
  }
}

}  // namespace

NodeOverrides& BlockOverrides::get_or_create_node(std::string_view name) {
  const auto found = std::ranges::find(nodes, name, &NodeOverrides::name);
  return found != nodes.end() ? *found : nodes.emplace_back(NodeOverrides{.name = std::string(name)});
}

OverrideStore::OverrideStore(const World& world, ChangeSet& changes)
    : world_(world),
      records_(
          changes,
          [this](const Pos& pos) {
            const BlockOverrides* overrides = find(pos);
            return overrides != nullptr ? std::optional(*overrides) : std::nullopt;
          },
          write_block_overrides,
          [](Pos, const BlockOverrides& overrides) { return std::optional(overrides); }) {
  records_.enable_snapshots();
}

OverrideStore::Entry* OverrideStore::find_entry(Pos pos) const {
  const auto* entry = entries_.find(pos);
  return entry != nullptr ? entry->get() : nullptr;
}

const BlockOverrides* OverrideStore::find(Pos pos) const {
  const Entry* entry = find_entry(pos);
  return entry != nullptr ? &entry->overrides : nullptr;
}

const NodeOverrides* OverrideStore::find_node(Pos pos, std::string_view name) const {
  const BlockOverrides* overrides = find(pos);
  if (overrides == nullptr) return nullptr;
  const auto node = std::ranges::find(overrides->nodes, name, &NodeOverrides::name);
  return node == overrides->nodes.end() ? nullptr : &*node;
}

LoadInfo OverrideStore::get_load(Pos pos, const LoadDefinition& definition) const {
  const BlockOverrides* overrides = find(pos);
  if (overrides == nullptr) return {definition, LoadMode::idle, nullptr};
  return {{definition.channel, overrides->idle.value_or(definition.idle),
           overrides->active.value_or(definition.active)},
          overrides->mode,
          nullptr};
}

// An edit omits blocks that have no definition, so this iterates over the stored overrides instead.
std::vector<Pos> OverrideStore::find_replaced(const Edit& edit) const {
  return find_replaced_positions(world_, edit, entries_,
                                 [](const auto& entry) { return entry->overrides.block; });
}

void OverrideStore::record_entry(Pos pos, Entry& entry) {
  records_.record(
      pos, entry.stamp, [&] { return std::optional(entry.overrides); }, &entry.overrides);
}

BlockOverrides& OverrideStore::modify(Pos pos) {
  if (Entry* entry = find_entry(pos)) {
    record_entry(pos, *entry);
    return entry->overrides;
  }
  auto entry = std::make_unique<Entry>(Entry{.overrides = {.block = world_.register_record_holder(pos)}});
  records_.record(pos, entry->stamp, [] { return std::nullopt; });
  return (entries_[pos] = std::move(entry))->overrides;
}

void OverrideStore::erase(Pos pos) {
  Entry* entry = find_entry(pos);
  if (entry == nullptr) return;
  record_entry(pos, *entry);
  records_.invalidate_holders();
  entries_.erase(pos);
}

void OverrideStore::set_queued(Pos pos, std::string_view name, Milliwatts feed, Milliwatts drain) {
  NodeOverrides& node = modify(pos).get_or_create_node(name);
  if (!has_queued_power(node)) transient_blocks_.push_back(pos);
  node.feed = feed;
  node.drain = drain;
}

Charge OverrideStore::attach_battery(Pos pos, std::string_view name, PowerNode node) {
  NodeOverrides& overrides = modify(pos).get_or_create_node(name);
  assert(overrides.battery == no_power_node);
  overrides.battery = node;
  battery_entries_[node] = find_entry(pos);
  return overrides.charge;
}

void OverrideStore::detach_batteries(Pos pos) {
  Entry* entry = find_entry(pos);
  if (entry == nullptr) return;
  for (NodeOverrides& node : entry->overrides.nodes) {
    node.battery = no_power_node;
    if (node.charge.rate != 0) transient_blocks_.push_back(pos);
  }
}

void OverrideStore::prefetch_charge(PowerNode node) const {
  if (const auto* entry = find_or_null(battery_entries_, node)) prefetch_object(*entry);
}

void OverrideStore::set_charge(Pos pos, PowerNode battery, const Charge& charge) {
  Entry& entry = *battery_entries_.at(battery);
  NodeOverrides& node = *std::ranges::find(entry.overrides.nodes, battery, &NodeOverrides::battery);
  if (charge == node.charge) return;
  record_entry(pos, entry);
  node.charge = charge;
}

void OverrideStore::copy_charges(Pos pos, const PowerGrid& grid) {
  for (const NodeOverrides& node : find(pos)->nodes) {
    if (node.battery != no_power_node) set_charge(pos, node.battery, grid.get_charge(node.battery));
  }
}

bool OverrideStore::expire_transient_state(int64_t tick) {
  bool had_queued_power = false;
  for (const Pos pos : std::exchange(transient_blocks_, {})) {
    Entry* entry = find_entry(pos);
    if (entry == nullptr) continue;
    for (NodeOverrides& node : entry->overrides.nodes) {
      const bool must_stop = node.battery == no_power_node && node.charge.rate != 0;
      if (!must_stop && !has_queued_power(node)) continue;
      record_entry(pos, *entry);
      had_queued_power |= has_queued_power(node);
      node.feed = node.drain = 0;
      if (must_stop) node.charge = {node.charge.get_stored_at(tick)};
    }
  }
  return had_queued_power;
}

void OverrideStore::restore(Records::OldValue old) {
  if (!old.value) return erase(old.key);
  for (NodeOverrides& node : old.value->nodes) node.battery = no_power_node;
  modify(old.key) = std::move(*old.value);
}

void OverrideStore::write_all(RowWriter& writer) const {
  entries_.for_each(world_bounds, [&](Pos pos, const auto& entry) {
    write_block_overrides(writer, pos, entry->overrides);
  });
}

void OverrideStore::read(RowReader& reader, int64_t tick) {
  reader.for_each_row(nodes_table, [&](RowCursor& row) {
    const Pos pos = row.read_pos();
    NodeOverrides& node = modify(pos).get_or_create_node(row.read_text());
    node.watts = read_optional_watts(row);
    if (!row.skip_null()) node.priority = row.read_integer(INT32_MIN, INT32_MAX);
    node.feed = row.read_integer(0, max_watts);
    node.drain = row.read_integer(0, max_watts);
    if (has_queued_power(node)) transient_blocks_.push_back(pos);
  });
  reader.for_each_row(cells_table, [&](RowCursor& row) {
    const Pos pos = row.read_pos();
    Charge& charge = modify(pos).get_or_create_node(row.read_text()).charge;
    charge = {row.read_integer(0, max_energy), row.read_integer(-max_energy, 2 * max_energy),
              row.read_integer(-max_energy - max_watts, max_watts)};
    const Int128 stored = charge.stored + Int128{charge.rate} * (tick - charge.start_tick);
    if (stored < 0 || stored > max_energy) row.throw_corrupt_save();
    if (charge.rate != 0) transient_blocks_.push_back(pos);
  });
  reader.for_each_row(switches_table, [&](RowCursor& row) {
    BlockOverrides& overrides = modify(row.read_pos());
    overrides.switch_on = row.read_integer(0, 1) != 0;
  });
  reader.for_each_row(loads_table, [&](RowCursor& row) {
    BlockOverrides& overrides = modify(row.read_pos());
    overrides.mode = row.read_enum<LoadMode>();
    overrides.idle = read_optional_watts(row);
    overrides.active = read_optional_watts(row);
  });
}

}  // namespace millwright::power
