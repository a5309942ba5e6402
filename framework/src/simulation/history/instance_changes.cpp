#include "simulation/history/instance_changes.hpp"

#include "multiblock/instance_registry.hpp"

namespace millwright::history {
namespace {

/// Each item starts with one of these. The tag of an instance that still exists is `first_state` plus its
/// state.
enum ItemTag : uint8_t { property_owner_tag, removed_tag, first_state_tag };

/// An edit inside a larger structure does not copy its cells into the entry. An undo matches them again.
constexpr uint64_t max_copied_volume = 4096;

bool is_edit_of_large_structure(const Instance& before, const Instance& after) {
  return before.state == after.state && before.cells.get_bounds() == after.cells.get_bounds() &&
         before.cells.get_bounds().get_volume() > max_copied_volume;
}

}  // namespace

void write_instance_records(ByteWriter& writer, const InstanceRegistry& registry, Epoch since,
                            BoundsBuilder& bounds) {
  const bool has_bounds = bounds.get_bounds().has_value();
  registry.for_each_change(since, [&](InstanceId id, const Instance* before, const Instance* after) {
    if (before == nullptr && after == nullptr) return;
    const bool is_kept = before != nullptr && after != nullptr;
    if (is_kept && is_edit_of_large_structure(*before, *after)) return;
    const Row old_row = before != nullptr ? to_instance_row(*before) : Row();
    if (is_kept && old_row.get_bytes() == to_instance_row(*after).get_bytes()) return;
    writer.write_count(after != nullptr ? first_state_tag + static_cast<uint64_t>(after->state)
                                        : uint64_t{removed_tag});
    writer.write_count(id);
    writer.write_text(old_row.get_bytes());
    if (!has_bounds) bounds.add_box(Box::from_pos((after != nullptr ? after : before)->core));
  });
}

void write_property_owner(ByteWriter& writer, const PropertyOwner& owner) {
  writer.write_count(property_owner_tag);
  writer.write_count(owner.id);
  writer.write_pos(owner.bounds.min);
  writer.write_pos(owner.bounds.max);
  writer.write_text(owner.property);
}

InstanceChanges read_instance_changes(const Entry& entry) {
  InstanceChanges changes;
  for (ByteReader reader(entry.structures); !reader.empty();) {
    const uint64_t tag = reader.read_count(first_state_tag + get_enum_names(InstanceState{}).size() - 1);
    const auto id = static_cast<InstanceId>(reader.read_count(INT64_MAX));
    if (tag == property_owner_tag) {
      changes.property_owners.push_back(
          {id, {reader.read_pos(), reader.read_pos()}, std::string(reader.read_text())});
      continue;
    }
    InstanceRecord& record = changes.records.emplace_back(InstanceRecord{id});
    if (tag >= first_state_tag) record.state_after = static_cast<InstanceState>(tag - first_state_tag);
    if (const std::string_view row = reader.read_text(); !row.empty())
      record.before = parse_instance_row(row);
    if (record.before && record.before->id != id) throw_corrupt_entry();
  }
  return changes;
}

}  // namespace millwright::history
