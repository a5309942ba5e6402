#include "simulation/history/contents_undo.hpp"

#include "machine/job_rows.hpp"
#include "simulation/machine_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright::history {
namespace {

/// Reads the rows in the value of a RecordKind::job.
class JobValueReader final : public RowReader {
public:
  explicit JobValueReader(const RecordCells& value) : value_(value) {}

  void for_each_row(const Table& table, const std::function<void(RowCursor&)>& visit) override {
    constexpr size_t first_row_index = 3;
    const size_t column_count = table.key_cell_count + std::ranges::count(table.columns, ',') + 1;
    RowCursor cursor(table);
    for (size_t index = first_row_index; index < value_.size(); index += 2) {
      if (value_.get_text(index) != table.name) continue;
      const Cells cells = Row::unpack(value_.get_blob(index + 1));
      if (cells.size() != column_count) throw_corrupt_entry();
      visit(cursor.start_row({cells.data(), cells.size()}));
    }
  }

private:
  const RecordCells& value_;
};

bool has_common_resource(const Contents& left, const Contents& right) {
  return std::ranges::any_of(left, [&](const Stack& stack) { return right.get_amount(stack.resource) > 0; });
}

bool contains_all_resources(const Contents& whole, const Contents& part) {
  return std::ranges::all_of(
      part, [&](const Stack& stack) { return whole.get_amount(stack.resource) >= stack.amount; });
}

}  // namespace

ContentsUndo::ContentsUndo(UndoContext& context)
    : context_(context), machines_(context.simulation.get_system<MachineSystem>().machines) {
  for (const RecordChange& change : context.records) {
    if (change.kind == RecordKind::stack) add_stack_change(change);
    if (change.kind == RecordKind::job) add_job_change(change);
  }
  cancel_incomplete_exchange();
}

void ContentsUndo::add_stack_change(const RecordChange& change) {
  const int64_t increase = change.get_increase();
  Item item{.pos = change.pos, .store = change.key.get_text(0)};
  item.resources.add(change.key.get_id(1), std::abs(increase));
  const StoreBlock* block = machines_.stores.data.blocks.find_block(change.pos);
  const Store* store = block != nullptr ? block->find_store(item.store) : nullptr;
  // A store that a reload has removed from its block can only be emptied.
  const bool is_declared = store != nullptr && store->type != nullptr;
  const bool is_possible =
      increase > 0 ? store != nullptr && contains_all_resources(store->get_contents(), item.resources)
                   : is_declared || context_.replaced_blocks.contains(change.pos);
  add_item(std::move(item), increase > 0,
           !is_possible || context_.later_changes.conflicts_with_record(change));
}

// A later job of the same recipe, with the same inputs, is as good to take back as the one that the entry
// started.
void ContentsUndo::add_job_change(const RecordChange& change) {
  const bool is_conflict = context_.later_changes.conflicts_with_record(change);
  bool is_vacated = false;
  if (change.after) {
    Item gain = read_job(change.pos, *change.after);
    const Job* current = machines_.find_job(change.pos, gain.job->get_owner());
    is_vacated = !is_conflict && current != nullptr && current->recipe->id == gain.job->recipe->id &&
                 current->batch == gain.job->batch &&
                 contains_all_resources(
                     sum_stacks(current->get_refund(context_.simulation.get_current_tick())), gain.resources);
    add_item(std::move(gain), true, !is_vacated);
  }
  if (!change.before) return;
  Item loss = read_job(change.pos, *change.before);
  const bool is_free = is_vacated || machines_.find_job(change.pos, loss.job->get_owner()) == nullptr;
  add_item(std::move(loss), false, is_conflict || !is_free);
}

void ContentsUndo::add_item(Item item, bool is_gain, bool is_conflict) {
  const bool is_replaced = context_.replaced_blocks.contains(item.pos);
  item.is_drop = !is_gain && is_replaced;
  item.is_reversible = !is_conflict && (!item.is_drop || context_.options.restores_contents);
  // A job that a block edit started may simply have finished.
  const bool is_side_effect = item.job && is_gain && context_.entry.changed_block_count > 0;
  if (is_conflict && !is_replaced && !is_side_effect) context_.add_conflict(item.pos);
  (is_gain ? gains_ : losses_).push_back(std::move(item));
}

ContentsUndo::Item ContentsUndo::read_job(Pos core, const RecordCells& value) const {
  Item item{.pos = core};
  JobValueReader reader(value);
  read_job_rows(reader, context_.entry.tick, [&](Pos, Job job) { item.job = std::move(job); });
  if (!item.job) throw_corrupt_entry();
  item.resources = sum_stacks(item.job->get_refund(context_.entry.tick));
  return item;
}

