#pragma once

#include "simulation/compilation.hpp"

namespace millwright {

/// Reads the tag files of one kind. The errors of a file matter only if something uses its tag, so they are
/// held until `report_errors`.
class TagCompiler {
public:
  /// Reads into `tags` and reports warnings. The invalid parts of a file are omitted, to avoid cascading
  /// errors in the definitions that use it.
  TagCompiler(Compilation& compilation, SourceKind kind, TagRegistry& tags);

  /// The errors of the tags that `used_tags` reach are errors. The others are warnings, and make every later
  /// use of their tag fail.
  void report_errors(std::vector<Id> used_tags = {});

private:
  Diagnostics& diagnostics_;
  TagRegistry& tags_;
  /// Has an entry for each file with errors.
  std::multimap<Id, std::vector<Diagnostic>> errors_by_tag_;
};

}  // namespace millwright
