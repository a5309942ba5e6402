#pragma once

#include "machine/completion_check.hpp"
#include "store/supply_routes.hpp"

namespace millwright {

/// What one structure could run with the contents of its input stores, and of the sources of every link and
/// extractor that reaches them. It is valid for one feed request.
class InputSupply {
public:
  /// Reads the structure of `consumer`, and appends the blocks that it reads to `dependencies`. `data` and
  /// `request` must outlive this object.
  InputSupply(const MachineData& data, const FeedPolicy::Request& request, const FeedConsumer& consumer,
              BlockList& dependencies);

  InstanceId get_structure() const { return structure_; }
  /// Returns how much more of the resource, up to `limit`, the jobs of `consumer` could use.
  int64_t get_usable_amount(const FeedConsumer& consumer, int64_t limit) const;
  /// Whether another recipe, which is nearer to its start, must first use up inputs that are stored.
  bool is_preempted(const FeedConsumer& consumer) const;

private:
  int64_t count_jobs(const Recipe& recipe, int64_t limit) const;
  Int128 sum_stored_amounts(const RecipeEntry& input) const;
  Int128 sum_supplied_amounts(const RecipeEntry& input, Int128 shortage, Int128 limit) const;

  const MachineData& data_;
  const FeedPolicy::Request& request_;
  const StructureIo& structure_io_;
  InstanceId structure_;
  SupplyRoutes routes_;
};

}  // namespace millwright
