#include "assembly/nesting.hpp"

#include <fmt/core.h>

#include "core/containers.hpp"

namespace millwright {
namespace {

/// A depth-first search that computes levels. Its stack is explicit, because a pack may chain any number of
/// definitions.
class NestingCheck {
public:
  static constexpr int level_in_progress = 0;
  static constexpr int level_invalid = -1;

  explicit NestingCheck(const AssemblyDefinitions& definitions) {
    for (const auto& [id, definition] : definitions.by_id) {
      if (!levels.contains(id)) push_frame(*definition);
      while (!stack_.empty()) advance_search(definitions);
    }
  }

  std::map<Id, int> levels;
  std::vector<NestingError> errors;

private:
  struct Frame {
    const AssemblyDefinition* definition;
    size_t next_role = 0;
    int level = 1;
  };

  void push_frame(const AssemblyDefinition& definition) {
    levels.emplace(definition.id, level_in_progress);
    stack_.push_back({&definition});
  }

  void advance_search(const AssemblyDefinitions& definitions) {
    Frame& frame = stack_.back();
    const AssemblyDefinition& definition = *frame.definition;
    if (frame.next_role == definition.roles.size()) {
      levels.at(definition.id) = frame.level;
      stack_.pop_back();
      return;
    }
    const Role& role = definition.roles[frame.next_role];
    if (role.is_assembly) {
      const auto* child = find_or_null(definitions.by_id, role.definition);
      if (child != nullptr && !levels.contains(role.definition)) return push_frame(**child);
      apply_child_level(frame, role, child != nullptr ? levels.at(role.definition) : level_invalid);
    }
    ++frame.next_role;
  }

  void apply_child_level(Frame& frame, const Role& role, int child_level) {
    const Id& id = frame.definition->id;
    if (child_level == level_in_progress) {
      errors.push_back({id, role.name,
                        fmt::format("the role '{}' makes a cycle, in which an assembly contains itself: {}",
                                    role.name, format_cycle(role.definition))});
    } else if (child_level == AssemblyDefinition::max_level) {
      errors.push_back({id, role.name,
                        fmt::format("the role '{}' gives {} {} levels of assemblies; at most {} are allowed",
                                    role.name, id.get_text(), child_level + 1, child_level)});
    }
    const bool is_valid =
        frame.level != level_invalid && child_level >= 1 && child_level < AssemblyDefinition::max_level;
    frame.level = is_valid ? std::max(frame.level, child_level + 1) : level_invalid;
  }

  /// Formats the path from `start` to the top of the stack and back. The middle of a long path is omitted.
  std::string format_cycle(const Id& start) const {
    std::vector<std::string> names{start.get_text()};
    for (auto frame = stack_.rbegin(); frame->definition->id != start; ++frame) {
      if (names.size() > size_t{AssemblyDefinition::max_level}) {
        names.emplace_back("...");
        break;
      }
      names.push_back(frame->definition->id.get_text());
    }
    names.push_back(start.get_text());
    std::ranges::reverse(names);
    return join(names, " -> ");
  }

  std::vector<Frame> stack_;
};

}  // namespace

std::vector<NestingError> remove_invalid_nesting(AssemblyDefinitions& definitions) {
  NestingCheck check(definitions);
  std::erase_if(definitions.by_id, [&](const auto& entry) {
    return check.levels.at(entry.first) == NestingCheck::level_invalid;
  });
  return std::move(check.errors);
}

InnerDefinitions collect_inner_definitions(const AssemblyDefinitions& definitions,
                                           const AssemblyDefinition& definition) {
  InnerDefinitions inner_definitions;
  std::vector<const AssemblyDefinition*> stack{&definition};
  while (!stack.empty()) {
    const AssemblyDefinition& parent = *stack.back();
    stack.pop_back();
    for (const Role& role : parent.roles) {
      if (!role.is_assembly) inner_definitions.multiblocks.insert(role.definition);
      if (role.is_assembly && inner_definitions.assemblies.insert(role.definition).second)
        stack.push_back(definitions.by_id.at(role.definition).get());
    }
  }
  return inner_definitions;
}

}  // namespace millwright
