#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/localizer.hpp"
#include "command/power_replies.hpp"
#include "command/stepped_search.hpp"
#include "command/view_status.hpp"
#include "core/text.hpp"
#include "simulation/assembly_system.hpp"
#include "simulation/multiblock_system.hpp"
#include "simulation/power_system.hpp"
#include "simulation/simulation.hpp"

// Commands that search the whole world for the rows of a dashboard.

namespace millwright {
namespace {

int64_t compute_squared_distance(Pos lhs, Pos rhs) {
  const Pos offset = lhs - rhs;
  return int64_t{offset.x} * offset.x + int64_t{offset.y} * offset.y + int64_t{offset.z} * offset.z;
}

/// Sorts `rows` by the distance of `get_pos(row)` from the option `near`, if it is given.
template <class Row, class Projection>
Result<> sort_by_near_option(const Call& call, std::vector<Row>& rows, Projection get_pos) {
  if (!call.has("near")) return {};
  const Pos center = call.pos("near");
  if (auto status = check_in_world(Box::from_pos(center)); !status) return status;
  std::ranges::stable_sort(rows, {},
                           [&](const Row& row) { return compute_squared_distance(get_pos(row), center); });
  return {};
}

struct MachineRow {
  ViewSubject subject;
  /// The number of assemblies that enclose `subject`.
  int depth;
};

void append_assembly_rows(const Assembly& assembly, int depth, std::vector<MachineRow>& rows) {
  rows.push_back({ViewSubject(assembly), depth});
  for (const auto& [role, children] : assembly.get_child_roles()) {
    for (const auto& [id, child] : children) append_assembly_rows(*child, depth + 1, rows);
  }
  for (const auto& [role, members] : assembly.get_roles()) {
    for (const auto& [id, member] : members) rows.push_back({ViewSubject(*member), depth + 1});
  }
}

/// Returns each outermost assembly followed by its members, and then the other instances, oldest first.
std::vector<MachineRow> list_machine_rows(const Simulation& simulation) {
  const Assemblies& assemblies = simulation.get_system<AssemblySystem>().assemblies;
  std::vector<MachineRow> rows;
  for (const Assembly* assembly : assemblies.list_all()) {
    if (assembly->get_parent() == nullptr) append_assembly_rows(*assembly, 0, rows);
  }
  for (const auto& [id, instance] : simulation.get_system<MultiblockSystem>().multiblocks.get_all()) {
    if (assemblies.find_by_member(id) == nullptr) rows.push_back({ViewSubject(*instance), 0});
  }
  return rows;
}

/// Keeps the rows whose definition contains every word of `query`, in any case.
void filter_rows_by_words(std::vector<MachineRow>& rows, std::string_view query) {
  const std::string lowercase_query = to_lowercase(query);
  const auto words = split(lowercase_query, ' ');
  HashMap<Id, bool> matches;
  std::erase_if(rows, [&](const MachineRow& row) {
    const Id& definition = row.subject.get_definition();
    const auto [entry, inserted] = matches.try_emplace(definition);
    if (inserted) {
      entry->second = std::ranges::all_of(words, [&](std::string_view word) {
        return definition.get_text().find(word) != std::string::npos;
      });
    }
    return !entry->second;
  });
}

Object describe_machine_row(const ViewStatusReader& reader, const MachineRow& row,
                            const ErrorFormatter& format_error) {
  const ViewSubject& subject = row.subject;
  Object data = reader.describe_subject(subject);
  Box bounds = subject.master->bounds;
  if (subject.assembly != nullptr) {
    for (const Instance* member : subject.assembly->get_members()) bounds = bounds.unite(member->bounds);
    data.add("members", subject.assembly->size());
  }
  data.add("depth", row.depth)
      .add("core", subject.master->core)
      .add("min", bounds.min)
      .add("max", bounds.max);
  reader.add_details(data, subject, format_error);
  return data;
}

/// Returns nullopt if the structure or assembly `id` no longer exists.
std::optional<ViewSubject> find_view_subject(const Simulation& simulation, MachineId id) {
  if (id.scope == MachineScope::assembly) {
    const Assembly* assembly = simulation.get_system<AssemblySystem>().assemblies.find(id.id);
    return assembly != nullptr ? std::optional(ViewSubject(*assembly)) : std::nullopt;
  }
  const auto instance = simulation.get_system<MultiblockSystem>().multiblocks.find(id.id);
  return instance != nullptr ? std::optional(ViewSubject(*instance)) : std::nullopt;
}

Result<Value> search_rows_by_reason(Call& call, std::span<const MachineRow> rows, Object status_counts) {
  struct Candidate {
    MachineId id;
    int depth;
  };
  using Search = SteppedSearch<Candidate>;
  std::vector<Candidate> candidates;
  candidates.reserve(rows.size());
  for (const MachineRow& row : rows) candidates.push_back({row.subject.get_machine_id(), row.depth});
  const auto test_batch = [&simulation = call.simulation, reason = std::string(call.get_text("reason")),
                           locale = call.caller.locale](std::span<const Candidate> batch, Search& search) {
    // Both refer to the definitions, which a reload may replace between steps.
    const ViewStatusReader reader(simulation);
    const ErrorFormatter format_error = make_error_formatter(*simulation.get_definitions(), locale);
    for (const Candidate& candidate : batch) {
      const auto subject = find_view_subject(simulation, candidate.id);
      if (subject && reader.get_reason(*subject) == reason)
        search.add_match([&] {
          return describe_machine_row(reader, {*subject, candidate.depth}, format_error);
        });
    }
  };
  return start_stepped_read(call, std::make_unique<Search>(call, "machines", std::move(candidates),
                                                           test_batch, std::move(status_counts)));
}

Result<Value> handle_view_machines(Call& call) {
  const ViewStatusReader reader(call.simulation);
  std::vector<MachineRow> rows = list_machine_rows(call.simulation);
  if (call.has("search")) filter_rows_by_words(rows, call.get_text("search"));
  const auto expected_status = call.find<ViewStatus>("status");
  EnumArray<ViewStatus, size_t> counts{};
  std::erase_if(rows, [&](const MachineRow& row) {
    const ViewStatus status = reader.get_status(row.subject);
    ++counts[status];
    return status != expected_status.value_or(status);
  });
  const auto get_core = [](const MachineRow& row) { return row.subject.master->core; };
  if (const auto status = sort_by_near_option(call, rows, get_core); !status) return fail(status);
  Object status_counts =
      Object().with("running", counts[ViewStatus::running]).with("stopped", counts[ViewStatus::stopped]);
  if (call.has("reason")) return search_rows_by_reason(call, rows, std::move(status_counts));
  const ErrorFormatter format_error = make_error_formatter(call);
  Object data = call.paginate("machines", rows, [&](const MachineRow& row) {
    return describe_machine_row(reader, row, format_error);
  });
  data.append(std::move(status_counts));
  return data;
}

Result<Value> handle_view_networks(Call& call) {
  const Power& power = call.simulation.get_system<PowerSystem>().power;
  const PowerGrid& grid = power.get_grid();
  const auto expected_id = call.find<int64_t>("id");
  const auto expects_overload = call.find<bool>("overloaded");
  std::vector<NetworkReport> reports;
  for (const PowerNode node : power.queries.list_networks()) {
    if (expected_id && grid.get_network_id(node) != static_cast<uint64_t>(*expected_id)) continue;
    const NetworkReport report = grid.get_network_report(node);
    const bool is_overloaded = report.demand > report.available;
    if (report.available + report.demand + report.capacity > 0 || report.node_count > 1 || expected_id) {
      if (is_overloaded == expects_overload.value_or(is_overloaded)) reports.push_back(report);
    }
  }
  std::ranges::stable_sort(reports, std::greater(), &NetworkReport::node_count);
  const auto get_pos = [&](const NetworkReport& report) { return grid.get_pos(report.node); };
  if (const auto status = sort_by_near_option(call, reports, get_pos); !status) return fail(status);
  return call
      .paginate("networks", reports,
                [&](const NetworkReport& report) {
                  return describe_network_report(report, get_pos(report))
                      .with("node", power.get_wiring().get_node_name(report.node).node);
                })
      .with("tick", call.simulation.get_current_tick());
}

}  // namespace

void add_view_search_commands(Commands& commands) {
  commands.add({.syntax = "view machines [search=NAME] [status=running|stopped|formed] [reason=REASON] "
                          "[near=X,Y,Z] [limit=N] [offset=N]",
                .help =
                    "Finds structures and assemblies by words of their definition's id, and says what each "
                    "is doing. `near` sorts them by distance.",
                .access = Access::read_only,
                .run = handle_view_machines});
  commands.add({.syntax = "view networks [id=N] [overloaded=BOOL] [near=X,Y,Z] [limit=N] [offset=N]",
                .help =
                    "Finds power networks, largest or nearest first. It leaves out single nodes that have "
                    "no supply, demand or capacity.",
                .access = Access::read_only,
                .run = handle_view_networks});
}

}  // namespace millwright