/// An entry with both gains and losses, such as a move or the start of a job, is reversed whole or not at
/// all. Drops return with their blocks regardless, less any gain of the same resource that stays.
void ContentsUndo::cancel_incomplete_exchange() {
  Contents gained;
  for (const Item& gain : gains_) gained.add(gain.resources);
  const auto is_exchanged = [&](const Item& loss) {
    return !loss.is_drop || has_common_resource(loss.resources, gained);
  };
  const auto is_blocking = [&](const Item& loss) { return is_exchanged(loss) && !loss.is_reversible; };
  if (gains_.empty()) {
    for (Item& loss : losses_) loss.is_reversible = loss.is_reversible && context_.options.restores_contents;
    return;
  }
  if (std::ranges::none_of(losses_, is_exchanged)) return;
  if (std::ranges::all_of(gains_, &Item::is_reversible) && std::ranges::none_of(losses_, is_blocking)) return;
  for (Item& gain : gains_) gain.is_reversible = false;
  for (Item& loss : losses_) loss.is_reversible = loss.is_reversible && loss.is_drop;
}

void ContentsUndo::remove_gains() {
  StoreData& stores = machines_.stores.data;
  for (const Item& gain : gains_) {
    if (!gain.is_reversible) continue;
    context_.has_restored = true;
    if (gain.job) {
      machines_.erase_job(gain.pos, gain.job->get_owner());
      continue;
    }
    for (const Stack& stack : gain.resources)
      stores.contents.take_resource(stores.blocks.get_or_create_store(gain.pos, gain.store), stack.resource,
                                    stack.amount);
  }
}

void ContentsUndo::restore_losses() {
  Contents unrecovered;
  for (const Item& gain : gains_) {
    if (!gain.is_reversible) unrecovered.add(gain.resources);
  }
  for (Item& loss : losses_) {
    if (!loss.is_reversible) continue;
    context_.has_restored = true;
    if (loss.job) {
      restore_job(loss, unrecovered);
    } else {
      restore_stack(loss, unrecovered);
    }
  }
  restore_job_counters();
}

/// Generator remainders and the counts that decide chances change as jobs start and end, so each is restored
/// only together with those jobs.
void ContentsUndo::restore_job_counters() {
  HashSet<Pos> unrestored_cores;
  for (const std::vector<Item>* items : {&gains_, &losses_}) {
    for (const Item& item : *items) {
      if (item.job && !item.is_reversible) unrestored_cores.insert(item.pos);
    }
  }
  GeneratorRemainders& remainders = machines_.get_remainders();
  for (const RecordChange& change : context_.records) {
    if (change.kind != RecordKind::remainder && change.kind != RecordKind::roll_count) continue;
    const int64_t after = change.after ? change.after->get_integer(0) : 0;
    const int64_t before = change.before ? change.before->get_integer(0) : 0;
    if (change.kind == RecordKind::roll_count) {
      if (unrestored_cores.empty()) machines_.get_rolls().restore_count(change.key.get_id(0), after, before);
      continue;
    }
    const Energy* current = remainders.find(change.pos);
    if ((current != nullptr ? *current : 0) != after || unrestored_cores.contains(change.pos) ||
        context_.later_changes.conflicts_with_record(change) ||
        (context_.replaced_blocks.contains(change.pos) && !context_.options.restores_contents))
      continue;
    remainders.take_remainder(change.pos);
    remainders.add_remainder(change.pos, before);
  }
}

// A capacity may depend on a structure that has yet to form, so it is not applied.
void ContentsUndo::restore_stack(const Item& loss, Contents& unrecovered) {
  StoreData& stores = machines_.stores.data;
  for (const Stack& stack : loss.resources) {
    const int64_t withheld = std::min(stack.amount, unrecovered.get_amount(stack.resource));
    if (withheld > 0) unrecovered.add(stack.resource, -withheld);
    const int64_t amount = stores.contents.add_above_capacity(
        stores.blocks.get_or_create_store(loss.pos, loss.store), stack.resource, stack.amount - withheld);
    if (amount > 0) context_.result.contents.add(stack.resource, amount);
  }
}

void ContentsUndo::restore_job(Item& loss, const Contents& unrecovered) {
  Job& job = *loss.job;
  if (has_common_resource(loss.resources, unrecovered) ||
      has_common_resource(job.get_max_outputs(), unrecovered) ||
      machines_.find_job(loss.pos, job.get_owner()) != nullptr) {
    loss.is_reversible = false;
    return;
  }
  job.completed_work =
      static_cast<int64_t>(std::min<Int128>(job.get_completed_work(context_.entry.tick), job.total_work));
  job.base_tick = context_.simulation.get_current_tick();
  job.rate = job.supply = 0;
  job.is_flowing = false;
  machines_.insert_job(loss.pos, std::move(job));
}

}  // namespace millwright::history
