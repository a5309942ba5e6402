#pragma once

namespace millwright {

struct Compilation;

/// Warns about watts that read a stat which no definition provides, because they would silently be 0. Call it
/// after every system has been compiled.
void check_stats(Compilation& compilation);

}  // namespace millwright
