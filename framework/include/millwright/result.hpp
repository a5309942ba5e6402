#pragma once

// The error model, and the conversion of values to the text of messages.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tl/expected.hpp>

namespace millwright {

class Value;

// An enum that appears in files or commands declares its names next to it, in enumerator order:
//
//   enum class Axis { x, y, z };
//   constexpr auto get_enum_names(Axis) { return make_names("x", "y", "z"); }

template <class... Text>
constexpr std::array<std::string_view, sizeof...(Text)> make_names(Text... text) {
  return {text...};
}

template <class Enum>
concept NamedEnum = requires(Enum value) {
  get_enum_names(value);
};

template <NamedEnum Enum>
inline constexpr auto enum_names = get_enum_names(Enum{});

template <NamedEnum Enum>
constexpr std::string_view get_enum_name(Enum value) {
  return enum_names<Enum>[static_cast<size_t>(value)];
}

/// Returns the enumerator called `name`, or nullopt if there is none.
template <NamedEnum Enum>
constexpr std::optional<Enum> parse_enum(std::string_view name) {
  const auto& names = enum_names<Enum>;
  for (size_t index = 0; index < names.size(); ++index) {
    if (names[index] == name) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

/// The English template of a translatable message. `key` is an error code, optionally followed by a dot and a
/// qualifier.
struct MessageTemplate {
  MessageTemplate(std::string_view key, std::string_view english_text) noexcept;
  /// Returns every template in the program, sorted by key. The list is complete before main and constant
  /// afterwards.
  static std::vector<const MessageTemplate*> get_all();

  std::string_view key;
  std::string_view english_text;
  const MessageTemplate* next;
};

/// The reason that a request failed. A function that returns an Error has changed nothing.
struct Error {
  const MessageTemplate* message_template;
  /// The values of the placeholders {0}, {1}...
  std::vector<std::string> arguments;
  /// The suggested correction of a misspelled name, or empty.
  std::string suggestion;
  /// An object with additional fields for clients, or null.
  std::shared_ptr<const Value> details;

  /// Returns the stable error code, such as `out_of_world`.
  std::string_view code() const { return message_template->key.substr(0, message_template->key.find('.')); }
  /// Formats the message in English, or with `pattern`. The result does not include the suggestion.
  std::string message() const { return message(message_template->english_text); }
  std::string message(std::string_view pattern) const;
};

/// The value of a call that succeeded, or the Error of one that failed.
template <class T = void>
using Result = tl::expected<T, Error>;
using Failure = tl::unexpected<Error>;

/// A string literal as a template argument of `fail`.
template <size_t size>
struct StringLiteral {
  constexpr StringLiteral(const char (&literal)[size]) { std::copy_n(literal, size, text); }
  char text[size]{};
};

template <StringLiteral key, StringLiteral english_text>
inline const MessageTemplate registered_template{key.text, english_text.text};

/// Formats a value as commands and messages write it. Other headers add overloads for their types.
inline std::string to_text(std::string_view text) {
  return std::string(text);
}
std::string to_text(std::integral auto number) {
  return std::to_string(number);
}
std::string to_text(NamedEnum auto value) {
  return std::string(get_enum_name(value));
}

/// Creates a failure: `return fail<"no_structure", "There is no structure at {0}">(pos);`
template <StringLiteral key, StringLiteral english_text>
Failure fail(const auto&... arguments) {
  return Failure(Error{&registered_template<key, english_text>, {to_text(arguments)...}});
}

/// Propagates the error of `failed_result`.
template <class T>
Failure fail(const Result<T>& failed_result) {
  return Failure(failed_result.error());
}

}  // namespace millwright
