#pragma once

#include <optional>

#include "command/words.hpp"

namespace millwright {

/// Parses `X Y Z`. Each coordinate is an integer or, if `origin` is set, `~` with an optional offset.
Result<Pos> parse_position(WordSpan words, std::optional<Pos> origin);

}  // namespace millwright
