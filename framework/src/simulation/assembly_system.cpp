#include "simulation/assembly_system.hpp"

#include "assembly/nesting.hpp"
#include "simulation/compilation.hpp"
#include "simulation/multiblock_system.hpp"
#include "simulation/simulation.hpp"
#include "simulation/summaries.hpp"

namespace millwright {
namespace {

using Change = AssemblyChange::Kind;

int64_t get_member_id(const AssemblyChange& change) {
  return change.child ? change.child->id : change.member->id;
}

AssemblyEvent make_assembly_event(const AssemblyChange& change) {
  AssemblyEvent data{.assembly = summarize_assembly(*change.assembly), .pos = change.get_subject().core};
  if (change.kind == Change::formed || change.kind == Change::broken)
    data.details = get_assembly_details(*change.assembly);
  if (change.member) {
    data.member = get_member_id(change);
    if (change.child) data.member_scope = MachineScope::assembly;
    data.role = change.role;
  }
  if (change.kind == Change::state_changed) {
    data.previous_state = change.previous_state;
    data.assembly.state = change.state;
  }
  return data;
}

}  // namespace

void compile_assemblies(Compilation& compilation) {
  const auto definitions = std::make_shared<AssemblyDefinitions>();
  const Sources& sources = compilation.result.sources;
  const RoleCheck check_role = [&](const Role& role) {
    return sources.require_document(role.is_assembly ? SourceKind::assembly : SourceKind::multiblock,
                                    role.definition);
  };
  compilation.for_each_document(SourceKind::assembly, [&](const Id& id, const Field& root) {
    const size_t previous_error_count = root.get_error_count();
    auto definition = std::make_shared<const AssemblyDefinition>(read_assembly(id, root, check_role));
    if (root.get_error_count() == previous_error_count) definitions->by_id.emplace(id, std::move(definition));
    compilation.record_definition(SourceKind::assembly, id, root,
                                  make_names("on_formed", "on_broken", "on_member_joined", "on_member_left"));
  });
  for (NestingError& error : remove_invalid_nesting(*definitions)) {
    const Field root(*sources.find(SourceKind::assembly, error.definition), compilation.diagnostics);
    root["roles"][error.role]["assembly"].report_error(std::move(error.message));
  }
  for (const auto& [id, type] : compilation.result.blocks->get_all()) {
    if (type.port) definitions->ports.insert(id);
  }
  compilation.result.assemblies = definitions;
}

AssemblySystem::AssemblySystem(Simulation& simulation)
    : assemblies(simulation.get_change_set(),
                 [&world = simulation.get_world()](Pos pos) {
                   const BlockType* type = world.get_block_state(pos).type;
                   return type != nullptr && type->port;
                 }),
      simulation_(simulation),
      multiblock_system_(simulation.get_system<MultiblockSystem>()) {
  simulation.get_system<MultiblockSystem>().changed.subscribe([this](std::span<const InstanceChange> batch) {
    if (!multiblock_system_.is_rolling_back()) return apply_instance_changes(batch);
    assemblies.roll_back(batch);
  });
}

const Assembly* AssemblySystem::find_assembly_at(Pos pos) const {
  for (const auto& instance : multiblock_system_.multiblocks.find_instances_at(pos)) {
    if (const Assembly* assembly = assemblies.find_by_member(instance->id)) return assembly;
  }
  return nullptr;
}

void AssemblySystem::apply_definitions(const Definitions& definitions, RevalidationResult& /*result*/) {
  pending_definitions_ = definitions.assemblies;
}

void AssemblySystem::apply_instance_changes(std::span<const InstanceChange> batch) {
  if (const auto definitions = std::move(pending_definitions_)) {
    assemblies.set_definitions(*definitions, batch);
  } else {
    assemblies.apply_changes(batch);
  }
}

bool AssemblySystem::propagate_changes() {
  if (pending_definitions_) apply_instance_changes({});
  if (!assemblies.has_changes()) return false;
  for (const AssemblyChange& change : assemblies.take_changes()) {
    switch (change.kind) {
      case Change::formed:
        raise_event(change, EventKind::assembly_formed);
        raise_hook(change, "on_formed");
        break;
      case Change::broken:
        raise_event(change, EventKind::assembly_broken);
        raise_hook(change, "on_broken");
        break;
      case Change::member_joined:
        raise_event(change, EventKind::assembly_member_joined);
        raise_hook(change, "on_member_joined");
        break;
      case Change::member_left:
        raise_event(change, EventKind::assembly_member_left);
        raise_hook(change, "on_member_left");
        break;
      case Change::state_changed: raise_event(change, EventKind::assembly_state_changed); break;
      case Change::altered: break;
    }
    changed.publish(change);
  }
  return true;
}

void AssemblySystem::raise_event(const AssemblyChange& change, EventKind kind) {
  if (!simulation_.has_listener(kind)) return;
  const Assembly& assembly = *change.assembly;
  const Instance& subject = change.get_subject();
  Box bounds = subject.bounds;
  if (const Assembly* whole = change.member ? change.child.get() : &assembly) {
    for (const Instance* member : whole->get_members()) bounds = bounds.unite(member->bounds);
  }
  simulation_.raise_event(
      kind, bounds, [&] { return make_assembly_event(change); }, simulation_.get_actor());
}

void AssemblySystem::raise_hook(const AssemblyChange& change, std::string_view hook) {
  const auto make_arguments = [&] {
    Object arguments = Object().with("assembly", change.assembly->id);
    if (change.member) arguments.add("role", change.role).add("member", get_member_id(change));
    return arguments;
  };
  simulation_.raise_hook(SourceKind::assembly, change.assembly->definition, hook, change.get_subject().core,
                         make_arguments);
}

void AssemblySystem::read(RowReader& reader) {
  std::vector<std::shared_ptr<const Instance>> instances;
  for (const auto& [id, instance] : multiblock_system_.multiblocks.get_all()) instances.push_back(instance);
  assemblies.read(reader, instances);
}

}  // namespace millwright
