#include "world/block.hpp"

namespace millwright {

Result<> validate_property_token(std::string_view token) {
  const auto is_allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_' || c == '-' || c == '.';
  };
  if (!token.empty() && token.size() <= Id::max_length && std::ranges::all_of(token, is_allowed)) return {};
  return fail<"invalid_block.word",
              "'{0}' cannot name a property or its value: use a-z, 0-9, '_', '-' and '.'">(token);
}

Result<Block> Block::parse(std::string_view text) {
  const size_t bracket_index = text.find('[');
  auto id = Id::parse(trim(text.substr(0, bracket_index)));
  if (!id) return fail(id);
  Block block{std::move(*id)};
  if (bracket_index == std::string_view::npos) return block;

  const auto make_syntax_error = [&] {
    return fail<"invalid_block", "'{0}' is not a block: write namespace:name[property=value,...]">(text);
  };
  if (!text.ends_with(']')) return make_syntax_error();
  const std::string property_list =
      to_lowercase(trim(text.substr(bracket_index + 1, text.size() - bracket_index - 2)));
  if (property_list.empty()) return block;
  for (const std::string_view pair : split(property_list, ',')) {
    const auto tokens = split(pair, '=');
    if (tokens.size() != 2) return make_syntax_error();
    for (const std::string_view token : tokens) {
      if (const auto status = validate_property_token(trim(token)); !status) return fail(status);
    }
    if (!block.properties.emplace(trim(tokens[0]), trim(tokens[1])).second) {
      return fail<"invalid_block.repeat", "The property '{0}' is given twice">(trim(tokens[0]));
    }
  }
  return block;
}

std::string to_text(const Block& block) {
  std::string text = block.id.get_text();
  for (char separator = '['; const auto& [name, value] : block.properties) {
    text.append(1, separator).append(name).append(1, '=').append(value);
    separator = ',';
  }
  if (!block.properties.empty()) text += ']';
  return text;
}

bool is_air_block(const Id& id) {
  const std::string_view text = id.get_text();
  return text == "minecraft:air" || text == "minecraft:cave_air" || text == "minecraft:void_air";
}

}  // namespace millwright
