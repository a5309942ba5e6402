#include "machine/machine_feed.hpp"

#include "assembly/assemblies.hpp"
#include "multiblock/multiblocks.hpp"

namespace millwright {

void MachineFeed::invalidate_all() {
  ++generation_;
  other_inputs_.clear();
}

void MachineFeed::invalidate_structure(InstanceId id) {
  const bool is_repeated = !stale_structures_.empty() && stale_structures_.back() == id;
  if (!is_repeated && !data_.catalog->recipe_indexes.empty()) stale_structures_.push_back(id);
}

void MachineFeed::refresh_stale_structures() {
  for (const InstanceId id : stale_structures_) {
    const auto instance = data_.multiblocks.find(id);
    if (instance == nullptr || instance->state != InstanceState::formed) continue;
    StructureIo& structure_io = data_.io_cache.get_structure_io(*instance);
    structure_io.feed_generation = 0;
    data_.io_cache.wake_transfers(structure_io);
  }
  stale_structures_.clear();
}

/// `id` is that of the machine whose lock applies, or 0.
void MachineFeed::add_feed_source(StructureIo& structure_io, MachineScope scope, const Id& definition,
                                  int64_t id) const {
  const RecipeIndex* index = data_.catalog->find_recipe_index(scope, definition);
  if (index == nullptr || std::ranges::count(structure_io.feed_sources, index, &FeedSource::index) > 0)
    return;
  const Machine* machine = registry_.find_machine({scope, id});
  structure_io.feed_sources.push_back({index, machine != nullptr ? machine->setting.locked_recipe : Id()});
}

/// The stores of a member serve its own recipes, its assemblies', and those of the other members.
const StructureIo& MachineFeed::get_feed_io(InstanceId id) {
  StructureIo& structure_io = *data_.io_cache.find_structure_io(id);
  if (std::exchange(structure_io.feed_generation, generation_) == generation_) return structure_io;
  structure_io.feed_sources.clear();
  const auto instance = data_.multiblocks.find(id);
  if (instance == nullptr || instance->state != InstanceState::formed) return structure_io;
  add_feed_source(structure_io, MachineScope::multiblock, instance->definition, id);
  const Assembly* assembly = data_.assemblies.find_by_member(id);
  structure_io.is_in_assembly = assembly != nullptr && assembly->resolved_definition;
  if (!structure_io.is_in_assembly) return structure_io;
  for (const Assembly* level = assembly; level != nullptr; level = get_sharing_parent(*level))
    add_feed_source(structure_io, MachineScope::assembly, level->definition, level->id);
  const InnerDefinitions* inner =
      data_.assemblies.find_inner_definitions(get_sharing_root(*assembly).definition);
  if (inner == nullptr) return structure_io;
  for (const Id& definition : inner->multiblocks)
    add_feed_source(structure_io, MachineScope::multiblock, definition, 0);
  for (const Id& definition : inner->assemblies)
    add_feed_source(structure_io, MachineScope::assembly, definition, 0);
  return structure_io;
}

FeedCache& MachineFeed::get_feed_cache(StoreBlock& block) {
  if (block.feed_cache.generation == generation_) return block.feed_cache;
  const bool is_combined = std::ranges::any_of(block.owners, [&](InstanceId owner) {
    return std::ranges::any_of(get_feed_io(owner).feed_sources, &RecipeIndex::has_combined_inputs,
                               &FeedSource::index);
  });
  return block.feed_cache = {.generation = generation_, .has_combined_inputs = is_combined};
}

/// The space that a store of `type` needs for the recipes and inputs that `resource` cannot serve.
const OtherInputs& MachineFeed::get_other_inputs(const RecipeIndex& index, const StoreType& type,
                                                 const Id& resource) {
  constexpr size_t max_cached_results = 65'536;
  if (other_inputs_.size() == max_cached_results) other_inputs_.clear();
  const auto [entry, inserted] = other_inputs_.try_emplace({&index, &type, resource});
  OtherInputs& others = entry->second;
  if (!inserted) return others;
  for (const RecipeIndex::InputFilter& input : index.get_input_filters()) {
    if (!input.filter->contains(resource) && type.find_admitted_member(*input.filter) != nullptr)
      others.total_count = std::min(others.total_count + input.max_count, max_amount);
  }
  for (const RecipePtr& recipe : index.get_recipes()) {
    if (recipe->takes_resource(resource)) continue;
    int64_t count = 0;
    int64_t slots = 0;
    for (const RecipeEntry& input : recipe->inputs) {
      const bool is_bound_elsewhere = !input.store.name.empty() && input.store.name != type.name;
      if (is_bound_elsewhere || type.find_admitted_member(*input.filter) == nullptr) continue;
      count += input.count;
      ++slots;
    }
    others.max_count = std::max(others.max_count, count);
    others.max_slots = std::max(others.max_slots, slots);
  }
  return others;
}

void MachineFeed::add_consumers(InstanceId owner, const Request& request, FeedConsumers& consumers) {
  const StructureIo& structure_io = get_feed_io(owner);
  for (const auto& [index, locked_recipe] : structure_io.feed_sources) {
    const size_t previous_count = consumers.recipes.size();
    const auto add_recipe = [&, scope = index->get_scope()](const Recipe& recipe) {
      const FeedConsumer consumer{recipe, scope, structure_io, owner};
      if (consumer.takes_resource(request)) consumers.recipes.push_back(consumer);
    };
    consumers.is_machine_input = true;
    if (locked_recipe != Id()) {
      if (const RecipePtr* recipe = index->find_recipe(locked_recipe)) add_recipe(**recipe);
      continue;
    }
    for (const uint32_t number : index->find_consumers({&request.resource, 1}))
      add_recipe(*index->get_recipes()[number]);
    if (consumers.recipes.size() - previous_count < index->get_recipes().size())
      consumers.other_indexes.push_back(index);
  }
}

int64_t MachineFeed::limit_amount(const Request& request, BlockList& dependencies) {
  const int64_t unrestricted_amount = request.pass == Pass::fill ? request.amount : 0;
  if (!request.store.type->provides_inputs()) return unrestricted_amount;
  FeedCache& cache = get_feed_cache(request.store.block);
  if (request.pass == Pass::fill && cache.unlimited_store == &request.store &&
      cache.unlimited_resource == request.resource)
    return request.amount;
  FeedConsumers consumers;
  for (const InstanceId owner : request.store.block.owners) add_consumers(owner, request, consumers);
  if (request.pass == Pass::fill && consumers.is_unlimited(request)) {
    cache.unlimited_store = &request.store;
    cache.unlimited_resource = request.resource;
    return request.amount;
  }
  if (!consumers.is_machine_input) return 0;
  OtherInputs others;
  if (consumers.can_obstruct(request) ||
      (request.pass == Pass::fill && !consumers.has_single_input_recipe())) {
    for (const RecipeIndex* index : consumers.other_indexes) {
      const OtherInputs& inputs = get_other_inputs(*index, *request.store.type, request.resource);
      others = {others.total_count + inputs.total_count, std::max(others.max_count, inputs.max_count),
                std::max(others.max_slots, inputs.max_slots)};
    }
  }
  return compute_feed_limit(data_, request, consumers, others, dependencies);
}

}  // namespace millwright
