#pragma once

#include "machine/feed_limit.hpp"
#include "machine/machine_registry.hpp"

namespace millwright {

/// Finds the recipes that use a store, and limits what links and pipes put into it so that they can still
/// start.
class MachineFeed final : public FeedPolicy {
public:
  /// Both arguments must outlive this object, and need not be constructed yet.
  MachineFeed(MachineData& data, const MachineRegistry& registry) : data_(data), registry_(registry) {}

  bool has_combined_inputs(StoreBlock& block) override { return get_feed_cache(block).has_combined_inputs; }
  int64_t limit_amount(const Request& request, BlockList& dependencies) override;

  /// Call it when the catalog has been replaced.
  void invalidate_all();
  /// Call it when the assembly of structure `id`, or a lock that applies to it, may have changed.
  void invalidate_structure(InstanceId id);
  bool has_stale_structures() const { return !stale_structures_.empty(); }
  /// Makes the stores of the invalidated structures know their owners, and wakes the transfers into them.
  void refresh_stale_structures();

private:
  FeedCache& get_feed_cache(StoreBlock& block);
  const StructureIo& get_feed_io(InstanceId id);
  void add_feed_source(StructureIo& structure_io, MachineScope scope, const Id& definition, int64_t id) const;
  void add_consumers(InstanceId owner, const Request& request, FeedConsumers& consumers);
  const OtherInputs& get_other_inputs(const RecipeIndex& index, const StoreType& type, const Id& resource);

  MachineData& data_;
  const MachineRegistry& registry_;
  uint32_t generation_ = 1;
  std::vector<InstanceId> stale_structures_;
  /// The results of get_other_inputs.
  std::map<std::tuple<const RecipeIndex*, const StoreType*, Id>, OtherInputs> other_inputs_;
};

}  // namespace millwright
