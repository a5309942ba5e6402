#pragma once

#include <map>

#include "command/function.hpp"
#include "core/containers.hpp"

namespace millwright {

/// Selects the functions of a function tag that can run. A tag of a Minecraft pack may list functions with
/// commands that Millwright lacks; those, and the functions that call them, are skipped whole.
class FunctionTagResolver {
public:
  struct SkippedFunction {
    Id id;
    /// A problem in the function, or in one that it calls.
    Diagnostic cause;
  };
  struct Selection {
    /// In the order of the tag.
    std::vector<Id> runnable;
    std::vector<SkippedFunction> skipped;
  };

  /// Both arguments must outlive the resolver.
  FunctionTagResolver(const Definitions& definitions, const Commands& commands)
      : definitions_(definitions), commands_(commands) {}

  /// The result is cached, and is valid as long as the resolver.
  const Result<Selection>& select_functions(const Id& tag_id);

private:
  /// Adds `root` and the functions that it reaches to `problems_`.
  void inspect_reachable_functions(const Id& root);

  const Definitions& definitions_;
  const Commands& commands_;
  /// Null for a function that can run.
  HashMap<Id, std::shared_ptr<const Diagnostic>> problems_;
  std::map<Id, Result<Selection>> selections_;
};

/// Fails if the function tag `id` or one of its required entries does not exist, or if it is cyclic.
Result<std::vector<Id>> list_tag_functions(const Definitions& definitions, const Id& id);

/// Reports a warning for each invalid function tag, and one for each pack that has skipped functions.
void check_function_tags(const Definitions& definitions, const Commands& commands, Diagnostics& diagnostics);

}  // namespace millwright
