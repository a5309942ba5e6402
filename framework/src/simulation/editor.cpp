#include "simulation/editor.hpp"

#include "simulation/simulation.hpp"

namespace millwright {

namespace {

/// From this many consecutive blocks in one section, place_blocks rewrites that section at once.
constexpr size_t min_bulk_block_count = 512;

/// Caches the result of an ingredient for each state. A null ingredient accepts every state.
class StateFilter {
public:
  StateFilter(const BlockStates& states, const Ingredient* ingredient)
      : states_(states), ingredient_(ingredient) {}

  bool accepts(StateId state) {
    if (ingredient_ == nullptr) return true;
    const auto [entry, inserted] = results_.try_emplace(state);
    if (inserted) entry->second = ingredient_->accepts(states_[state]);
    return entry->second;
  }

private:
  const BlockStates& states_;
  const Ingredient* ingredient_;
  HashMap<StateId, bool> results_;
};

}  // namespace

/// Writes blocks to the world, and accumulates them in an Edit.
class Editor::EditBuilder {
public:
  /// `frame` contains every block that will be written.
  EditBuilder(const Editor& editor, const Box& frame)
      : simulation_(editor.simulation_),
        world_(simulation_.get_mutable_world()),
        edit_{
            .cells = CellSet(frame), .actor = editor.actor_, .may_replace_records = frame.min != frame.max} {
    simulation_.get_chain_budget().charge_work(frame.get_volume());
  }

  void set_block(Pos pos, StateId state) {
    world_.set(pos, state, [this](const ChangedRun& run) { return add_run(run); });
  }
  /// See World::transform_blocks.
  template <class Transform>
  void transform_blocks(const Box& box, Transform&& transform) {
    world_.transform_blocks(box, transform, [this](const ChangedRun& run) { return add_run(run); });
  }

  Result<EditResult> commit_edit() {
    Result<EditResult> result;
    result->changed_count = changed_count_;
    if (changed_count_ == 0) return result;
    simulation_.get_chain_budget().charge_work(edit_.defined_changes.size() *
                                               ChainBudget::work_per_defined_block);
    if (edit_.placed_states.size() > 1) sort_unique(edit_.placed_states);
    if (edit_.actor.empty()) edit_.actor = simulation_.get_default_actor();
    if (edit_.actor != simulation_.get_actor()) simulation_.set_actor(edit_.actor);
    simulation_.raise_block_changed(bounds_, changed_count_, edit_.actor);
    for (System* system : simulation_.get_active_systems()) system->apply_edit(edit_, result->dropped);
    return result;
  }

private:
  /// Returns false if the two states are equivalent, so that the old one stays.
  bool add_run(const ChangedRun& run) {
    const BlockStates& states = world_.get_states();
    if (states.is_same_block(run.before, run.after)) return false;
    bounds_ = changed_count_ == 0 ? run.get_bounds() : bounds_.unite(run.get_bounds());
    changed_count_ += run.length;
    edit_.add_run(run, states);
    // For a larger edit, this lookup for each run would cost more than the systems' own search.
    edit_.may_replace_records = edit_.may_replace_records || world_.may_hold_records(run.before);
    return true;
  }

