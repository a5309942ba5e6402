#include "assembly/member_search.hpp"

namespace millwright {
namespace {

/// Proximity is measured from the bounds of a child, which may be nearer than any of its multiblocks. This
/// limits how far the search is extended for each child of a connection.
constexpr int64_t max_child_side_length = 128;

}  // namespace

MemberSearch::MemberSearch(const World& world, Multiblocks& multiblocks, const Assemblies& assemblies,
                           const AssemblyDefinitions& definitions, const AssemblyDefinition& definition,
                           std::string_view actor)
    : world_(world),
      multiblocks_(multiblocks),
      assemblies_(assemblies),
      definitions_(definitions),
      actor_(actor),
      inner_definitions_(assemblies.find_inner_definitions(definition.id)->assemblies) {
  summary_ = &summarize_definition(definition);
}

MemberSearch::Summary MemberSearch::summarize_role(const Role& role) {
  if (role.is_assembly) return summarize_definition(*definitions_.by_id.at(role.definition));
  return {{role.definition}, 1, multiblocks_.get_catalog().find(role.definition)->max_side_length};
}

/// Also adds the search radii of its connections.
const MemberSearch::Summary& MemberSearch::summarize_definition(const AssemblyDefinition& definition) {
  if (const Summary* summary = find_or_null(summaries_, definition.id)) return *summary;
  int64_t max_radius = 1;
  for (const RoleConnection& connection : definition.connections)
    max_radius = std::max<int64_t>(max_radius, connection.radius);
  Summary summary;
  std::vector<Summary> roles;
  roles.reserve(definition.roles.size());
  for (const Role& role : definition.roles) {
    const Summary& member = roles.emplace_back(summarize_role(role));
    const auto member_count = static_cast<int64_t>(role.max);
    summary.multiblocks.insert(member.multiblocks.begin(), member.multiblocks.end());
    summary.max_multiblock_count = std::min<int64_t>(
        INT32_MAX, summary.max_multiblock_count + member_count * member.max_multiblock_count);
    summary.max_side_length =
        std::min(max_child_side_length,
                 summary.max_side_length + member_count * (member.max_side_length + max_radius));
  }
  if (definition.connections.empty()) add_search_radii(summary, summary, 1);
  for (const RoleConnection& connection : definition.connections) {
    int64_t radius = connection.radius;
    for (const size_t role : {connection.from, connection.to}) {
      if (connection.type == ConnectionType::proximity && definition.roles[role].is_assembly)
        radius += roles[role].max_side_length;
    }
    add_search_radii(roles[connection.from], roles[connection.to], radius);
    add_search_radii(roles[connection.to], roles[connection.from], radius);
  }
  return summaries_.emplace(definition.id, std::move(summary)).first->second;
}

void MemberSearch::add_search_radii(const Summary& from, const Summary& to, int64_t radius) {
  for (const Id& from_definition : from.multiblocks) {
    for (const Id& to_definition : to.multiblocks) {
      int32_t& search_radius = search_radii_[from_definition][to_definition];
      search_radius = std::max(search_radius, static_cast<int32_t>(radius));
    }
  }
}

const Assembly* MemberSearch::find_claiming_assembly(InstanceId id) const {
  const Assembly* assembly = assemblies_.find_by_member(id);
  while (assembly != nullptr && inner_definitions_.contains(assembly->definition))
    assembly = assembly->get_parent();
  return assembly;
}

std::shared_ptr<const Instance> MemberSearch::find_or_form_multiblock(const MemberLocation& location) {
  const MultiblockDefinition& definition = *location.definition;
  for (const auto& instance : multiblocks_.find_instances_at(location.pos)) {
    if (instance->state != InstanceState::formed) continue;
    if (instance->definition == definition.id) return instance;
    // The wrench could replace it with a match of higher priority.
    if (definition.has_core && instance->core == location.pos) return nullptr;
  }
  const Multiblocks::Instances formed = multiblocks_.form_instances(location.pos, &definition, actor_);
  for (const auto& instance : formed) formation_positions_.emplace(instance->id, location.pos);
  return formed.empty() ? nullptr : formed.front();
}

/// Forms every match of `definition` within `radius` of `bounds`, nearest first.
void MemberSearch::form_multiblocks_near(const Box& bounds, const MultiblockDefinition& definition,
                                         int32_t radius) {
  const auto can_identify_match = [&](StateId state) {
    const BlockState& block = world_.get_states()[state];
    return definition.has_core
               ? is_core_block(definition, block)
               : contains(multiblocks_.get_catalog().find_definitions_using(block.block.id), &definition);
  };
  const int32_t margin = definition.has_core || radius > 1 ? definition.max_side_length - 1 : 0;
  std::vector<std::pair<int32_t, Pos>> positions;
  world_.for_each_matching_block(
      bounds.expand(radius + margin).intersect(world_bounds), can_identify_match, [&](Pos pos, StateId) {
        if (tried_locations_.emplace(&definition, pos).second)
          positions.emplace_back(linking::compute_box_distance(bounds, Box::from_pos(pos)), pos);
      });
  std::ranges::sort(positions);
  for (const auto& [distance, pos] : positions) find_or_form_multiblock({&definition, pos});
}

/// Sorted from the oldest.
std::vector<const Instance*> MemberSearch::find_neighbours(const Instance& instance) {
  const Box bounds = instance.bounds;
  const std::map<Id, int32_t>& radii = search_radii_[instance.definition];
  for (const auto& [definition, radius] : radii)
    form_multiblocks_near(bounds, *multiblocks_.get_catalog().find(definition), radius);
  std::vector<const Instance*> neighbours;
  for (const auto& entry : radii) {
    multiblocks_.for_each_overlapping(bounds.expand(entry.second), [&](const auto& other) {
      if (other->state == InstanceState::formed && other->definition == entry.first)
        neighbours.push_back(other.get());
    });
  }
  std::ranges::sort(neighbours, {}, &Instance::id);
  return neighbours;
}

std::vector<MemberCandidate> MemberSearch::collect_candidates(const MemberCandidate& start) {
  tried_locations_.clear();
  const Assembly* start_assembly = find_claiming_assembly(start.id);
  std::vector<MemberCandidate> candidates{start};
  HashSet<InstanceId> visited{start.id};
  // No path of links within an assembly is longer than its number of multiblocks.
  size_t next = 0;
  for (int64_t depth = 1; depth < summary_->max_multiblock_count && next < candidates.size(); ++depth) {
    for (const size_t depth_end = candidates.size(); next < depth_end; ++next) {
      const auto instance = multiblocks_.find(candidates[next].id);
      if (instance == nullptr) continue;
      for (const Instance* neighbour : find_neighbours(*instance)) {
        if (!visited.insert(neighbour->id).second) continue;
        const Assembly* assembly = find_claiming_assembly(neighbour->id);
        if (assembly != nullptr && assembly != start_assembly) continue;
        const MultiblockDefinition* definition = multiblocks_.get_catalog().find(neighbour->definition);
        const Pos* pos = definition->has_core ? nullptr : find_or_null(formation_positions_, neighbour->id);
        candidates.push_back({neighbour->id, {definition, pos != nullptr ? *pos : neighbour->core}});
      }
    }
  }
  formation_positions_.clear();
  return candidates;
}

}  // namespace millwright
