#pragma once

#include "assembly/definition.hpp"
#include "assembly/structure_id.hpp"
#include "core/containers.hpp"
#include "multiblock/instance.hpp"

namespace millwright {

/// A brute-force reference model of the assembly rules, with no indexes, counters or caches.
class AssemblyModel {
public:
  struct Structure {
    Id definition;
    std::set<Pos> cells;
    std::set<Pos> ports;
    bool dormant = false;
    std::string owner;
    /// For an assembly, the cells of each multiblock in it.
    std::map<StructureId, std::set<Pos>> parts;
  };
  /// The role of each member.
  using Members = std::map<StructureId, std::string>;
  struct Group {
    Id definition;
    Members members;
    std::string formed_by;
  };
  using Definition = AssemblyDefinition;

  std::map<StructureId, Structure> structures;
  std::map<AssemblyId, Group> groups;

  /// Applies one command or reload. `batch` holds the changed structures, with nullopt for those that broke.
  void apply_changes(const std::map<StructureId, std::optional<Structure>>& batch,
                     const AssemblyDefinitions* reload = nullptr) {
    for (const auto& [id, structure] : batch) update_structure(id, structure);
    if (reload == nullptr) return process_changes({});
    const std::set<Id> changed = set_definitions(*reload);
    for (const auto& [id, structure] : structures) retried_.insert(id);
    process_changes({.actor = "", .changed_definitions = &changed});
  }

  void try_form(StructureId id, const std::string& actor) {
    for (bool is_member = true; is_member; id = to_structure_id(find_owner(id))) {
      if (find_owner(id) != 0) add_waiting_members(groups[find_owner(id)]);
      assign_to_assembly(id, actor, nullptr);
      process_changes({.actor = actor});
      is_member = find_owner(id) != 0;
    }
  }

  /// Returns the id of the assembly, or 0.
  AssemblyId link_candidates(const Id& definition, const std::set<Id>& inner_definitions,
                             const std::vector<InstanceId>& candidates, const std::string& actor) {
    const auto find_outermost = [&](StructureId id) {
      while (find_owner(id) != 0 && inner_definitions.contains(groups.at(find_owner(id)).definition))
        id = to_structure_id(find_owner(id));
      return id;
    };
    for (const InstanceId id : candidates)
      assign_to_assembly(find_outermost(id), actor, &inner_definitions, true);
    process_changes({.actor = actor, .forced_definitions = &inner_definitions});
    const StructureId start = find_outermost(candidates.front());
    const std::set<Id> outer_definition{definition};
    assign_to_assembly(start, actor, &outer_definition, true);
    const AssemblyId owner = find_owner(start);
    const bool has_succeeded = owner != 0 && groups.at(owner).definition == definition;
    if (has_succeeded) add_waiting_members(groups.at(owner));
    process_changes({.actor = actor});
    return has_succeeded ? owner : 0;
  }

  /// Returns the multiblocks of `group` at any depth.
  std::set<StructureId> collect_multiblocks(const Group& group) const {
    std::set<StructureId> multiblocks;
    for (const auto& [id, role] : group.members)
      multiblocks.merge(is_assembly_id(id) ? collect_multiblocks(groups.at(to_assembly_id(id)))
                                           : std::set{id});
    return multiblocks;
  }

  /// Returns the member that is or contains the master. Precondition: `group` has members.
  StructureId find_master_member(const Group& group) const {
    const Definition* definition = find_definition(group);
    const std::string role = definition != nullptr && definition->master_role
                                 ? definition->roles[*definition->master_role].name
                                 : "";
    const auto found = std::ranges::find(group.members, role, &Members::value_type::second);
    return (found != group.members.end() ? found : group.members.begin())->first;
  }

  /// Returns the assembly of which `id` is a direct member, or 0.
  AssemblyId find_owner(StructureId id) const {
    for (const auto& [owner, group] : groups) {
      if (group.members.contains(id)) return owner;
    }
    return 0;
  }

  bool is_nestable(const Id& definition) const {
    return std::ranges::any_of(definitions_.by_id, [&](const auto& entry) {
      return std::ranges::count(entry.second->roles, definition, &Role::definition) > 0;
    });
  }

