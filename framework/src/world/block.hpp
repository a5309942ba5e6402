#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/id.hpp"
#include "core/orientation.hpp"

namespace millwright {

using Properties = std::map<std::string, std::string, std::less<>>;

/// A block id with properties, such as `demo:pipe[axis=x]`.
struct Block {
  Id id;
  Properties properties;

  /// Checks only the syntax. BlockTypes::validate checks that the block and its properties exist.
  static Result<Block> parse(std::string_view text);
  friend bool operator==(const Block&, const Block&) = default;
};

std::string to_text(const Block& block);

/// Checks that `token` is a valid property name or value.
Result<> validate_property_token(std::string_view token);

/// Whether `id` is `air`, `cave_air` or `void_air`.
bool is_air_block(const Id& id);

}  // namespace millwright
