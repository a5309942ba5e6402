#pragma once

#include "assembly/assemblies.hpp"
#include "assembly/assembly_group.hpp"

namespace millwright {

/// How to find an assembly for one waiting structure.
struct Assemblies::FormationOptions {
  /// The `formed_by` of a new assembly.
  std::string_view actor;
  /// If not null, only these definitions are tried.
  const std::set<Id>* definition_filter = nullptr;
  bool creates_atomic = false;
};

/// The pending work of one command, reload, load or rollback.
struct Assemblies::ChangeBatch {
  struct AffectedAssembly {
    AssemblyGroup* group;
    bool was_complete;
    bool lost_member = false;
  };
  struct AddedStructure {
    Structure* structure;
    /// If true, it is not yet waiting. If false, only the definitions that accept it have changed.
    bool is_new = true;
  };

  /// The assemblies with a member that broke, changed shape, became dormant or was reactivated.
  std::map<AssemblyId, AffectedAssembly> affected;
  /// The non-member structures that formed, were reactivated or changed shape, and in a reload all those that
  /// a changed definition accepts.
  std::map<StructureId, AddedStructure> added;
  /// The `formed_by` of new assemblies. By default, that of the structure that completes each.
  std::optional<std::string_view> actor;
  /// Not null in a reload, which applies no break policy.
  const std::set<Id>* changed_definitions = nullptr;
  /// If not null, added assemblies try only these definitions, including the atomic ones.
  const std::set<Id>* forced_definitions = nullptr;
  /// Whether memberships were read from a save or rolled back, and so must not change.
  bool is_restoring = false;

  AffectedAssembly& mark_affected(AssemblyGroup& group) {
    if (!affected.contains(group.id))
      affected.emplace(group.id, AffectedAssembly{&group, group.is_complete()});
    return affected.at(group.id);
  }

  FormationOptions get_options(const AddedStructure& entry) const {
    const std::string_view formed_by = actor ? *actor : entry.structure->get_owner();
    if (forced_definitions != nullptr && entry.structure->assembly != nullptr)
      return {formed_by, forced_definitions, true};
    return {formed_by, entry.is_new ? nullptr : changed_definitions};
  }
};

}  // namespace millwright