  std::string get_state(const Group& group) const {
    if (find_definition(group) == nullptr) return "dormant";
    const auto is_dormant = [&](const auto& member) { return structures.at(member.first).dormant; };
    return is_complete(group) && std::ranges::none_of(group.members, is_dormant) ? "formed" : "partial";
  }

private:
  const Definition* find_definition(const Group& group) const {
    const auto* definition = find_or_null(definitions_.by_id, group.definition);
    return definition != nullptr ? definition->get() : nullptr;
  }

  int get_level(const Id& definition) const {
    int level = 1;
    for (const Role& role : definitions_.by_id.at(definition)->roles) {
      if (role.is_assembly) level = std::max(level, get_level(role.definition) + 1);
    }
    return level;
  }

  /// An assembly whose definition is missing only loses members, so its level does not matter.
  int get_level(StructureId id) const {
    if (!is_assembly_id(id)) return 0;
    const Group& group = groups.at(to_assembly_id(id));
    return find_definition(group) != nullptr ? get_level(group.definition) : 1;
  }

  void update_structure(StructureId id, const std::optional<Structure>& structure) {
    const AssemblyId owner = find_owner(id);
    if (owner != 0) was_complete_.try_emplace(owner, is_complete(groups.at(owner)));
    if (structure) {
      structures[id] = *structure;
      if (owner == 0) unprocessed_.insert(id);
      return;
    }
    if (owner != 0) groups.at(*lost_member_.insert(owner).first).members.erase(id);
    structures.erase(id);
    unprocessed_.erase(id);
    retried_.erase(id);
  }

  /// Derives the structure of an assembly from its multiblocks. Returns whether the assembly has ended.
  bool update_assembly_structure(AssemblyId id) {
    const Group& group = groups.at(id);
    if (group.members.empty()) {
      update_structure(to_structure_id(id), std::nullopt);
      groups.erase(id);
      was_complete_.erase(id);
      return true;
    }
    Structure structure{
        .definition = group.definition, .dormant = get_state(group) != "formed", .owner = group.formed_by};
    for (const StructureId part :
         is_nestable(group.definition) ? collect_multiblocks(group) : std::set<StructureId>()) {
      const Structure& multiblock = structures.at(part);
      structure.parts[part] = multiblock.cells;
      structure.cells.insert(multiblock.cells.begin(), multiblock.cells.end());
      structure.ports.insert(multiblock.ports.begin(), multiblock.ports.end());
    }
    const Structure* previous = find_or_null(structures, to_structure_id(id));
    if (previous == nullptr || previous->parts != structure.parts || previous->dormant != structure.dormant)
      update_structure(to_structure_id(id), structure);
    return false;
  }

  std::vector<AssemblyId> list_assemblies_at_level(int level) const {
    std::vector<AssemblyId> ids;
    for (const auto& [id, group] : groups) {
      if (get_level(to_structure_id(id)) == level) ids.push_back(id);
    }
    return ids;
  }

  void update_assemblies(bool is_reload) {
    // The end of an assembly may empty a parent with no definition, which is at the lowest level.
    for (bool has_ended = true; std::exchange(has_ended, false);) {
      for (int level = 1; level <= std::max<int>(1, std::ssize(definitions_.by_id)); ++level) {
        const std::vector<AssemblyId> ids = list_assemblies_at_level(level);
        for (const AssemblyId id : ids) {
          const auto affected = was_complete_.extract(id);
          if (affected.empty()) continue;
          Group& group = groups.at(id);
          const bool lost_member = lost_member_.erase(id) > 0;
          if (!is_reload && (lost_member || (affected.mapped() && !is_complete(group))))
            apply_break_policy(group);
          add_waiting_members(group);
        }
        for (const AssemblyId id : ids) has_ended |= update_assembly_structure(id);
      }
    }
    was_complete_.clear();
    lost_member_.clear();
  }

  struct BatchOptions {
    std::optional<std::string> actor;
    const std::set<Id>* changed_definitions = nullptr;
    const std::set<Id>* forced_definitions = nullptr;
  };

