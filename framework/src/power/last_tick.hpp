#pragma once

#include "power/wiring.hpp"
#include "state/record_table.hpp"
#include "state/saved_value.hpp"

namespace millwright::power {

/// Preserves the results of the last tick, which are not saved, across the removal of nodes. Also tracks
/// whether loading a save would recompute the same results.
class LastTick {
public:
  LastTick(ChangeSet& changes, const Wiring& wiring, PowerGrid& grid);

  /// Whether no input has changed since the last tick. A restart does not affect this value, nor, while it is
  /// true, any result.
  bool is_current() const { return is_current_.get() && !is_loading_; }
  void set_current(bool is_current) { is_current_.set(is_current); }
  /// Call it when an input changes. Restoring an input from a save is not a change.
  void invalidate() {
    if (!is_loading_) is_current_.set(false);
  }

  /// Call it before the nodes of `type` at `pos` are removed. If `is_rebuilt`, the same block is added again.
  void save_results(Pos pos, const PowerType& type, bool is_rebuilt);
  /// Gives the new nodes of the rebuilt blocks the results of the old ones with the same name and type.
  void restore_rebuilt_results();
  /// Precondition: the blocks have been restored.
  void roll_back();

  void write_all(RowWriter& writer) const { is_current_.write_all(writer); }
  /// Loading lasts from this call until finish_loading.
  void read(RowReader& reader);
  void finish_loading() { is_loading_ = false; }
  bool is_loading() const { return is_loading_; }

private:
  struct NodeResult {
    std::string name;
    NodeType type;
    Milliwatts flow;
    bool powered;
  };
  using BlockResults = SmallVector<NodeResult, 1>;

  void restore_results(Pos pos, const BlockResults& results);

  const ChangeSet& changes_;
  const Wiring& wiring_;
  PowerGrid& grid_;
  SavedValue<bool> is_current_;
  bool is_loading_ = false;
  std::vector<std::pair<Pos, BlockResults>> rebuilt_blocks_;
  /// The results of the blocks that a transaction has removed. They have no rows.
  RecordTable<Pos, BlockResults> removed_blocks_;
};

}  // namespace millwright::power
