#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/containers.hpp"
#include "core/id.hpp"
#include "millwright/command.hpp"
#include "millwright/geometry.hpp"
#include "millwright/value.hpp"

namespace millwright {

/// The meaning of an upper-case word in a command's syntax.
struct Placeholder {
  /// A position is `X Y Z`, or `X,Y,Z` in an option. Text is the rest of the line, verbatim. A duration is
  /// an integer count of ticks, which may be written with a unit.
  enum class Type : uint8_t { word, text, position, integer, duration, decimal, boolean, id };

  Type type = Type::word;
  std::string help;
  /// Returns the completion candidates.
  std::function<std::vector<std::string>()> get_candidates;
  int64_t min = 0;
  int64_t max = INT64_MAX;
};
using Placeholders = std::map<std::string, Placeholder, std::less<>>;

/// The declaration of one argument.
struct Slot {
  /// The token in the syntax string, such as `POS` or `on|off`.
  std::string token;
  /// Null for a choice.
  const Placeholder* placeholder = nullptr;
  std::vector<std::string> choices;
  /// The key of an option.
  std::string key;
  bool optional = false;
  /// The slot is required if the previous slot is filled, and skipped otherwise.
  bool depends_on_previous = false;
  /// The slot consumes all words up to the options.
  bool variadic = false;
};

/// The parsed syntax of a command, such as `power switch POS on|off [by=NAME]`. Leading lower-case words are
/// the name. Placeholders and choices follow, optional if in brackets: `[insert|extract JOULES]` requires
/// both or neither, and `PREFIX...` is variadic. Options come last.
struct Syntax {
  /// Throws std::invalid_argument if `text` uses a placeholder that is not in `placeholders`.
  Syntax(std::string_view text, const Placeholders& placeholders);

  /// Returns whether `word` can be part of a name: it is not a placeholder, choice or optional argument.
  static bool is_name_word(std::string_view word);

  std::string name;
  /// The positional slots, followed by the options.
  std::vector<Slot> slots;
  size_t positional_count = 0;
};

}  // namespace millwright
