#pragma once

#include "machine/machine_info.hpp"
#include "machine/machine_registry.hpp"

namespace millwright {

/// Identifies a formed machine, or a job whose machine is not formed.
struct MachineSummary {
  Pos core;
  JobOwner owner;
  MachineState state;
  /// Null if it is not formed. Valid until the next change.
  const Machine* machine;
};

/// Reports the state of machines, and the reasons that they are not running.
class MachineInspector {
public:
  MachineInspector(const MachineData& data, const MachineRegistry& registry)
      : data_(data), registry_(registry) {}

  /// Returns the machines that contain `pos`, multiblocks first, followed by any other jobs stored at `pos`.
  std::vector<MachineInfo> get_machine_infos(Pos pos) const;
  /// Returns the machines whose core is in `region`, by position.
  std::vector<MachineSummary> list_machines(const Box& region) const;
  MachineInfo get_machine_info(const MachineSummary& summary) const;
  /// Returns null unless `id` is formed, and has recipes or a job.
  const Machine* find_machine(MachineId id) const { return registry_.find_machine(id); }
  /// Returns null if `machine` has no job.
  const Job* find_job(const Machine& machine) const { return data_.find_job(machine); }
  /// Precondition: `instance` is formed.
  const StructureIo& get_structure_io(const Instance& instance) const {
    return data_.io_cache.get_structure_io(instance);
  }
  /// Returns the stores, nodes and stats of `machine`. They are valid until the next change.
  MachineContext create_context(const Machine& machine) const {
    return data_.create_context(machine.id, *machine.master);
  }

private:
  MachineInfo get_machine_info(MachineId id, const Instance& master, const Id& definition,
                               bool is_formed) const;
  MachineState get_state(const Machine* machine, const Job* job) const;

  const MachineData& data_;
  const MachineRegistry& registry_;
};

}  // namespace millwright