  Simulation& simulation_;
  World& world_;
  Edit edit_;
  Box bounds_;
  uint64_t changed_count_ = 0;
};

Result<> check_in_world(const Box& box) {
  if (world_bounds.contains(box)) return {};
  return fail<"out_of_bounds",
              "{0} is outside the world: x and z run from {1} to {2}, and y from {3} to {4}">(
      world_bounds.contains(box.min) ? box.max : box.min, world_bounds.min.x, world_bounds.max.x,
      world_bounds.min.y, world_bounds.max.y);
}

Result<> check_long_name(std::string_view parameter, std::string_view name) {
  // A character has at most 4 bytes; the second term also bounds invalid UTF-8 from a host program.
  const size_t length = std::max(count_characters(name), (name.size() + 3) / 4);
  if (length <= max_name_characters) return {};
  return fail<"too_large.name", "The value of '{0}' has {1} characters; the limit is {2}">(
      parameter, length, max_name_characters);
}

Result<> Editor::check_box(const Box& box) {
  if (auto validation = check_in_world(box); !validation) return validation;
  if (box.get_volume() <= max_volume) return {};
  return fail<"too_large.box", "That box holds {0} blocks; the limit is {1} (2^24)">(box.get_volume(),
                                                                                     max_volume);
}

uint64_t Editor::get_block_bytes(StateId state) const {
  MemoryBudget& budget = simulation_.get_memory_budget();
  return budget.is_enabled()
             ? budget.get_block_bytes(*simulation_.get_definitions(), simulation_.get_block_states(), state)
             : 0;
}

/// Reserves `max_bytes`, or if that fails, the memory for the blocks of `box` that `transform` would change.
template <class Transform>
Result<> Editor::reserve_memory(const Box& box, uint64_t max_bytes, Transform&& transform) const {
  MemoryBudget& budget = simulation_.get_memory_budget();
  if (budget.reserve_bytes(max_bytes)) return {};
  uint64_t byte_count = 0;
  Pos pos = box.min;
  StateId last_state = air;
  uint64_t last_bytes = 0;
  simulation_.get_world().any_of_runs(box, [&](StateId before, uint32_t length) {
    for (; length > 0; --length) {
      if (const StateId after = transform(pos, before); after != before) {
        if (std::exchange(last_state, after) != after) last_bytes = get_block_bytes(after);
        byte_count += last_bytes;
      }
      if (++pos.x <= box.max.x) continue;
      pos = pos.z < box.max.z ? Pos{box.min.x, pos.y, pos.z + 1} : Pos{box.min.x, pos.y + 1, box.min.z};
    }
    return false;
  });
  return budget.reserve_bytes(byte_count);
}

uint64_t Editor::sum_block_bytes(std::span<const StateId> states) const {
  uint64_t total = 0;
  for (auto run = states.begin(); run != states.end();) {
    const auto end = std::find_if(run, states.end(), [&](StateId state) { return state != *run; });
    total += get_block_bytes(*run) * (end - run);
    run = end;
  }
  return total;
}

Result<EditResult> Editor::set_block(Pos pos, StateId state) {
  if (const auto status = check_name_length("by", actor_); !status) return fail(status);
  if (!world_bounds.contains(pos)) return fail(check_in_world(Box::from_pos(pos)));
  if (const auto status = simulation_.get_memory_budget().reserve_bytes(get_block_bytes(state));
      !status && simulation_.get_world().get(pos) != state)
    return fail(status);
  return write_block(pos, state);
}

// Inlining lets the compiler reduce the loops over the frame and the run to one block.
[[gnu::flatten]] Result<EditResult> Editor::write_block(Pos pos, StateId state) {
  EditBuilder builder(*this, Box::from_pos(pos));
  builder.set_block(pos, state);
  return builder.commit_edit();
}

Result<EditResult> Editor::fill_box(const Box& box, StateId state, FillMode mode, const Ingredient* filter) {
  const bool is_uniform = mode == FillMode::replace && filter == nullptr;
  if (is_uniform && box.min == box.max) return set_block(box.min, state);
  if (const auto status = check_name_length("by", actor_); !status) return fail(status);
  if (const auto validation = check_box(box); !validation) return fail(validation);
  StateFilter state_filter(simulation_.get_block_states(), filter);
  const Box interior = box.expand(-1);
  const auto select_state = [&](Pos pos, StateId before) {
    if (is_uniform) return state;
    const bool is_skipped = (mode == FillMode::keep && before != air) ||
                            (mode == FillMode::outline && interior.contains(pos)) ||
                            !state_filter.accepts(before);
    if (is_skipped) return before;
    return mode == FillMode::hollow && interior.contains(pos) ? air : state;
  };
  if (const auto status = reserve_memory(box, box.get_volume() * get_block_bytes(state), select_state);
      !status)
    return fail(status);
  EditBuilder builder(*this, box);
  builder.transform_blocks(box, select_state);
  return builder.commit_edit();
}

Result<EditResult> Editor::clone_box(const Box& from, Pos to, const CloneOptions& options) {
  if (const auto status = check_name_length("by", actor_); !status) return fail(status);
  const auto validation =
      check_box(from).and_then([&] { return check_box(Box::from_pos(to)); }).and_then([&] {
        return check_box(from.translate(to - from.min));
      });
  if (!validation) return fail(validation);
  const World& world = simulation_.get_world();
  MemoryBudget& memory_budget = simulation_.get_memory_budget();
  if (const auto status = memory_budget.reserve_bytes(from.get_volume() * sizeof(StateId)); !status)
    return fail(status);
  std::vector<StateId> copied_states(from.get_volume(), air);
  world.for_each_matching_block(
      from, [](StateId) { return true; },
      [&](Pos pos, StateId state) { copied_states[from.get_index(pos)] = state; });
  std::vector<bool> is_selected(copied_states.size(), true);
  StateFilter state_filter(world.get_states(), options.filter);
  for (size_t index = 0; (options.is_masked || options.filter != nullptr) && index < copied_states.size();
       ++index) {
    const StateId state = copied_states[index];
    is_selected[index] =
        !(options.is_masked && world.get_states()[state].is_air) && state_filter.accepts(state);
  }
  for (const auto& system : simulation_.get_systems()) system->sanitize_copied_blocks(from, copied_states);
  const Box target = from.translate(to - from.min);
  const auto is_written = [&](Pos pos) { return target.contains(pos) && is_selected[target.get_index(pos)]; };

  const auto select_state = [&](Pos pos, StateId before) {
    const size_t index = target.get_index(pos);
    return is_selected[index] ? copied_states[index] : before;
  };
  if (const auto status = reserve_memory(target, sum_block_bytes(copied_states), select_state); !status)
    return fail(status);
  EditResult removal;
  if (options.is_move) {
    EditBuilder builder(*this, from);
    builder.transform_blocks(from, [&](Pos pos, StateId before) {
      return is_selected[from.get_index(pos)] && !is_written(pos) ? air : before;
    });
    removal = *builder.commit_edit();
  }
  EditBuilder builder(*this, target);
  builder.transform_blocks(target, select_state);
  Result<EditResult> result = builder.commit_edit();
  result->changed_count += removal.changed_count;
  result->dropped.add(removal.dropped);
  return result;
}

Result<EditResult> Editor::write_box(const Box& box, std::span<const StateId> states) {
  if (const auto status = check_name_length("by", actor_); !status) return fail(status);
  if (const auto validation = check_box(box); !validation) return fail(validation);
  const auto select_state = [&](Pos pos, StateId /*before*/) { return states[box.get_index(pos)]; };
  if (const auto status = reserve_memory(box, sum_block_bytes(states), select_state); !status)
    return fail(status);
  EditBuilder builder(*this, box);
  builder.transform_blocks(box, select_state);
  return builder.commit_edit();
}

Result<EditResult> Editor::place_blocks(std::span<const PlacedBlock> blocks) {
  if (const auto status = check_name_length("by", actor_); !status) return fail(status);
  if (blocks.empty()) return EditResult{};
  Box frame = Box::from_pos(blocks.front().pos);
  for (const PlacedBlock& block : blocks) frame = frame.unite(Box::from_pos(block.pos));
  if (const auto validation = check_box(frame); !validation) return fail(validation);
  uint64_t byte_count = 0;
  for (const PlacedBlock& block : blocks) byte_count += get_block_bytes(block.state);
  if (const auto status = simulation_.get_memory_budget().reserve_bytes(byte_count); !status)
    return fail(status);
  EditBuilder builder(*this, frame);
  while (!blocks.empty()) {
    const Pos key = Section::get_key(blocks.front().pos);
    const std::span<const PlacedBlock> group(blocks.begin(),
                                             std::ranges::find_if(blocks, [&](const PlacedBlock& block) {
                                               return Section::get_key(block.pos) != key;
                                             }));
    blocks = blocks.subspan(group.size());
    if (group.size() < min_bulk_block_count) {
      for (const auto& [pos, state] : group) builder.set_block(pos, state);
      continue;
    }
    std::array<const PlacedBlock*, Section::volume> by_cell{};
    for (const PlacedBlock& block : group) by_cell[to_cell_index(block.pos)] = &block;
    builder.transform_blocks(Section::get_bounds(key), [&](Pos pos, StateId before) {
      const PlacedBlock* block = by_cell[to_cell_index(pos)];
      return block != nullptr ? block->state : before;
    });
  }
  return builder.commit_edit();
}

}  // namespace millwright
