#pragma once

namespace millwright {

struct Compilation;

/// Reads the resources and their tags, the `store`, `stores` and `pipe` sections of every block, and every
/// recipe.
void compile_machines(Compilation& compilation);

}  // namespace millwright
