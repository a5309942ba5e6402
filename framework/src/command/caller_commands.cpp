#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/localizer.hpp"
#include "simulation/definitions.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

constexpr std::string_view default_locale = "en_us";

std::vector<std::string> list_locales(const Simulation& simulation) {
  std::vector<std::string> locales{std::string(default_locale)};
  for (const auto& [locale, translations] : simulation.get_definitions()->languages)
    locales.push_back(locale);
  sort_unique(locales);
  return locales;
}

Result<Value> handle_format(Call& call) {
  call.caller.format = call.get<Format>(0);
  return Object().with("format", call.caller.format);
}

Result<Value> handle_level(Call& call) {
  const auto level = call.get<int64_t>(0);
  if (level > call.caller.level) {
    return fail<"permission_denied.raise", "The level can only be lowered, and it is {0}">(call.caller.level);
  }
  call.caller.level = static_cast<int>(level);
  return Object().with("level", level);
}

Result<Value> handle_locale(Call& call) {
  std::string locale = to_lowercase(call.get_text(0));
  std::ranges::replace(locale, '-', '_');
  const auto locales = list_locales(call.simulation);
  if (!contains(locales, locale)) {
    return add_suggestion(
        check_spelling(locale, locales).get_suggestion(),
        fail<"unknown_locale", "No pack has the locale '{0}'; there are {1}">(locale, join(locales)));
  }
  call.caller.locale = locale;
  return Object().with("locale", locale);
}

}  // namespace

void add_caller_commands(Commands& commands) {
  commands.add_placeholder("LEVEL",
                           {Placeholder::Type::integer, "A permission level, from 0 to 4.", {}, 0, 4});
  commands.add_placeholder("LOCALE",
                           {Placeholder::Type::word, "The name of a language file, such as `de_de`.",
                            [&commands] { return list_locales(commands.get_simulation()); }});
  commands.add({.syntax = "format text|color|json",
                .help = "Chooses how this connection's replies are written.",
                .feedback = "Replies are now {format}",
                .access = Access::read_only,
                .level = 0,
                .is_transactional = false,
                .run = handle_format});
  commands.add({.syntax = "level LEVEL",
                .help = "Lowers this connection's permission level permanently.",
                .feedback = "The permission level is now {level}",
                .access = Access::read_only,
                .level = 0,
                .is_transactional = false,
                .run = handle_level});
  commands.add({.syntax = "locale LOCALE",
                .help = "Chooses the language of this connection's messages.",
                .feedback = "The locale is now {locale}",
                .access = Access::read_only,
                .level = 0,
                .is_transactional = false,
                .run = handle_locale});
  commands.add({.syntax = "locale template",
                .help = "Gives every message in English, as a language file to translate.",
                .access = Access::read_only,
                .run = [](Call& call) {
                  return Value(Object().with("text", generate_language_template(call.commands)));
                }});
}

}  // namespace millwright
