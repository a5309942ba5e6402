#include "command/function_tags.hpp"

#include <set>

#include <fmt/core.h>

#include "simulation/definitions.hpp"

namespace millwright {

Result<std::vector<Id>> list_tag_functions(const Definitions& definitions, const Id& id) {
  if (!definitions.sources[SourceKind::function_tag].contains(id)) {
    return add_suggestion(suggest_id(id, definitions.sources[SourceKind::function_tag]),
                          fail<"unknown_tag.function", "Unknown function tag #{0}">(id));
  }
  const auto check_function = [&](const Id& function) {
    return definitions.sources.require_document(SourceKind::function, function);
  };
  return definitions.function_tags.resolve(id, check_function).map([](const auto& tag) {
    return tag->members;
  });
}

const Result<FunctionTagResolver::Selection>& FunctionTagResolver::select_functions(const Id& tag_id) {
  if (const auto* cached = find_or_null(selections_, tag_id)) return *cached;
  return selections_[tag_id] = list_tag_functions(definitions_, tag_id).map([&](const std::vector<Id>& ids) {
    Selection selection;
    for (const Id& id : ids) {
      inspect_reachable_functions(id);
      if (const auto& problem = problems_.at(id)) {
        selection.skipped.push_back({id, *problem});
      } else {
        selection.runnable.push_back(id);
      }
    }
    return selection;
  });
}

void FunctionTagResolver::inspect_reachable_functions(const Id& root) {
  HashMap<Id, std::vector<Id>> callers;
  std::vector<Id> failing;
  for (std::vector<Id> pending{root}; !pending.empty();) {
    const Id id = std::move(pending.back());
    pending.pop_back();
    const auto [entry, inserted] = problems_.try_emplace(id);
    if (inserted) {
      Diagnostics diagnostics;
      for (const Id& callee : check_hook_function(definitions_, commands_, id, diagnostics)) {
        callers[callee].push_back(id);
        pending.push_back(callee);
      }
      if (const auto problems = diagnostics.get_sorted(); !problems.empty())
        entry->second = std::make_shared<Diagnostic>(problems.front());
    }
    if (entry->second != nullptr) failing.push_back(id);
  }
  while (!failing.empty()) {
    const Id id = std::move(failing.back());
    failing.pop_back();
    for (const Id& caller : std::exchange(callers[id], {})) {
      if (problems_.at(caller) != nullptr) continue;
      problems_.at(caller) = problems_.at(id);
      failing.push_back(caller);
    }
  }
}

void check_function_tags(const Definitions& definitions, const Commands& commands, Diagnostics& diagnostics) {
  struct PackReport {
    FunctionTagResolver::SkippedFunction first;
    std::set<Id> skipped_ids;
  };
  FunctionTagResolver resolver(definitions, commands);
  std::map<std::string, PackReport> reports;
  for (const auto& [id, document] : definitions.sources[SourceKind::function_tag]) {
    if (document == nullptr || document.get() != definitions.sources.find(SourceKind::function_tag, id))
      continue;
    const auto& selection = resolver.select_functions(id);
    if (!selection) {
      diagnostics.report(Severity::warning, *document, 0,
                         "this function tag runs nothing: " + to_diagnostic_message(selection.error()));
      continue;
    }
    for (const auto& skipped : selection->skipped) {
      const std::string& pack = definitions.sources.find(SourceKind::function, skipped.id)->pack;
      reports.try_emplace(pack, PackReport{skipped}).first->second.skipped_ids.insert(skipped.id);
    }
  }
  for (const auto& [pack, report] : reports) {
    Diagnostic warning = report.first.cause;
    const size_t other_count = report.skipped_ids.size() - 1;
    warning.message = fmt::format(
        "function tags skip {}{}, which Millwright cannot run: {}", report.first.id.get_text(),
        other_count == 0 ? "" : fmt::format(" and {} more of its pack", other_count), warning.message);
    diagnostics.merge({std::move(warning)}, Severity::warning);
  }
}

}  // namespace millwright
