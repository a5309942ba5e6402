#include "command/view_status.hpp"

#include "simulation/assembly_system.hpp"
#include "simulation/definitions.hpp"
#include "simulation/machine_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

bool is_subject_formed(const ViewSubject& subject) {
  return subject.assembly != nullptr ? subject.assembly->condition == AssemblyCondition::formed
                                     : subject.master->state == InstanceState::formed;
}

}  // namespace

ViewStatusReader::ViewStatusReader(const Simulation& simulation)
    : machines_(simulation.get_system<MachineSystem>().machines),
      catalog_(*simulation.get_definitions()->machines),
      assemblies_(simulation.get_system<AssemblySystem>().assemblies) {
  for (const auto& [id, definition] : simulation.get_definitions()->assemblies->by_id) {
    for (const Role& role : definition->roles) {
      role_definitions_.emplace(role.is_assembly ? MachineScope::assembly : MachineScope::multiblock,
                                role.definition);
    }
  }
}

bool ViewStatusReader::has_recipes(const ViewSubject& subject) const {
  return catalog_.find_recipe_index(subject.get_machine_id().scope, subject.get_definition()) != nullptr;
}

bool ViewStatusReader::is_waiting_for_assembly(const ViewSubject& subject) const {
  if (!role_definitions_.contains({subject.get_machine_id().scope, subject.get_definition()})) return false;
  return (subject.assembly != nullptr ? subject.assembly->get_parent()
                                      : assemblies_.find_by_member(subject.master->id)) == nullptr;
}

std::optional<MachineInfo> ViewStatusReader::find_machine_info(const ViewSubject& subject) const {
  const MachineId id = subject.get_machine_id();
  for (MachineInfo& info : machines_.get_machine_infos(subject.master->core)) {
    if (info.scope == id.scope && info.id == id.id && !info.is_plain_structure) return std::move(info);
  }
  return std::nullopt;
}

ViewStatus ViewStatusReader::get_status(const ViewSubject& subject) const {
  if (machines_.is_running(subject.get_machine_id())) return ViewStatus::running;
  const bool is_stopped =
      !is_subject_formed(subject) || has_recipes(subject) || is_waiting_for_assembly(subject);
  return is_stopped ? ViewStatus::stopped : ViewStatus::formed;
}

std::string ViewStatusReader::get_reason(const ViewSubject& subject) const {
  if (get_status(subject) != ViewStatus::stopped) return "";
  if (!is_subject_formed(subject)) return "not_formed";
  if (!has_recipes(subject)) return "no_assembly";
  const auto info = find_machine_info(subject);
  return info && info->reason ? std::string(info->reason->code()) : "";
}

Object ViewStatusReader::describe_subject(const ViewSubject& subject) const {
  const std::string reason = get_reason(subject);
  return Object()
      .with("id", subject.get_machine_id().id)
      .with("definition", subject.get_definition())
      .with("state",
            subject.assembly != nullptr ? Value(subject.assembly->get_state()) : Value(subject.master->state))
      .with("status", get_status(subject))
      .with("reason", reason.empty() ? Value() : Value(reason));
}

void ViewStatusReader::add_details(Object& data, const ViewSubject& subject,
                                   const ErrorFormatter& format_error) const {
  const ViewStatus status = get_status(subject);
  if (status == ViewStatus::formed) return;
  const auto info = find_machine_info(subject);
  if (info && info->job) data.add("recipe", info->job->recipe->id);
  if (status == ViewStatus::running) return;
  const bool is_partial = subject.assembly != nullptr && !is_subject_formed(subject);
  if (info && info->reason && !is_partial) {
    data.add("message", format_error(*info->reason));
  } else if (const auto errors = assemblies_.explain_structure(subject.master->id); !errors.empty()) {
    data.add("message", format_error(errors.front().reason));
  }
}

}  // namespace millwright
