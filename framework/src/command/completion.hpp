#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace millwright {

class Commands;

/// Returns the sorted completions of the last word of `line`, or of a new word if `line` ends with a space.
/// An option is completed as `key=`.
std::vector<std::string> get_completions(const Commands& commands, std::string_view line);

}  // namespace millwright
