#pragma once

#include "assembly/assemblies.hpp"
#include "millwright/events.hpp"
#include "simulation/system.hpp"

namespace millwright {

class MultiblockSystem;
class Simulation;
struct Compilation;

void compile_assemblies(Compilation& compilation);

/// Integrates assemblies into a simulation: forwards multiblock changes to them, and raises their events
/// and hooks.
class AssemblySystem : public System {
public:
  explicit AssemblySystem(Simulation& simulation);

  Assemblies assemblies;
  EventDispatcher<const AssemblyChange&> changed;

  /// Returns the innermost assembly of the oldest structure at `pos` that belongs to one, or null.
  const Assembly* find_assembly_at(Pos pos) const;

  std::string_view get_name() const override { return "assemblies"; }
  void apply_definitions(const Definitions& definitions, RevalidationResult& result) override;
  bool propagate_changes() override;
  /// The records were restored when the multiblocks published their rollback.
  void roll_back() override { propagate_changes(); }
  void write_all(RowWriter& writer) const override { assemblies.write_all(writer); }
  void read(RowReader& reader) override;

private:
  void apply_instance_changes(std::span<const InstanceChange> batch);
  void raise_event(const AssemblyChange& change, EventKind kind);
  void raise_hook(const AssemblyChange& change, std::string_view hook);

  Simulation& simulation_;
  const MultiblockSystem& multiblock_system_;
  /// New definitions, held until the multiblock changes of the same reload arrive.
  std::shared_ptr<const AssemblyDefinitions> pending_definitions_;
};

}  // namespace millwright
