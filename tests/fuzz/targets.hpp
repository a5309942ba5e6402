#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace millwright {

using Seeds = std::vector<std::string>;

/// A parser entry point that accepts arbitrary fuzzer input.
struct FuzzTarget {
  std::string_view name;
  /// Returns whether `input` was accepted. An exception or crash indicates a bug.
  bool (*run)(std::string_view input);
  /// Returns valid inputs for the initial corpus.
  Seeds (*create_seeds)();
};

extern const FuzzTarget commands_target, sessions_target, request_parser_target, rcon_target;
extern const FuzzTarget packs_target;
extern const FuzzTarget nbt_target, litematic_target, blobs_target;

inline constexpr std::array fuzz_targets{&commands_target,  &sessions_target, &request_parser_target,
                                         &rcon_target,      &packs_target,    &nbt_target,
                                         &litematic_target, &blobs_target};

inline void require_invariant(bool condition, const char* description) {
  if (!condition) throw std::logic_error(description);
}

}  // namespace millwright
