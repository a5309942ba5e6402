#pragma once

#include <string>

#include "command/command.hpp"

namespace millwright {

class Diagnostics;
class Sources;
struct Definitions;

/// Formats messages in one locale, using the packs' translations and falling back to English.
class Localizer {
public:
  /// An empty `locale` means `en_us`, which packs may also override.
  Localizer(const Definitions& definitions, std::string_view locale);

  /// Formats `error`, including its suggestion, usage syntax and function location, if any.
  std::string format_error(const Error& error) const;
  std::string_view get_feedback_template(const RegisteredCommand& command) const;

private:
  std::string_view find_template(const std::string& key, std::string_view english_text) const;

  const StringMap<std::string>* translations_;
};

/// `definitions` must outlive the result.
ErrorFormatter make_error_formatter(const Definitions& definitions, std::string_view locale);
/// Returns a formatter for the locale of the caller of `call`.
ErrorFormatter make_error_formatter(const Call& call);

/// Returns a language file with every key and its English text.
std::string generate_language_template(const Commands& commands);
/// Warns about keys in language files that start with `millwright.` but match no message.
void check_languages(const Sources& sources, const Commands& commands, Diagnostics& diagnostics);

}  // namespace millwright
