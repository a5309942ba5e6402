#include "simulation/atomic_formation.hpp"

#include "assembly/member_search.hpp"
#include "simulation/assembly_system.hpp"
#include "simulation/definitions.hpp"
#include "simulation/multiblock_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

/// Forms one assembly of one definition in trials, each a nested transaction. The first forms every
/// multiblock that might be a member. While a trial forms more than the assembly takes, it is rolled back and
/// repeated with only the members.
class AtomicFormation {
public:
  AtomicFormation(Simulation& simulation, const AssemblyDefinition& definition, std::string_view actor)
      : simulation_(simulation),
        multiblocks_(simulation.get_system<MultiblockSystem>().multiblocks),
        assemblies_(simulation.get_system<AssemblySystem>().assemblies),
        definition_(definition),
        actor_(actor),
        search_(simulation.get_world(), multiblocks_, assemblies_, *simulation.get_definitions()->assemblies,
                definition, actor) {}

  std::vector<FormationError> errors;

  /// Returns whether the block at `pos` is in an assembly of the definition.
  bool form_assembly(Pos pos) {
    for (const MultiblockDefinition* multiblock : list_start_definitions(pos)) {
      std::vector<MemberLocation> locations{{multiblock, pos}};
      TrialResult result = run_trial(locations, true);
      while (result == TrialResult::needs_repeat) result = run_trial(locations, false);
      if (result == TrialResult::formed) return true;
    }
    return false;
  }

private:
  enum class TrialResult : uint8_t { formed, needs_repeat, failed };

  /// Returns the definitions of the formed multiblocks at `pos`, or if there are none, those that use its
  /// block.
  std::vector<const MultiblockDefinition*> list_start_definitions(Pos pos) const {
    std::vector<const MultiblockDefinition*> definitions;
    bool has_formed_instance = false;
    for (const auto& instance : multiblocks_.find_instances_at(pos)) {
      if (instance->state != InstanceState::formed) continue;
      has_formed_instance = true;
      const Assembly* assembly = search_.find_claiming_assembly(instance->id);
      if (assembly == nullptr || assembly->definition == definition_.id)
        definitions.push_back(multiblocks_.get_catalog().find(instance->definition));
    }
    if (!has_formed_instance && simulation_.get_world().get(pos) != air)
      definitions = multiblocks_.get_catalog().find_definitions_using(
          simulation_.get_world().get_block_state(pos).block.id);
    std::erase_if(definitions,
                  [&](const auto* multiblock) { return !search_.accepts_multiblock(multiblock->id); });
    return definitions;
  }

  /// Commits only if the result is `formed`. Replaces `locations` with those of the members.
  TrialResult run_trial(std::vector<MemberLocation>& locations, bool searches_neighbours) {
    TrialResult result = TrialResult::failed;
    const Result<> status = simulation_.apply_change([&]() -> Result<> {
      simulation_.set_actor(actor_);
      result = form_and_link(locations, searches_neighbours);
      if (result == TrialResult::formed) return {};
      return fail<"rolled_back", "A trial formation was rolled back">();
    });
    if (!status && status.error().code() != "rolled_back") errors.push_back({definition_.id, status.error()});
    return result;
  }

  TrialResult form_and_link(std::vector<MemberLocation>& locations, bool searches_neighbours) {
    const MemberLocation start = locations.front();
    std::vector<MemberCandidate> candidates;
    for (const MemberLocation& location : locations) {
      if (const auto instance = search_.find_or_form_multiblock(location))
        candidates.push_back({instance->id, location});
    }
    if (searches_neighbours && !candidates.empty())
      candidates = search_.collect_candidates(candidates.front());
    // A later match may have absorbed an earlier one.
    std::erase_if(candidates,
                  [&](const MemberCandidate& candidate) { return !multiblocks_.find(candidate.id); });
    if (candidates.empty() || candidates.front().location.pos != start.pos) {
      errors.push_back(
          {definition_.id,
           fail<"member_incomplete", "No complete {0} has a block at {1}; see 'multiblock explain {1}'">(
               start.definition->id, start.pos)
               .value()});
      return TrialResult::failed;
    }

    std::vector<InstanceId> ids(candidates.size());
    std::ranges::transform(candidates, ids.begin(), &MemberCandidate::id);
    const Assembly* assembly =
        assemblies_.link_candidates(definition_.id, ids, multiblocks_.get_pending_changes(), actor_);
    if (assembly == nullptr) {
      add_errors(ids.front());
      return TrialResult::failed;
    }
    locations.clear();
    for (const MemberCandidate& candidate : candidates) {
      if (search_.find_claiming_assembly(candidate.id) == assembly) locations.push_back(candidate.location);
    }
    // The search may also form multiblocks that are too far away to be candidates.
    return searches_neighbours || locations.size() < candidates.size() ? TrialResult::needs_repeat
                                                                       : TrialResult::formed;
  }

  void add_errors(InstanceId start) {
    for (FormationError& error : assemblies_.explain_structure(start)) {
      const bool is_relevant =
          error.definition &&
          (error.definition == definition_.id || search_.get_inner_definitions().contains(*error.definition));
      if (is_relevant && error.reason.code() != "atomic") errors.push_back(std::move(error));
    }
  }

  Simulation& simulation_;
  Multiblocks& multiblocks_;
  Assemblies& assemblies_;
  const AssemblyDefinition& definition_;
  std::string_view actor_;
  MemberSearch search_;
};

/// Sorted by descending priority, then with each definition before those that it contains, and then by id.
std::vector<const AssemblyDefinition*> list_atomic_definitions(const AssemblyDefinitions& definitions,
                                                               const Assemblies& assemblies) {
  std::vector<const AssemblyDefinition*> atomic_definitions;
  for (const auto& [id, definition] : definitions.by_id) {
    if (definition->formation_policy == FormationPolicy::atomic)
      atomic_definitions.push_back(definition.get());
  }
  std::ranges::stable_sort(atomic_definitions, std::greater(), [&](const AssemblyDefinition* definition) {
    return std::pair(definition->priority, assemblies.get_level(definition->id));
  });
  return atomic_definitions;
}

}  // namespace

std::vector<FormationError> form_atomic_assemblies(Simulation& simulation, Pos pos, std::string_view actor) {
  const std::shared_ptr<const Definitions> definitions = simulation.get_definitions();
  std::vector<FormationError> errors;
  bool has_succeeded = false;
  for (const AssemblyDefinition* definition : list_atomic_definitions(
           *definitions->assemblies, simulation.get_system<AssemblySystem>().assemblies)) {
    // A hook of the previous definition may have reloaded.
    if (simulation.get_definitions() != definitions) break;
    AtomicFormation formation(simulation, *definition, actor);
    has_succeeded |= formation.form_assembly(pos);
    for (FormationError& error : formation.errors) {
      const auto is_duplicate = [&](const FormationError& other) {
        return other.definition == error.definition && other.reason.message() == error.reason.message();
      };
      if (std::ranges::none_of(errors, is_duplicate)) errors.push_back(std::move(error));
    }
  }
  if (has_succeeded) errors.clear();
  return errors;
}

}  // namespace millwright
