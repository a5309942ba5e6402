#include "command/localizer.hpp"

#include "command/commands.hpp"
#include "core/json.hpp"
#include "simulation/definitions.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

std::string get_translation_key(const MessageTemplate& message_template) {
  return "error." + std::string(message_template.key);
}

std::string get_translation_key(const RegisteredCommand& command) {
  return "command." + join(split(command.parsed_syntax.name, ' '), ".");
}

Object collect_english_messages(const Commands& commands) {
  Object file;
  for (const auto& [name, command] : commands.get_all()) {
    if (!command->feedback.empty()) file["millwright." + get_translation_key(*command)] = command->feedback;
  }
  for (const MessageTemplate* message_template : MessageTemplate::get_all())
    file["millwright." + get_translation_key(*message_template)] = message_template->english_text;
  return file;
}

}  // namespace

Localizer::Localizer(const Definitions& definitions, std::string_view locale)
    : translations_(find_or_null(definitions.languages, locale.empty() ? "en_us" : locale)) {}

std::string_view Localizer::find_template(const std::string& key, std::string_view english_text) const {
  const std::string* translated = translations_ != nullptr ? find_or_null(*translations_, key) : nullptr;
  return translated != nullptr ? *translated : english_text;
}

std::string Localizer::format_error(const Error& error) const {
  const auto translate = [&](const Error& source_error) {
    return source_error.message(find_template(get_translation_key(*source_error.message_template),
                                              source_error.message_template->english_text));
  };
  std::string text = translate(error);
  if (!error.suggestion.empty()) {
    text = translate(fail<"hint.suggestion", "{0}; did you mean '{1}'?">(text, error.suggestion).value());
  }
  if (const Value* usage = error.details != nullptr ? error.details->find("usage") : nullptr) {
    text = translate(fail<"hint.usage", "{0} (usage: {1})">(text, *usage->get<std::string>()).value());
  }
  if (const Value* function = error.details != nullptr ? error.details->find("function") : nullptr) {
    text = translate(fail<"hint.function", "In {1}, line {2}: {0}">(
                         text, *function->get<std::string>(), *error.details->find("line")->get<int64_t>())
                         .value());
  }
  return text;
}

std::string_view Localizer::get_feedback_template(const RegisteredCommand& command) const {
  return translations_ != nullptr ? find_template(get_translation_key(command), command.feedback)
                                  : command.feedback;
}

ErrorFormatter make_error_formatter(const Definitions& definitions, std::string_view locale) {
  const Localizer localizer(definitions, locale);
  return [localizer](const Error& error) { return localizer.format_error(error); };
}

ErrorFormatter make_error_formatter(const Call& call) {
  return make_error_formatter(*call.simulation.get_definitions(), call.caller.locale);
}

std::string generate_language_template(const Commands& commands) {
  return to_pretty_json(collect_english_messages(commands));
}

void check_languages(const Sources& sources, const Commands& commands, Diagnostics& diagnostics) {
  if (sources[SourceKind::language].empty()) return;
  const Object english_messages = collect_english_messages(commands);
  for (const auto& [id, document] : sources[SourceKind::language]) {
    const Object* translations = document != nullptr ? document->root.get<Object>() : nullptr;
    if (translations == nullptr) continue;
    for (const Member& translation : translations->members) {
      if (!translation.key.starts_with("millwright.") || english_messages.find(translation.key) != nullptr)
        continue;
      diagnostics.report(
          Severity::warning, *document, translation.key_offset,
          "no message has the key '" + translation.key + "'; the command 'locale template' lists them");
    }
  }
}

}  // namespace millwright
