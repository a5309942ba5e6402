#pragma once

#include "core/box_index.hpp"
#include "multiblock/instance.hpp"
#include "state/record_table.hpp"
#include "state/rows.hpp"
#include "state/saved_value.hpp"

namespace millwright {

/// Returns the row that saves `instance`.
Row to_instance_row(const Instance& instance);
/// The inverse of to_instance_row, with no resolved definition. Throws CorruptSave for other `bytes`.
Instance parse_instance_row(std::string_view bytes);

/// Stores the instances of a world, indexed by id and by position, and persists them as rows.
class InstanceRegistry {
public:
  using ById = std::map<InstanceId, std::shared_ptr<Instance>>;

  /// An old value is an instance that has left the registry, or a copy of one that has not.
  using Records = RecordTable<InstanceId, std::shared_ptr<const Instance>>;

  explicit InstanceRegistry(ChangeSet& changes);
  InstanceRegistry(const InstanceRegistry&) = delete;
  InstanceRegistry& operator=(const InstanceRegistry&) = delete;
  /// Deep-copies the instances of `other`. Precondition: this registry is empty.
  void copy_from(const InstanceRegistry& other);

  /// Returns the formed and dormant instances.
  const ById& get_live_instances() const { return live_; }
  const ById& get_dormant_instances() const { return dormant_; }

  bool are_all_formed() const { return dormant_.empty() && unformed_.empty(); }

  /// Returns null unless `id` is formed or dormant.
  const std::shared_ptr<Instance>* find_live(InstanceId id) const {
    // An edit that forms an instance looks it up several times.
    if (!live_.empty() && live_.rbegin()->first == id) return &live_.rbegin()->second;
    return find_or_null(live_, id);
  }
  /// In any state. Returns null if `id` is unknown.
  std::shared_ptr<Instance> find(InstanceId id) const;

  /// Visits the instances in any state whose frame overlaps `box`, in unspecified order.
  template <class Visit>
  void for_each_overlapping(const Box& box, Visit&& visit) const {
    index_.for_each_overlapping(box, [&](const ById::value_type* entry) { visit(entry->second); });
  }
  /// Whether an edit in `box` cannot affect any instance: none overlaps `box`, and none is dormant.
  bool is_unaffected_by_edit(const Box& box) const {
    bool unaffected = dormant_.empty();
    for_each_overlapping(box, [&](const auto&) { unaffected = false; });
    return unaffected;
  }
  /// Returns the instances whose frame overlaps `box`, sorted by id.
  SmallVector<std::shared_ptr<Instance>, 2> list_overlapping(const Box& box) const;

  /// Returns the dormant instances whose core is in `box`, sorted by id.
  SmallVector<std::shared_ptr<Instance>, 2> list_dormant(const Box& box) const;

  /// If set, it may give a new instance an unused earlier id, and change its `formed_by`.
  std::function<void(Instance&)> restore_identity;

  /// Assigns the next id to `instance` and stores it.
  const std::shared_ptr<Instance>& add(Instance&& instance);
  /// Stores an `instance` that already has an id.
  const std::shared_ptr<Instance>& insert(std::shared_ptr<Instance> instance);
  void remove(const Instance& instance);
  /// Removes an instance, which may then be modified and inserted again. Returns null if `id` is unknown.
  std::shared_ptr<Instance> detach(InstanceId id);
  /// Every mutation of a stored instance must use this method, which updates the indexes.
  template <class Mutator>
  void update(std::shared_ptr<Instance> instance, Mutator&& mutate) {
    records_.record(instance->id, [&] { return std::make_shared<const Instance>(*instance); });
    remove(*instance);
    mutate(*instance);
    insert(std::move(instance));
  }

  void write_all(RowWriter& writer) const;
  std::vector<Records::OldValue> get_old_values() const { return records_.get_old_values(); }
  /// Calls `visit(id, before, after)` for each instance that has changed since `since`. Either may be null.
  template <class Visit>
  void for_each_change(Epoch since, Visit&& visit) const {
    records_.for_each_old_value(since, [&](const Records::OldValue& old) {
      visit(old.key, old.value ? old.value->get() : nullptr, find(old.key).get());
    });
  }
  /// The loaded instances have no resolved definitions.
  void read(RowReader& reader);

private:
  ById& get_owning_map(const Instance& instance) {
    return instance.state == InstanceState::unformed ? unformed_ : live_;
  }

  ById live_;
  ById unformed_;
  ById dormant_;
  BoxIndex<const ById::value_type*> dormant_index_{5};
  BoxIndex<const ById::value_type*> index_{3};
  Counter next_id_;
  Records records_;
};

}  // namespace millwright
