#pragma once

#include <functional>
#include <span>

#include "simulation/definitions.hpp"
#include "world/ingredient.hpp"

namespace millwright {

/// The state of one `compile` call, passed to each system's compile step. Earlier steps have filled in their
/// part of `result`, omitting definitions that had errors.
struct Compilation {
  Definitions& result;
  Diagnostics& diagnostics;
  IngredientReader ingredients;

  /// Calls `visitor` for each readable document of `kind`, in id order.
  void for_each_document(SourceKind kind, const std::function<void(const Id&, const Field& root)>& visitor);
  /// Records the fingerprint and `hooks` field of a definition that was just read. The fingerprint covers
  /// `input_hash` and the tags of the ingredients read since the last call. `hook_names` lists the allowed
  /// hooks. Returns a hash that also covers the property defaults that the ingredients depend on.
  Hash record_definition(SourceKind kind, const Id& id, const Field& root,
                         std::span<const std::string_view> hook_names, Hash input_hash = {});
};

}  // namespace millwright
