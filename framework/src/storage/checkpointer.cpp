#include "storage/checkpointer.hpp"

#include "core/json.hpp"
#include "storage/redo_log.hpp"

namespace millwright {
namespace {

constexpr std::chrono::seconds max_checkpoint_lateness(3);
constexpr size_t max_unmerged_batch_count = 16;
constexpr size_t operations_per_merge_step = 64;

std::string format_key_as_json(const PendingRows::Operation& operation) {
  Array key;
  for (const Cell& cell : Row::unpack(get_key_bytes(*operation.table, operation.bytes))) {
    if (const auto* number = std::get_if<int64_t>(&cell)) key.emplace_back(*number);
    if (const auto* text = std::get_if<std::string_view>(&cell)) key.emplace_back(*text);
  }
  return to_json(Value(std::move(key)));
}

}  // namespace

void Checkpointer::add_commit(const BlockChanges& blocks, const CommitParts& parts, int64_t commit_number) {
  for (const auto& part : parts) unmerged_batches_.push_back(std::move(part->rows));
  logged_number_ = commit_number;
  if (!next_due_time_) next_due_time_ = Clock::now() + interval_;
  logged_edit_count_ += blocks.edits.size();
  if (logged_edit_count_ >= max_logged_edit_count) request_checkpoint();
  if (!checkpoint_) return;
  for (const auto& [key, section] : blocks.sections) checkpoint_->blocks->skip_section(key);
}

int64_t Checkpointer::request_checkpoint() {
  if (next_due_time_) next_due_time_ = std::min(*next_due_time_, Clock::now());
  return logged_number_;
}

std::optional<Checkpointer::Clock::time_point> Checkpointer::get_due_time() const {
  return checkpoint_ || !unmerged_batches_.empty() ? Clock::time_point() : next_due_time_;
}

bool Checkpointer::is_overdue() const {
  const auto due_time = checkpoint_ ? checkpoint_->due_time : next_due_time_;
  return unmerged_batches_.size() > max_unmerged_batch_count ||
         (due_time && Clock::now() > *due_time + max_checkpoint_lateness);
}

void Checkpointer::run_slice(SqlRows& rows, const YieldCondition& should_yield) {
  merge_batches(should_yield);
  if (!unmerged_batches_.empty()) return;
  if (!checkpoint_) {
    if (!next_due_time_ || Clock::now() < *next_due_time_) return;
    const int64_t tick = read_saved_tick(rows);
    checkpoint_ = {merged_operations_.take_operations(), logged_number_, tick, *next_due_time_,
                   std::make_unique<BlockCheckpoint>(logged_number_)};
    next_due_time_.reset();
    logged_edit_count_ = 0;
  }
  if (!checkpoint_->unsorted_operations.empty()) return sort_operations(should_yield);
  if (!checkpoint_->operations.empty()) return apply_operations(rows, should_yield);
  if (!checkpoint_->blocks->is_finished()) return checkpoint_->blocks->run_slice(rows, should_yield);
  trim_log(rows, should_yield);
}

void Checkpointer::merge_batches(const YieldCondition& should_yield) {
  for (; !unmerged_batches_.empty(); unmerged_batches_.pop_front(), next_operation_index_ = 0) {
    const RowBatch& batch = unmerged_batches_.front();
    while (next_operation_index_ < batch.size()) {
      const RowBatch::Operation operation = batch[next_operation_index_];
      if (operation.table->update == TableUpdate::at_checkpoint) merged_operations_.add_operation(operation);
      if (++next_operation_index_ % operations_per_merge_step == 0 && should_yield()) return;
    }
  }
}

void Checkpointer::sort_operations(const YieldCondition& should_yield) {
  std::deque<PendingRows::Operation>& unsorted = checkpoint_->unsorted_operations;
  do {
    checkpoint_->sorter.add_operation(
        {unsorted.front().table, unsorted.front().bytes, unsorted.front().is_erase});
    unsorted.pop_front();
  } while (!unsorted.empty() && (unsorted.size() % operations_per_merge_step != 0 || !should_yield()));
  if (unsorted.empty()) checkpoint_->operations = checkpoint_->sorter.take_operations();
}

void Checkpointer::apply_operations(SqlRows& rows, const YieldCondition& should_yield) {
  PendingRows::OperationMap& operations = checkpoint_->operations;
  const Table* const table = operations.begin()->second.table;
  auto next = operations.begin();
  rows.run_transaction(Durability::unsynced, [&] {
    do {
      if (next->second.is_erase) {
        rows.erase_packed_key(table->name, next->second.bytes);
      } else {
        rows.put_packed_row(table->name, next->second.bytes);
      }
    } while (++next != operations.end() && next->second.table == table && !should_yield());
    rows.put(checkpoint_progress_table,
             Row::from_values(table->name, checkpoint_->tick, format_key_as_json(std::prev(next)->second)));
  });
  operations.erase(operations.begin(), next);
}

void Checkpointer::trim_log(SqlRows& rows, const YieldCondition& should_yield) {
  bool is_finished = false;
  rows.run_transaction(Durability::unsynced, [&] {
    do {
      is_finished = !rows.erase_oldest_log_row(checkpoint_->commit_number);
    } while (!is_finished && !should_yield());
    if (is_finished) rows.erase(checkpoint_progress_table, {});
  });
  if (!is_finished) return;
  applied_number_ = checkpoint_->commit_number;
  checkpoint_.reset();
}

}  // namespace millwright
