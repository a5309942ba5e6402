#pragma once

#include "machine/job.hpp"
#include "simulation/history/undo_context.hpp"

namespace millwright {
class Machines;
}

namespace millwright::history {

/// Reverses what one entry did to stores and jobs, without creating or destroying resources: what the entry
/// moved or exchanged is put back only if its counterpart can be taken back, although ticks may have run
/// since.
class ContentsUndo {
public:
  /// Decides what to reverse, and changes nothing. Precondition: `context.replaced_blocks` is complete.
  explicit ContentsUndo(UndoContext& context);

  /// Takes back what the entry added. Call it before the blocks are restored.
  void remove_gains();
  /// Puts back what the entry removed. Call it after the blocks are restored, and before changes are
  /// propagated.
  void restore_losses();

private:
  /// An amount in one store, or one job, that the entry added or removed.
  struct Item {
    Pos pos;
    std::string_view store;
    /// For a job, what it would have refunded.
    Contents resources;
    std::optional<Job> job;
    /// Whether it left the world with its block.
    bool is_drop = false;
    bool is_reversible = false;
  };

  void add_stack_change(const RecordChange& change);
  void add_job_change(const RecordChange& change);
  void add_item(Item item, bool is_gain, bool is_conflict);
  Item read_job(Pos core, const RecordCells& value) const;
  void cancel_incomplete_exchange();
  void restore_stack(const Item& loss, Contents& unrecovered);
  void restore_job(Item& loss, const Contents& unrecovered);
  void restore_job_counters();

  UndoContext& context_;
  Machines& machines_;
  std::vector<Item> gains_;
  std::vector<Item> losses_;
};

}  // namespace millwright::history