  void process_changes(const BatchOptions& options) {
    update_assemblies(options.changed_definitions != nullptr);
    for (int level = 0; !unprocessed_.empty() || !retried_.empty(); ++level) {
      std::set<StructureId> ids = unprocessed_;
      ids.insert(retried_.begin(), retried_.end());
      std::erase_if(ids, [&](StructureId id) { return get_level(id) > level; });
      for (const StructureId id : ids) {
        retried_.erase(id);
        const std::set<Id>* filter = unprocessed_.erase(id) > 0 ? nullptr : options.changed_definitions;
        const bool is_forced = options.forced_definitions != nullptr;
        assign_to_assembly(id, options.actor.value_or(structures.at(id).owner),
                           is_forced ? options.forced_definitions : filter, is_forced);
      }
      if (!ids.empty()) update_assemblies(options.changed_definitions != nullptr);
    }
  }

  bool is_waiting(StructureId id) const {
    return structures.contains(id) && !structures.at(id).dormant && !unprocessed_.contains(id) &&
           find_owner(id) == 0;
  }

  static size_t count_role_members(const Members& members, const std::string& role) {
    return std::ranges::count(members, role, &Members::value_type::second);
  }

  bool satisfies_connection(const Definition& definition, const RoleConnection& connection, StructureId first,
                            StructureId second) const {
    const Structure& a = structures.at(first);
    const Structure& b = structures.at(second);
    if (a.cells.empty() || b.cells.empty() || (definition.same_owner && a.owner != b.owner)) return false;
    const auto get_bounds = [](const Structure& structure) {
      Box bounds = Box::from_pos(*structure.cells.begin());
      for (const Pos pos : structure.cells) bounds = bounds.unite(Box::from_pos(pos));
      return bounds;
    };
    if (connection.type == ConnectionType::proximity)
      return get_bounds(a).expand(connection.radius).overlaps(get_bounds(b));
    for (const Pos p : a.cells) {
      for (const Pos q : b.cells) {
        const int manhattan_distance = std::abs(p.x - q.x) + std::abs(p.y - q.y) + std::abs(p.z - q.z);
        if (manhattan_distance != (connection.type == ConnectionType::shared_block ? 0 : 1)) continue;
        if (connection.type != ConnectionType::port_link || a.ports.contains(p) || b.ports.contains(q))
          return true;
      }
    }
    return false;
  }

  using Member = Members::value_type;

  static bool matches_roles(const Definition& definition, const RoleConnection& connection, const Member& a,
                            const Member& b) {
    return a.first != b.first && definition.roles[connection.from].name == a.second &&
           definition.roles[connection.to].name == b.second;
  }

  bool are_linked(const Definition& definition, const Member& a, const Member& b) const {
    if (definition.connections.empty()) return satisfies_connection(definition, {}, a.first, b.first);
    return std::ranges::any_of(definition.connections, [&](const RoleConnection& connection) {
      return (matches_roles(definition, connection, a, b) || matches_roles(definition, connection, b, a)) &&
             satisfies_connection(definition, connection, a.first, b.first);
    });
  }

  Members find_reachable_members(const Group& group) const {
    const Definition& definition = *find_definition(group);
    if (group.members.empty()) return {};
    Members reached{*group.members.find(find_master_member(group))};
    for (size_t size = 0; std::exchange(size, reached.size()) != reached.size();) {
      for (const Member& member : group.members) {
        const auto is_linked = [&](const Member& other) { return are_linked(definition, member, other); };
        if (!reached.contains(member.first) && std::ranges::any_of(reached, is_linked))
          reached.insert(member);
      }
    }
    return reached;
  }

  bool is_complete(const Group& group) const {
    const Definition* definition = find_definition(group);
    if (definition == nullptr) return false;
    for (const Role& role : definition->roles) {
      if (count_role_members(group.members, role.name) < role.min ||
          count_role_members(group.members, role.name) > role.max)
        return false;
    }
    for (const RoleConnection& connection : definition->connections) {
      bool has_pair = false;
      bool has_link = false;
      for (const Member& a : group.members) {
        for (const Member& b : group.members) {
          has_pair |= matches_roles(*definition, connection, a, b);
          has_link |= matches_roles(*definition, connection, a, b) &&
                      satisfies_connection(*definition, connection, a.first, b.first);
        }
      }
      if (connection.required && has_pair && !has_link) return false;
    }
    return find_reachable_members(group) == group.members;
  }

