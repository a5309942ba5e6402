#include "store/store_contents.hpp"

#include <cassert>

namespace millwright {
namespace {

constexpr Table stores_table{"stores", "x, y, z, store, resource", "amount, rate, since",
                             TableUpdate::at_checkpoint};

}  // namespace

StoreContents::StoreContents(StoreBlocks& blocks, StoreNotifier& notifier, ChangeSet& changes,
                             const int64_t& current_tick)
    : blocks_(blocks),
      notifier_(notifier),
      changes_(changes),
      current_tick_(current_tick),
      records_(
          changes,
          [this](const StackKey& key) {
            const auto& [pos, name, resource] = key;
            const StoreBlock* block = blocks_.find_existing_block(pos);
            return find_saved_stack(block != nullptr ? block->find_store(name) : nullptr, resource);
          },
          write_stack,
          [this](const StackKey& key, const Store& store) {
            return find_saved_stack(&store, std::get<Id>(key));
          }) {
  records_.enable_snapshots();
}

void StoreContents::write_stack(RowWriter& writer, const StackKey& key, const SavedStack& stack) {
  const auto& [pos, name, resource] = key;
  writer.put(stores_table,
             Row::from_values(pos, name, resource, stack.base_amount, stack.rate, stack.base_tick));
}

std::optional<StoreContents::SavedStack> StoreContents::find_saved_stack(const Store* store,
                                                                         const Id& resource) const {
  if (store == nullptr) return std::nullopt;
  const int64_t amount = store->get_contents().get_amount(resource);
  const StoreFlows::Rate* rate = store->flows ? store->flows->find_rate(resource) : nullptr;
  if (rate == nullptr) return amount != 0 ? std::optional(SavedStack{amount}) : std::nullopt;
  return SavedStack{amount - rate->amount_per_tick * (current_tick_ - rate->base_tick), rate->amount_per_tick,
                    rate->base_tick};
}

/// Most stores change one resource at a time, so the first that changes uses the inline stamp. Any others
/// cost a hash lookup.
void StoreContents::record_stack(Store& store, const Id& resource) {
  if (!changes_.begin_modification()) return;
  const auto get_old_stack = [&] { return find_saved_stack(&store, resource); };
  const bool is_stamped_resource = resource == store.stamped_resource;
  if (changes_.begin_modification(store.stamp)) {
    if (!is_stamped_resource) store.stamped_resource = resource;
    records_.record({store.block.pos, store.name, resource}, store.stamp, get_old_stack, &store);
  } else if (!is_stamped_resource) {
    records_.record({store.block.pos, store.name, resource}, get_old_stack, &store);
  }
}

void StoreContents::adjust_amount(Store& store, const Id& resource, int64_t delta) {
  if (delta == 0) return;
  const size_t stack_count = store.get_contents().size();
  record_stack(store, resource);
  store.contents.add(resource, delta);
  assert(store.contents.get_amount(resource) >= 0);
  if (auto* rate = store.flows ? store.flows->find_rate(resource) : nullptr) rate->base_tick = current_tick_;
  const bool has_toggled = store.contents.size() != stack_count;
  if (has_toggled && !store.block.owners.empty()) notifier_.pending.stacks.emplace_back(&store, resource);
  store.block.has_new_contents = true;
  using enum StoreChange::Kind;
  notifier_.report_change(store.block, {delta < 0     ? decreased
                                        : has_toggled ? appeared
                                                      : increased,
                                        &resource});
}

int64_t StoreContents::add_resource(Store& store, const Id& resource, int64_t amount) {
  assert(amount >= 0);
  const int64_t moved = std::min(amount, store.get_free_space(resource));
  adjust_amount(store, resource, moved);
  return moved;
}

int64_t StoreContents::add_above_capacity(Store& store, const Id& resource, int64_t amount) {
  assert(amount >= 0);
  const int64_t moved = std::min(amount, max_amount - store.get_contents().get_amount(resource));
  adjust_amount(store, resource, moved);
  return moved;
}

int64_t StoreContents::take_resource(Store& store, const Id& resource, int64_t amount) {
  assert(amount >= 0);
  const int64_t moved = std::min(amount, store.get_contents().get_amount(resource));
  adjust_amount(store, resource, -moved);
  return moved;
}

Contents StoreContents::take_all(StoreBlock& block) {
  Contents total = block.sum_contents();
  for (const auto& store : block.stores) {
    // From the back, so that no stack has to move.
    while (!store->contents.empty()) {
      const Stack stack = *std::prev(store->contents.end());
      adjust_amount(*store, stack.resource, -stack.amount);
    }
  }
  return total;
}

void StoreContents::erase_block(const StoreBlock& block) {
  records_.invalidate_holders();
  blocks_.erase_block(block);
}

void StoreContents::adjust_flow(Pos core, const StoreFlow& flow, bool is_active, int sign) {
  Store& store = blocks_.get_or_create_store(flow.pos, flow.store);
  if (!store.flows) store.flows = std::make_unique<StoreFlows>(StoreFlows{current_tick_});
  StoreFlows& flows = *store.flows;
  (flow.amount < 0 ? flows.outgoing : flows.incoming).add(flow.resource, std::abs(flow.amount) * sign);
  if (is_active) adjust_rate(store, flow.resource, flow.amount * sign);
  flows.flow_counts[core] += sign;
  if (flows.flow_counts[core] == 0) flows.flow_counts.erase(core);
  if (flows.flow_counts.empty()) store.flows.reset();
  notifier_.report_change(store.block);
}

void StoreContents::adjust_rate(Store& store, const Id& resource, int64_t delta) {
  // The previous rates apply up to the current tick.
  store.get_contents();
  record_stack(store, resource);
  auto& rates = store.flows->rates;
  StoreFlows::Rate* rate = store.flows->find_rate(resource);
  if (rate == nullptr) rate = &rates.emplace_back(StoreFlows::Rate{resource, 0, 0});
  rate->amount_per_tick += delta;
  rate->base_tick = current_tick_;
  if (rate->amount_per_tick == 0) rates.erase(rates.begin() + (rate - rates.data()));
  if (!store.block.owners.empty()) notifier_.pending.stacks.emplace_back(&store, resource);
  store.block.has_new_contents = true;
}

void StoreContents::restore_stack(Store& store, const Id& resource, const SavedStack& stack) {
  assert(store.get_rate(resource) == stack.rate);
  const int64_t amount = stack.base_amount + stack.rate * (current_tick_ - stack.base_tick);
  adjust_amount(store, resource, amount - store.get_contents().get_amount(resource));
  if (stack.rate != 0) store.flows->find_rate(resource)->base_tick = stack.base_tick;
}

void StoreContents::roll_back() {
  for (const auto& [key, old_stack] : records_.get_old_values()) {
    const auto& [pos, name, resource] = key;
    if (old_stack || blocks_.find_existing_block(pos) != nullptr)
      restore_stack(blocks_.get_or_create_store(pos, name), resource, old_stack.value_or(SavedStack()));
  }
}

void StoreContents::write_all(RowWriter& writer) const {
  blocks_.for_each_block([&](const StoreBlock& block) {
    for (const auto& store : block.stores) {
      const auto write_resource = [&](const Id& resource) {
        write_stack(writer, {block.pos, store->name, resource}, *find_saved_stack(store.get(), resource));
      };
      for (const Stack& stack : store->get_contents()) {
        if (store->get_rate(stack.resource) == 0) write_resource(stack.resource);
      }
      if (!store->flows) continue;
      for (const StoreFlows::Rate& rate : store->flows->rates) write_resource(rate.resource);
    }
  });
}

void StoreContents::read(RowReader& reader) {
  reader.for_each_row(stores_table, [&](RowCursor& row) {
    const Pos pos = row.read_pos();
    Store& store = blocks_.get_or_create_store(pos, row.read_text());
    const Id resource = row.read_id();
    const int64_t rate = store.get_rate(resource);
    const SavedStack stack{row.read_integer(rate == 0 ? 1 : 0, max_amount), row.read_integer(rate, rate),
                           row.read_integer(0, rate == 0 ? 0 : current_tick_)};
    const Int128 amount = stack.base_amount + Int128{rate} * (current_tick_ - stack.base_tick);
    if (amount < 0 || amount > max_amount) row.throw_corrupt_save();
    restore_stack(store, resource, stack);
    store.block.has_new_contents = false;
  });
}

}  // namespace millwright
