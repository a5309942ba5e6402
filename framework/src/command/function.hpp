#pragma once

#include <deque>

#include "command/words.hpp"
#include "simulation/sources.hpp"

namespace millwright {

class Commands;
struct Definitions;

/// A `.mcfunction` file, split into commands and words. As in Minecraft, a line that ends in a backslash
/// continues on the next line, and a line that contains `$(name)` may start with `$`.
struct Function {
  struct Line {
    /// 1-based.
    size_t number;
    /// The byte offset of the command in the file.
    size_t offset;
    std::string_view text;
    Result<Words> words;
  };

  /// Stops parsing one command past the chain limit, because later commands could never run.
  Function(Id id, std::shared_ptr<const Document> document);

  Id id;
  std::shared_ptr<const Document> document;
  std::vector<Line> lines;

private:
  /// Owns the text of the commands that differ from their source, such as joined lines.
  std::deque<std::string> rewritten_lines_;
};

/// Replaces each `$(name)` in `word` with its value from `arguments`. Substituted text is not parsed again.
Result<std::string> substitute_arguments(std::string_view word, const Object& arguments);

/// Returns the sorted ids of the functions under `test/`.
std::vector<Id> find_test_functions(const Sources& sources);

/// The argument of `function`: `ID` or `#TAG`.
struct FunctionReference {
  static Result<FunctionReference> parse(std::string_view word);

  Id id;
  bool is_tag;
};

/// Validates the functions that hooks, tests and function tags call, directly or transitively. Only those of
/// hooks can cause errors. Other functions may target Minecraft and are not checked. Only the declarations of
/// `commands` are used. Blocks and tags are also validated, unless `definitions` is null.
void check_functions(const Sources& sources, const Definitions* definitions, const Commands& commands,
                     Diagnostics& diagnostics);
/// Validates the test `id` and the functions that it calls.
void check_test_function(const Definitions& definitions, const Commands& commands, const Id& id,
                         Diagnostics& diagnostics);
/// Validates only the function `id`, at the permission level of hooks. Returns the functions that it calls.
std::vector<Id> check_hook_function(const Definitions& definitions, const Commands& commands, const Id& id,
                                    Diagnostics& diagnostics);

}  // namespace millwright
