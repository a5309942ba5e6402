#pragma once

#include "assembly/definition.hpp"
#include "multiblock/instance.hpp"

namespace millwright {

struct Call;

/// Returns the assembly at the position in the first argument of `call`, or the error `no_assembly`. It is
/// the innermost one, unless the option `level` selects an enclosing one.
Result<const Assembly*> require_assembly_at_argument(const Call& call);

}  // namespace millwright
