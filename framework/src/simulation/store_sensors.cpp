#include "simulation/store_sensors.hpp"

#include "simulation/sensors.hpp"

namespace millwright {
namespace {

struct StoreLevel {
  Int128 stored = 0;
  Int128 capacity = 0;
  Int128 rate = 0;
};

/// `filter` is null for all resources. A store that admits none of them adds no capacity.
void add_store_level(StoreLevel& level, const Store& store, const ResourceFilter* filter) {
  if (store.type == nullptr) return;
  const Contents& contents = store.get_contents();
  const int64_t resource_count =
      std::min(store.type->slots, filter != nullptr ? std::ssize(filter->get_members()) : max_amount);
  if (filter == nullptr || store.type->find_admitted_member(*filter) != nullptr)
    level.capacity +=
        std::min<Int128>(store.capacity, Int128{store.type->capacity_per_resource} * resource_count);
  if (filter == nullptr) level.stored += contents.get_total();
  for (const Stack* stack = filter != nullptr ? find_next_stack(contents, filter) : nullptr; stack != nullptr;
       stack = find_next_stack(contents, filter, stack->resource)) {
    level.stored += stack->amount;
  }
  if (!store.flows) return;
  for (const StoreFlows::Rate& rate : store.flows->rates) {
    if (filter == nullptr || filter->contains(rate.resource)) level.rate += rate.amount_per_tick;
  }
}

}  // namespace

StoreSensors::StoreSensors(Stores& stores, Sensors& sensors) : stores_(stores), sensors_(sensors) {
  sensors.add_evaluator(SensorQuantity::store, [this](const Sensor& sensor) { return read_store(sensor); });
  stores.data.notifier.set_callback(StoreWatcher::sensors,
                                    [this](const StoreBlock& block, const StoreChange&) {
                                      changed_targets_.push_back(block.pos);
                                      return false;
                                    });
}

void StoreSensors::handle_reload() {
  std::ranges::copy(std::exchange(other_targets_, {}), std::back_inserter(changed_targets_));
}

void StoreSensors::publish_changes() {
  for (const Pos pos : changed_targets_) sensors_.invalidate_region(Box::from_pos(pos));
  changed_targets_.clear();
}

bool StoreSensors::read_store(const Sensor& sensor) {
  const StoreEndpoint endpoint =
      stores_.data.find_endpoint(sensor.target, StoreAccess::query, sensor.type.store);
  if (endpoint.block == nullptr) {
    other_targets_.insert(sensor.target);
    return false;
  }
  stores_.data.notifier.watch(*endpoint.block, StoreWatcher::sensors);
  const FilterPtr filter = stores_.data.filters.resolve(sensor.type.resource);
  StoreLevel level;
  for (const Store* store : endpoint.stores) add_store_level(level, *store, filter.get());
  if (level.capacity == 0) return false;
  const LevelReading reading =
      sensor.read_level(level.stored, level.capacity, level.rate, stores_.get_current_tick());
  if (reading.next_flip_tick != never_tick) wakeups_.schedule(sensor.target, reading.next_flip_tick);
  return reading.on;
}

}  // namespace millwright
