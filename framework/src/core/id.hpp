#pragma once

#include <string>

#include "core/error.hpp"
#include "core/text.hpp"
#include "millwright/value.hpp"

namespace millwright {

/// Returns the key of the ordered `map` that is the likely correction of `unknown_id`, or an empty string.
template <class Map>
std::string suggest_id(const Id& unknown_id, const Map& map) {
  SpellChecker checker(unknown_id.get_text());
  for (const auto& [id, value] : map) {
    if (id.get_path() == unknown_id.get_path()) return id.get_text();
    checker.add_candidate(id.get_text());
  }
  return checker.get_suggestion();
}

}  // namespace millwright
