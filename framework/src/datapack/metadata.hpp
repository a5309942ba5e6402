#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/diagnostics.hpp"

namespace millwright {

/// The fields of `pack.mcmeta` that Millwright uses.
struct PackMetadata {
  std::string description;
  /// The directories of the overlays that apply. A later one overrides an earlier one.
  std::vector<std::string> overlays;
  std::vector<std::string> open_namespaces;

  /// Whether the pack's files mean something else without this metadata.
  bool affects_definitions() const { return !overlays.empty() || !open_namespaces.empty(); }
};

/// Parses `bytes`, the content of `file`. Only the `millwright` section can cause errors; any other problem
/// is a warning.
PackMetadata read_pack_metadata(const std::string& file, std::string_view bytes, Diagnostics& diagnostics);

}  // namespace millwright
