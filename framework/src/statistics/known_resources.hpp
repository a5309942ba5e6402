#pragma once

#include "machine/catalog.hpp"

namespace millwright {

/// Fails with `unknown_resource` unless a recipe, a resource tag or a resource file of `catalog` names
/// `resource`.
Result<> check_resource_known(const MachineCatalog& catalog, const Id& resource);

}  // namespace millwright
