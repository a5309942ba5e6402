#pragma once

#include "command/words.hpp"

namespace millwright {

/// The first word of a command's name, and the number of input words that it spans.
struct FamilyName {
  std::string_view name;
  size_t word_count = 1;
};

/// Resolves MultiLib's aliases: `multilib assembly ...` is `assembly ...`, and `multilib ...` is `multiblock
/// ...`. Precondition: `words` is not empty.
inline FamilyName parse_family_name(WordSpan words) {
  if (words[0] != "multilib") return {words[0]};
  return words.size() > 1 && words[1] == "assembly" ? FamilyName{"assembly", 2} : FamilyName{"multiblock"};
}

}  // namespace millwright
