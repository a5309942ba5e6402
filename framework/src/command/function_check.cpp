#include <set>

#include "command/commands.hpp"
#include "command/function.hpp"
#include "command/function_run.hpp"
#include "command/function_tags.hpp"
#include "simulation/definitions.hpp"
#include "simulation/simulation.hpp"
#include "world/ingredient.hpp"

namespace millwright {
namespace {

/// Reads the source documents, so that hooks are validated even if their definitions have errors.
std::vector<Id> find_hook_functions(const Sources& sources) {
  std::vector<Id> functions;
  for (const SourceKind kind : {SourceKind::block, SourceKind::multiblock, SourceKind::assembly}) {
    for (const auto& [id, document] : sources[kind]) {
      const Value* hooks = document != nullptr ? document->root.find("hooks") : nullptr;
      if (hooks == nullptr || hooks->get<Object>() == nullptr) continue;
      for (const Member& hook : hooks->get<Object>()->members) {
        const auto* text = is_comment_key(hook.key) ? nullptr : hook.value.get<std::string>();
        if (const auto function = Id::parse(text != nullptr ? trim(*text) : ""))
          functions.push_back(*function);
      }
    }
  }
  return functions;
}

/// Validates a set of functions and all functions that they call.
class FunctionValidator {
public:
  FunctionValidator(const Sources& sources, const Definitions* definitions, const Commands& commands,
                    int level, Diagnostics& diagnostics)
      : sources_(sources),
        definitions_(definitions),
        commands_(commands),
        level_(level),
        diagnostics_(diagnostics) {}

  /// Skips the functions in `visited`, and adds the others to it.
  void validate_reachable(std::vector<Id> pending, std::set<Id>& visited) {
    while (!pending.empty()) {
      const Id id = std::move(pending.back());
      pending.pop_back();
      if (visited.insert(id).second) std::ranges::move(validate_function(id), std::back_inserter(pending));
    }
  }

  /// Returns the functions that `id` calls.
  std::vector<Id> validate_function(const Id& id) {
    const auto* document = find_or_null(sources_[SourceKind::function], id);
    if (document == nullptr || *document == nullptr) return {};
    if (const Document& file = **document; !file.decode_error.empty()) {
      diagnostics_.report(Severity::error, file, file.text.size(), file.decode_error);
      return {};
    }
    const Function function(id, *document);
    for (const Function::Line& line : function.lines) validate_line(function, line);
    if (std::ssize(function.lines) > ChainBudget::max_commands) {
      diagnostics_.report(Severity::error, **document, function.lines.back().offset,
                          "a function may hold at most " + to_text(ChainBudget::max_commands) + " commands");
    }
    return std::exchange(callees_, {});
  }

private:
  /// The functions of a tag are not callees, because the tag skips those that cannot run.
  Result<> add_callee(const FunctionReference& callee) {
    if (callee.is_tag)
      return definitions_ == nullptr ? Result<>()
                                     : list_tag_functions(*definitions_, callee.id).map([](const auto&) {});
    callees_.push_back(callee.id);
    return sources_.require_document(SourceKind::function, callee.id);
  }

  /// An unknown command, function or tag is an error. A known command that would fail as written is a
  /// warning.
  void validate_line(const Function& function, const Function::Line& line) {
    const auto report = [&](Severity severity, std::string_view word, const Error& error) {
      const std::string_view file = function.document->text;
      const bool in_file =
          std::less_equal()(file.data(), word.data()) && std::less()(word.data(), file.data() + file.size());
      diagnostics_.report(severity, *function.document, in_file ? word.data() - file.data() : line.offset,
                          to_diagnostic_message(error));
    };
    if (!line.words) return report(Severity::error, line.text, line.words.error());
    for (WordSpan words = line.words->get_all();;) {
      const std::string_view first_word = words.empty() ? line.text : words[0];
      const auto match = commands_.find(words);
      if (!match) return report(Severity::error, first_word, match.error());
      const RegisteredCommand& command = *match->command;
      if (command.level > level_) {
        report(Severity::warning, first_word,
               fail<"permission_denied.function", "'{0}' needs permission level {1}, and this runs at {2}">(
                   command.parsed_syntax.name, command.level, level_)
                   .value());
      }
      Words line_words(words);
      Arguments arguments(command.parsed_syntax);
      if (const auto parsed = arguments.parse(line_words, match->name_word_count, Pos{}); !parsed) {
        const bool depends_on_arguments = line.text.find("$(") != std::string_view::npos;
        if (!depends_on_arguments) report(Severity::warning, first_word, parsed.error());
        return;
      }
      for (const std::string_view word : get_block_arguments(command.parsed_syntax, arguments)) {
        const auto ingredient = IngredientReader(*definitions_->blocks, definitions_->tags).parse(word);
        if (!ingredient)
          report(word.starts_with('#') ? Severity::error : Severity::warning, word, ingredient.error());
      }
      if (command.parsed_syntax.name == "function" &&
          arguments.get_text(0).find("$(") == std::string_view::npos) {
        const auto callee = FunctionReference::parse(arguments.get_text(0));
        const Result<> status = callee.and_then([&](const auto& reference) { return add_callee(reference); });
        if (!status) report(callee ? Severity::error : Severity::warning, words[1], status.error());
      }
      if (command.parsed_syntax.name != "expect") return;
      words = words.last(arguments.get<WordSpan>(4).size());
    }
  }

  /// Returns the block and tag arguments that contain no `$(name)` and can therefore be validated statically.
  std::vector<std::string_view> get_block_arguments(const Syntax& syntax, const Arguments& arguments) const {
    std::vector<std::string_view> words;
    for (int index = 0; definitions_ != nullptr && index < std::ssize(syntax.slots); ++index) {
      const Slot& slot = syntax.slots[index];
      if (slot.token != "BLOCK" && slot.token != "FILTER") continue;
      const std::string_view word =
          slot.key.empty() ? arguments.get_text(index) : arguments.get_text(slot.key.c_str());
      if (!word.empty() && word.find("$(") == std::string_view::npos) words.push_back(word);
    }
    return words;
  }

  const Sources& sources_;
  const Definitions* definitions_;
  const Commands& commands_;
  int level_;
  Diagnostics& diagnostics_;
  std::vector<Id> callees_;
};

}  // namespace

void check_functions(const Sources& sources, const Definitions* definitions, const Commands& commands,
                     Diagnostics& diagnostics) {
  std::set<Id> visited;
  FunctionValidator(sources, definitions, commands, hook_level, diagnostics)
      .validate_reachable(find_hook_functions(sources), visited);
  // A Minecraft pack may have its own `function/test/`, which must not keep a server from starting.
  Diagnostics test_diagnostics;
  FunctionValidator(sources, definitions, commands, max_function_level, test_diagnostics)
      .validate_reachable(find_test_functions(sources), visited);
  diagnostics.merge(test_diagnostics.get_sorted(), Severity::warning);
  if (definitions != nullptr) check_function_tags(*definitions, commands, diagnostics);
}

void check_test_function(const Definitions& definitions, const Commands& commands, const Id& id,
                         Diagnostics& diagnostics) {
  std::set<Id> visited;
  FunctionValidator(definitions.sources, &definitions, commands, max_function_level, diagnostics)
      .validate_reachable({id}, visited);
}

std::vector<Id> check_hook_function(const Definitions& definitions, const Commands& commands, const Id& id,
                                    Diagnostics& diagnostics) {
  return FunctionValidator(definitions.sources, &definitions, commands, hook_level, diagnostics)
      .validate_function(id);
}

}  // namespace millwright
