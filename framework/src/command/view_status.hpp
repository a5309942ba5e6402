#pragma once

#include "assembly/assemblies.hpp"
#include "machine/machines.hpp"

namespace millwright {

class Simulation;

/// A multiblock instance or an assembly.
struct ViewSubject {
  explicit ViewSubject(const Instance& instance) : master(&instance) {}
  explicit ViewSubject(const Assembly& assembly) : master(&assembly.get_master()), assembly(&assembly) {}

  MachineId get_machine_id() const {
    return assembly != nullptr ? MachineId{MachineScope::assembly, assembly->id}
                               : MachineId{MachineScope::multiblock, master->id};
  }
  const Id& get_definition() const { return assembly != nullptr ? assembly->definition : master->definition; }

  /// The instance itself, or the master of `assembly`.
  const Instance* master;
  /// Null for an instance.
  const Assembly* assembly = nullptr;
};

/// `stopped` always has a reason. `formed` is for a complete structure or assembly that has no recipes.
enum class ViewStatus : uint8_t { running, stopped, formed };
constexpr auto get_enum_names(ViewStatus) {
  return make_names("running", "stopped", "formed");
}

/// Summarizes what structures and assemblies are doing. It is valid until the world changes.
class ViewStatusReader {
public:
  explicit ViewStatusReader(const Simulation& simulation);

  /// Takes constant time.
  ViewStatus get_status(const ViewSubject& subject) const;
  /// Returns the `reason` of `machine info`, or `no_assembly` for a subject without recipes that waits for an
  /// assembly. Returns "" unless `subject` is stopped.
  std::string get_reason(const ViewSubject& subject) const;
  /// Returns `{id, definition, state, status, reason}`.
  Object describe_subject(const ViewSubject& subject) const;
  /// Adds `recipe` and `message` to `data`, if `subject` has them. It may search the subject's assembly.
  void add_details(Object& data, const ViewSubject& subject, const ErrorFormatter& format_error) const;

private:
  bool has_recipes(const ViewSubject& subject) const;
  bool is_waiting_for_assembly(const ViewSubject& subject) const;
  std::optional<MachineInfo> find_machine_info(const ViewSubject& subject) const;

  const Machines& machines_;
  const MachineCatalog& catalog_;
  const Assemblies& assemblies_;
  /// The definitions that some role of an assembly accepts.
  std::set<std::pair<MachineScope, Id>> role_definitions_;
};

}  // namespace millwright