  /// Returns the non-full roles that accept structure `id`, those below their minimum first.
  std::vector<std::string> find_open_roles(const Group& group, StructureId id) const {
    std::vector<std::string> roles;
    for (const bool below_minimum : {true, false}) {
      for (const Role& role : find_definition(group)->roles) {
        const size_t member_count = count_role_members(group.members, role.name);
        if (role.definition != structures.at(id).definition || member_count >= role.max) continue;
        if ((member_count < role.min) == below_minimum) roles.push_back(role.name);
      }
    }
    return roles;
  }

  bool try_join(Group& group, StructureId id) {
    if (find_definition(group) == nullptr || !is_waiting(id)) return false;
    for (const std::string& role : find_open_roles(group, id)) {
      const auto is_linked = [&](const Member& other) {
        return are_linked(*find_definition(group), {id, role}, other);
      };
      Group extended = group;
      extended.members[id] = role;
      if (std::ranges::none_of(group.members, is_linked) || (is_complete(group) && !is_complete(extended)))
        continue;
      group = extended;
      return true;
    }
    return false;
  }

  void add_waiting_members(Group& group) {
    while (std::ranges::any_of(structures, [&](const auto& entry) { return try_join(group, entry.first); })) {
    }
  }

  Group collect_candidates(const Definition& definition, const Member& start) const {
    Group group{definition.id, {start}};
    std::vector<StructureId> order{start.first};
    for (size_t next = 0; next < order.size(); ++next) {
      for (const auto& [id, structure] : structures) {
        if (!is_waiting(id)) continue;
        for (const std::string& role : find_open_roles(group, id)) {
          if (group.members.contains(id) ||
              !are_linked(definition, *group.members.find(order[next]), {id, role}))
            continue;
          group.members[id] = role;
          order.push_back(id);
        }
      }
    }
    return group;
  }

  void assign_to_assembly(StructureId id, const std::string& actor, const std::set<Id>* definition_filter,
                          bool creates_atomic = false) {
    if (!is_waiting(id)) return;
    std::vector<const Definition*> order;
    for (const auto& [name, definition] : definitions_.by_id) {
      if (definition_filter == nullptr || definition_filter->contains(name))
        order.push_back(definition.get());
    }
    std::ranges::stable_sort(order, std::greater(), &Definition::priority);
    for (const Definition* definition : order) {
      for (auto& [owner, group] : groups) {
        if (group.definition == definition->id && try_join(group, id)) return add_waiting_members(group);
      }
      if (definition->formation_policy == FormationPolicy::atomic && !creates_atomic) continue;
      for (const std::string& role : find_open_roles({definition->id}, id)) {
        Group group = collect_candidates(*definition, {id, role});
        const std::string& owner = structures.at(id).owner;
        group.formed_by = definition->same_owner && !owner.empty() ? owner : actor;
        if (is_complete(group)) return add_waiting_members(groups[next_id_++] = group);
      }
    }
  }

  void apply_break_policy(Group& group) {
    const Definition* definition = find_definition(group);
    if (definition == nullptr || definition->break_policy == BreakPolicy::partial_hold) return;
    if (definition->break_policy == BreakPolicy::degrade) {
      group.members = find_reachable_members(group);
      add_waiting_members(group);
      if (is_complete(group)) return;
    }
    group.members.clear();
  }

  std::set<Id> set_definitions(const AssemblyDefinitions& definitions) {
    std::set<Id> changed;
    for (const auto& [id, definition] : definitions.by_id) {
      const auto* previous = find_or_null(definitions_.by_id, id);
      if (previous == nullptr || (*previous)->fingerprint != definition->fingerprint) changed.insert(id);
    }
    definitions_ = definitions;
    for (auto& [id, group] : groups) {
      if (!changed.contains(group.definition)) continue;
      was_complete_.try_emplace(id, false);
      for (const auto& [member, role] : std::exchange(group.members, {})) {
        if (contains(find_open_roles(group, member), role)) group.members[member] = role;
      }
    }
    return changed;
  }

  AssemblyDefinitions definitions_;
  /// The structures not yet processed in the current batch.
  std::set<StructureId> unprocessed_;
  /// The structures that the changed definitions of a reload have yet to try.
  std::set<StructureId> retried_;
  /// Has an entry for each affected assembly.
  std::map<AssemblyId, bool> was_complete_;
  std::set<AssemblyId> lost_member_;
  AssemblyId next_id_ = 1;
};

}  // namespace millwright
