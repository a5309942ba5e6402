#include "command/arguments.hpp"

#include <charconv>
#include <cmath>

#include "simulation/editor.hpp"

namespace millwright {
namespace {

using Type = Placeholder::Type;

/// Returns the key of a word such as `limit=5`, or an empty string if `word` is not an option.
std::string_view parse_option_key(std::string_view word) {
  const size_t end = word.find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
  return end != std::string_view::npos && word[end] == '=' ? word.substr(0, end) : std::string_view();
}

Result<Argument> parse_choice(const std::vector<std::string>& choices, std::string_view word) {
  const auto it = std::ranges::find(choices, to_lowercase(word));
  if (it != choices.end()) return std::string_view(*it);
  return add_suggestion(
      check_spelling(word, choices).get_suggestion(),
      fail<"invalid_argument.choice", "Expected {0}, not '{1}'">(join(choices, " or "), word));
}

/// Returns a number of ticks. As in Minecraft, a number with a unit is rounded to the nearest tick.
std::optional<int64_t> parse_duration(std::string_view word) {
  const int ticks_per_unit = word.ends_with('d') ? 24'000 : word.ends_with('s') ? 20 : 1;
  if (ticks_per_unit == 1 && !word.ends_with('t')) return parse_integer(word);
  word.remove_suffix(1);
  double count = 0;
  const auto [end, error] =
      std::from_chars(word.data(), word.data() + word.size(), count, std::chars_format::fixed);
  const bool is_valid =
      error == std::errc() && end == word.data() + word.size() && std::abs(count) <= INT32_MAX;
  return is_valid ? std::optional<int64_t>(std::llround(count * ticks_per_unit)) : std::nullopt;
}

Result<Argument> parse_word(const Slot& slot, std::string_view word, std::optional<Pos> origin) {
  if (slot.placeholder == nullptr) return parse_choice(slot.choices, word);
  const Placeholder& placeholder = *slot.placeholder;
  switch (placeholder.type) {
    case Type::position: return parse_position(split(word, ','), origin);
    case Type::decimal: return Decimal::parse(word);
    case Type::id: return Id::parse(word);
    case Type::boolean: {
      static const std::vector<std::string> booleans{"true", "false"};
      return parse_choice(booleans, word).map([](const Argument& choice) {
        return Argument(std::get<std::string_view>(choice) == "true");
      });
    }
    case Type::duration:
    case Type::integer: {
      const auto integer = placeholder.type == Type::duration ? parse_duration(word) : parse_integer(word);
      if (integer && *integer >= placeholder.min && *integer <= placeholder.max) return *integer;
      return fail<"invalid_argument.integer", "{0} must be a whole number from {1} to {2}, not '{3}'">(
          slot.key.empty() ? slot.token : slot.key, placeholder.min, placeholder.max, word);
    }
    default:
      if (slot.key.empty() || slot.token != "NAME") return word;
      return check_name_length(slot.key, word).map([&] { return Argument(word); });
  }
}

}  // namespace

Result<Pos> parse_position(WordSpan words, std::optional<Pos> origin) {
  if (words.size() != 3) {
    return fail<"invalid_argument.position", "A position is three whole numbers, not '{0}'">(
        join(words, " "));
  }
  Pos pos = origin.value_or(Pos{});
  for (size_t index = 0; int32_t * axis : {&pos.x, &pos.y, &pos.z}) {
    const std::string_view word = words[index++];
    const bool relative = word.starts_with('~');
    if (relative && !origin) return fail<"invalid_argument.relative", "~ works only in functions">();
    const auto integer = word == "~" ? 0 : parse_integer(word.substr(relative ? 1 : 0));
    if (!integer)
      return fail<"invalid_argument.coordinate", "A coordinate is a whole number, not '{0}'">(word);
    constexpr int64_t coordinate_limit = 1'000'000'000;
    *axis = static_cast<int32_t>(std::clamp(*integer, -coordinate_limit, coordinate_limit) +
                                 (relative ? *axis : 0));
  }
  if (!world_bounds.contains(pos)) return fail(check_in_world(Box::from_pos(pos)));
  return pos;
}

Arguments::Arguments(const Syntax& syntax) : syntax_(syntax), values_(syntax.slots.size()) {}

Result<> Arguments::parse(Words& words, size_t first, std::optional<Pos> origin) {
  WordSpan remaining_words = words.get_all().subspan(first);
  const bool has_options = syntax_.positional_count < syntax_.slots.size();
  const auto is_option = [&](std::string_view word) {
    return has_options && !parse_option_key(word).empty();
  };
  for (size_t index = 0; index < syntax_.positional_count; ++index) {
    const Slot& slot = syntax_.slots[index];
    if (slot.depends_on_previous
            ? values_[index - 1].index() == 0
            : slot.optional && (remaining_words.empty() || is_option(remaining_words[0]))) {
      continue;
    }
    if (remaining_words.empty()) return fail<"usage.missing", "{0} is missing">(slot.token);
    const Type type = slot.placeholder != nullptr ? slot.placeholder->type : Type::word;
    size_t consumed_count = 1;
    Argument& value = values_[index];
    if (slot.variadic) {
      consumed_count = std::find_if(remaining_words.begin() + 1, remaining_words.end(), is_option) -
                       remaining_words.begin();
      value = remaining_words.first(consumed_count);
    } else if (type == Type::text) {
      consumed_count = remaining_words.size();
      value = words.get_remaining_text(words.get_all().size() - consumed_count);
    } else if (type == Type::position) {
      consumed_count = std::min<size_t>(3, remaining_words.size());
      const Result<Pos> pos = parse_position(remaining_words.first(consumed_count), origin);
      if (!pos) return fail(pos);
      value = *pos;
    } else {
      Result<Argument> word = parse_word(slot, remaining_words[0], origin);
      if (!word) return fail(word);
      value = std::move(*word);
    }
    remaining_words = remaining_words.subspan(consumed_count);
  }
  return parse_options(remaining_words, origin);
}

Result<> Arguments::parse_options(WordSpan words, std::optional<Pos> origin) {
  const auto options = std::span(syntax_.slots).subspan(syntax_.positional_count);
  for (const std::string_view word : words) {
    const std::string_view key = parse_option_key(word);
    if (key.empty()) return fail<"usage.surplus", "'{0}' is one argument too many">(word);
    const auto slot = std::ranges::find(options, key, &Slot::key);
    if (slot == options.end()) {
      SpellChecker checker(key);
      for (const Slot& option : options) checker.add_candidate(option.key);
      return add_suggestion(checker.get_suggestion(), fail<"usage.option", "Unknown option '{0}'">(key));
    }
    Argument& argument = values_[syntax_.positional_count + (slot - options.begin())];
    if (argument.index() != 0) return fail<"usage.repeated", "The option '{0}' is given twice">(key);
    auto value = parse_word(*slot, word.substr(key.size() + 1), origin);
    if (!value) return fail(value);
    argument = std::move(*value);
  }
  for (size_t index = syntax_.positional_count + 1; index < values_.size(); ++index) {
    const Slot& slot = syntax_.slots[index];
    if (slot.depends_on_previous && (values_[index].index() == 0) != (values_[index - 1].index() == 0)) {
      return fail<"usage.pair", "The options '{0}' and '{1}' go together">(syntax_.slots[index - 1].key,
                                                                           slot.key);
    }
  }
  return {};
}

void Arguments::set_default_option(std::string_view key, std::string_view value) {
  const auto slot = std::ranges::find(syntax_.slots, key, &Slot::key);
  if (slot != syntax_.slots.end() && values_[slot - syntax_.slots.begin()].index() == 0)
    values_[slot - syntax_.slots.begin()] = value;
}

const Argument& Arguments::get_option(std::string_view key) const {
  const auto options = syntax_.slots.begin() + syntax_.positional_count;
  return values_.at(std::ranges::find(options, syntax_.slots.end(), key, &Slot::key) - syntax_.slots.begin());
}

}  // namespace millwright
