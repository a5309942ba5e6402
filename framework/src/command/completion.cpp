#include "command/completion.hpp"

#include "command/commands.hpp"
#include "command/family_name.hpp"

namespace millwright {
namespace {

using Candidates = std::vector<std::string>;

void add_value_candidates(const Slot& slot, const std::string& prefix, Candidates& candidates) {
  const bool has_candidates = slot.placeholder != nullptr && slot.placeholder->get_candidates;
  for (const std::string& value : has_candidates ? slot.placeholder->get_candidates() : slot.choices) {
    candidates.push_back(prefix + value);
  }
}

void add_name_candidates(const Commands& commands, WordSpan preceding_words, Candidates& candidates) {
  const FamilyName family = preceding_words.empty() ? FamilyName() : parse_family_name(preceding_words);
  if (preceding_words.size() == 1 && family.name != preceding_words[0]) candidates.emplace_back("assembly");
  const size_t next_word_index = preceding_words.size() + 1 - family.word_count;
  for (const auto& [name, command] : commands.get_all()) {
    const auto [first, second] = split_command_name(name);
    // The commands of a family are consecutive.
    if (next_word_index == 0 && (candidates.empty() || candidates.back() != first))
      candidates.emplace_back(first);
    if (next_word_index == 1 && first == family.name && !second.empty()) candidates.emplace_back(second);
  }
}

Candidates collect_candidates(const Commands& commands, WordSpan preceding_words,
                              std::string_view partial_word) {
  Candidates candidates;
  add_name_candidates(commands, preceding_words, candidates);
  const auto match = commands.find(preceding_words);
  if (!match) return candidates;
  const Syntax& syntax = match->command->parsed_syntax;
  size_t word_index = match->name_word_count;
  for (const Slot& slot : std::span(syntax.slots).first(syntax.positional_count)) {
    if (slot.token == "COMMAND" && word_index <= preceding_words.size())
      return collect_candidates(commands, preceding_words.subspan(word_index), partial_word);
    const size_t width =
        slot.placeholder != nullptr && slot.placeholder->type == Placeholder::Type::position ? 3 : 1;
    if (slot.variadic || word_index + width > preceding_words.size()) {
      add_value_candidates(slot, "", candidates);
      if (!slot.optional) return candidates;
      break;
    }
    word_index += width;
  }
  for (const Slot& option : std::span(syntax.slots).subspan(syntax.positional_count)) {
    const std::string prefix = option.key + '=';
    if (partial_word.starts_with(prefix)) {
      add_value_candidates(option, prefix, candidates);
    } else {
      candidates.push_back(prefix);
    }
  }
  return candidates;
}

}  // namespace

std::vector<std::string> get_completions(const Commands& commands, std::string_view line) {
  const auto words = Words::parse(line);
  if (!words) return {};
  const WordSpan all_words = words->get_all();
  const bool starts_new_word = all_words.empty() || line.ends_with(' ');
  const std::string_view partial_word = starts_new_word ? "" : all_words.back();
  Candidates candidates = collect_candidates(
      commands, all_words.first(all_words.size() - (starts_new_word ? 0 : 1)), partial_word);
  std::erase_if(candidates,
                [&](const std::string& candidate) { return !candidate.starts_with(partial_word); });
  sort_unique(candidates);
  return candidates;
}

}  // namespace millwright
