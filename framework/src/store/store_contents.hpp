#pragma once

#include "state/record_table.hpp"
#include "store/store_notifier.hpp"

namespace millwright {

/// What one job takes from a store, or adds to it, on each tick of progress.
struct StoreFlow {
  Pos pos;
  std::string store;
  Id resource;
  /// Negative for an input.
  int64_t amount = 0;
};

/// Modifies and saves what stores hold. An amount that changes at a constant rate is saved as a base tick and
/// that rate, so a steady flow costs nothing on each tick.
class StoreContents {
public:
  /// All arguments must outlive this object.
  StoreContents(StoreBlocks& blocks, StoreNotifier& notifier, ChangeSet& changes,
                const int64_t& current_tick);

  /// Ignores the limits of `store`. Precondition: the resulting amount is not negative.
  void adjust_amount(Store& store, const Id& resource, int64_t delta);
  // Each moves as much of `amount` as possible and returns the amount moved. Precondition: `amount` >= 0.
  int64_t add_resource(Store& store, const Id& resource, int64_t amount);
  /// Limited only by max_amount.
  int64_t add_above_capacity(Store& store, const Id& resource, int64_t amount);
  int64_t take_resource(Store& store, const Id& resource, int64_t amount);
  /// Empties the stores of `block`, and returns what they held.
  Contents take_all(StoreBlock& block);
  /// Precondition: the stores of `block` are empty.
  void erase_block(const StoreBlock& block);

  /// Adds `flow`, of a job at `core`, to its store if `sign` is 1, or removes it if `sign` is -1. Unless
  /// `is_active`, it is only a claim on the next tick.
  void adjust_flow(Pos core, const StoreFlow& flow, bool is_active, int sign);

  // Precondition for both: the flows of the jobs are restored, and so are the world's blocks.
  /// The restored amounts are reported like any other change.
  void roll_back();
  void read(RowReader& reader);
  void write_all(RowWriter& writer) const;

private:
  /// There is a record for each resource, so that the cost of a change is independent of the others.
  using StackKey = std::tuple<Pos, std::string, Id>;
  struct SavedStack {
    int64_t base_amount = 0;
    int64_t rate = 0;
    /// 0 unless there is a rate.
    int64_t base_tick = 0;
  };

  static void write_stack(RowWriter& writer, const StackKey& key, const SavedStack& stack);
  std::optional<SavedStack> find_saved_stack(const Store* store, const Id& resource) const;
  void record_stack(Store& store, const Id& resource);
  void restore_stack(Store& store, const Id& resource, const SavedStack& stack);
  void adjust_rate(Store& store, const Id& resource, int64_t delta);

  StoreBlocks& blocks_;
  StoreNotifier& notifier_;
  ChangeSet& changes_;
  const int64_t& current_tick_;
  RecordTable<StackKey, SavedStack, Store> records_;
};

}  // namespace millwright
