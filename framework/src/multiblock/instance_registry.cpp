#include "multiblock/instance_registry.hpp"

#include <utility>

#include "core/json.hpp"

namespace millwright {
namespace {

constexpr Table multiblocks_table{
    "multiblocks", "id",
    "definition, state, core_x, core_y, core_z, min_x, min_y, min_z, max_x, max_y, max_z, stats, "
    "formed_by, variant, orientation, origin_x, origin_y, origin_z, size_x, size_y, size_z, "
    "copies, cells"};

Stats read_saved_stats(RowCursor& row) {
  const std::optional<Value> parsed = parse_json(row.read_text()).value;
  if (!parsed || parsed->get<Object>() == nullptr) row.throw_corrupt_save();
  Stats stats;
  for (const Member& member : parsed->get<Object>()->members) {
    const auto number = Decimal::parse(member.value.get_number_text().value_or(""));
    if (!number) row.throw_corrupt_save();
    stats.emplace(member.key, *number);
  }
  return stats;
}

Instance read_instance(RowCursor& row, InstanceId next_id) {
  const auto read_pos = [&](int32_t min, int32_t max) {
    return Pos{int32_t(row.read_integer(min, max)), int32_t(row.read_integer(min, max)),
               int32_t(row.read_integer(min, max))};
  };
  Instance instance{row.read_integer(1, next_id - 1), row.read_id(), row.read_enum<InstanceState>()};
  instance.core = row.read_pos();
  instance.bounds = {row.read_pos(), row.read_pos()};
  instance.stats = read_saved_stats(row);
  instance.formed_by = row.read_text();
  Placement placement;
  placement.pattern_index = static_cast<uint32_t>(row.read_integer(0, UINT32_MAX));
  placement.orientation = Orientation(static_cast<int>(row.read_integer(0, Orientation::count - 1)));
  // A space of the pattern may lie outside the world.
  placement.origin = read_pos(world_bounds.min.x - max_side, world_bounds.max.x + max_side);
  placement.size = read_pos(1, max_side);
  for (const char count : row.read_blob()) placement.repeat_counts.push_back(static_cast<uint8_t>(count));
  auto cells = CellSet::from_bytes(placement.get_frame(), row.read_blob());
  if (!cells || !cells->contains(instance.core) || !cells->get_bounds().contains(instance.bounds))
    row.throw_corrupt_save();
  instance.cells = std::move(*cells);
  instance.placement = std::make_shared<const Placement>(std::move(placement));
  return instance;
}

}  // namespace

Row to_instance_row(const Instance& instance) {
  const Placement& placement = *instance.placement;
  return Row::from_values(instance.id, instance.definition, instance.state, instance.core,
                          instance.bounds.min, instance.bounds.max, to_json(to_object(instance.stats)),
                          instance.formed_by, placement.pattern_index, placement.orientation.get_index(),
                          placement.origin, placement.size,
                          Blob{std::string(placement.repeat_counts.begin(), placement.repeat_counts.end())},
                          Blob{instance.cells.to_bytes()});
}

Instance parse_instance_row(std::string_view bytes) {
  const Cells cells = Row::unpack(bytes);
  if (std::ssize(cells) != std::ranges::count(multiblocks_table.columns, ',') + 2)
    throw CorruptSave("a multiblock in table history has the wrong number of cells");
  RowCursor cursor(multiblocks_table);
  return read_instance(cursor.start_row({cells.data(), cells.size()}), INT64_MAX);
}

InstanceRegistry::InstanceRegistry(ChangeSet& changes)
    : next_id_(changes, "next_multiblock", 1),
      records_(
          changes,
          [this](InstanceId id) {
            const std::shared_ptr<const Instance> instance = find(id);
            return instance != nullptr ? std::optional(instance) : std::nullopt;
          },
          [](RowWriter& writer, const InstanceId& /*id*/, const std::shared_ptr<const Instance>& instance) {
            writer.put(multiblocks_table, to_instance_row(*instance));
          }) {
  records_.exclude_from_history();
}

std::shared_ptr<Instance> InstanceRegistry::find(InstanceId id) const {
  const auto* instance = find_live(id);
  if (instance == nullptr) instance = find_or_null(unformed_, id);
  return instance != nullptr ? *instance : nullptr;
}

void InstanceRegistry::copy_from(const InstanceRegistry& other) {
  next_id_.set(other.next_id_.get());
  for (const ById* instances : {&other.live_, &other.unformed_}) {
    for (const auto& [id, instance] : *instances) insert(std::make_shared<Instance>(*instance));
  }
}

[[gnu::flatten]] SmallVector<std::shared_ptr<Instance>, 2> InstanceRegistry::list_overlapping(
    const Box& box) const {
  SmallVector<std::shared_ptr<Instance>, 2> found;
  for_each_overlapping(box, [&](const auto& instance) { found.push_back(instance); });
  if (found.size() > 1) std::ranges::sort(found, {}, &Instance::id);
  return found;
}

SmallVector<std::shared_ptr<Instance>, 2> InstanceRegistry::list_dormant(const Box& box) const {
  SmallVector<std::shared_ptr<Instance>, 2> found;
  if (dormant_.empty()) return found;
  dormant_index_.for_each_overlapping(box,
                                      [&](const ById::value_type* entry) { found.push_back(entry->second); });
  std::ranges::sort(found, {}, &Instance::id);
  return found;
}

const std::shared_ptr<Instance>& InstanceRegistry::add(Instance&& instance) {
  instance.id = 0;
  if (restore_identity) restore_identity(instance);
  if (instance.id == 0) instance.id = next_id_.increment();
  return insert(std::make_shared<Instance>(std::move(instance)));
}

const std::shared_ptr<Instance>& InstanceRegistry::insert(std::shared_ptr<Instance> instance) {
  ById& owning_map = get_owning_map(*instance);
  const InstanceId id = instance->id;
  records_.record(id, [] { return std::nullopt; });
  const auto& entry = *owning_map.emplace_hint(owning_map.end(), id, std::move(instance));
  index_.insert(entry.second->cells.get_bounds(), &entry);
  if (entry.second->state == InstanceState::dormant) {
    dormant_.insert(entry);
    dormant_index_.insert(Box::from_pos(entry.second->core), &entry);
  }
  return entry.second;
}

void InstanceRegistry::remove(const Instance& instance) {
  ById& owning_map = get_owning_map(instance);
  const auto entry = owning_map.find(instance.id);
  records_.record(instance.id, [&] { return entry->second; });
  index_.erase(instance.cells.get_bounds(), &*entry);
  if (dormant_.erase(instance.id) > 0) dormant_index_.erase(Box::from_pos(instance.core), &*entry);
  owning_map.erase(entry);
}

std::shared_ptr<Instance> InstanceRegistry::detach(InstanceId id) {
  std::shared_ptr<Instance> instance = find(id);
  if (instance == nullptr) return nullptr;
  records_.record(id, [&] { return std::make_shared<const Instance>(*instance); });
  remove(*instance);
  return instance;
}

void InstanceRegistry::write_all(RowWriter& writer) const {
  next_id_.write_all(writer);
  for (const ById* instances : {&live_, &unformed_}) {
    for (const auto& [id, instance] : *instances) writer.put(multiblocks_table, to_instance_row(*instance));
  }
}

void InstanceRegistry::read(RowReader& reader) {
  next_id_.read(reader);
  reader.for_each_row(multiblocks_table, [&](RowCursor& row) {
    insert(std::make_shared<Instance>(read_instance(row, next_id_.get())));
  });
}

}  // namespace millwright
