#pragma once

#include <optional>

#include "signal/signals.hpp"

namespace millwright {

/// Converts `control` to its form in the public API.
inline std::optional<bool> to_signal_input(Control control) {
  if (control == Control::unwired) return std::nullopt;
  return control == Control::on;
}

}  // namespace millwright
