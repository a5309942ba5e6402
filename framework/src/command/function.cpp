#include "command/function.hpp"

#include "core/json.hpp"
#include "simulation/simulation.hpp"

namespace millwright {

Function::Function(Id id, std::shared_ptr<const Document> document)
    : id(std::move(id)), document(std::move(document)) {
  const std::string_view file = this->document->text;
  size_t read_offset = 0;
  size_t line_number = 0;
  const auto read_line = [&] {
    const size_t start = std::exchange(read_offset, std::min(file.find('\n', read_offset), file.size()) + 1);
    ++line_number;
    return trim(file.substr(start, read_offset - 1 - start));
  };
  while (read_offset < file.size() && std::ssize(lines) <= ChainBudget::max_commands) {
    std::string_view text = read_line();
    const size_t first_line_number = line_number;
    const auto offset = static_cast<size_t>(text.data() - file.data());
    if (auto replaced = replace_no_break_spaces(text))
      text = trim(rewritten_lines_.emplace_back(std::move(*replaced)));
    // As in Minecraft, lines are joined first, so a comment continues too.
    if (text.ends_with('\\')) {
      std::string& joined_line = rewritten_lines_.emplace_back(text);
      while (joined_line.ends_with('\\') && read_offset < file.size()) {
        joined_line.pop_back();
        joined_line += read_line();
      }
      text = joined_line;
    }
    if (is_blank_or_comment(text)) continue;
    if (text.starts_with('$') && !text.starts_with("$(")) text.remove_prefix(1);
    lines.push_back({first_line_number, offset, text, Words::parse(text)});
  }
}

Result<std::string> substitute_arguments(std::string_view word, const Object& arguments) {
  std::string text;
  for (size_t open = 0; (open = word.find("$(")) != std::string_view::npos;) {
    const size_t close = word.find(')', open);
    if (close == std::string_view::npos) break;
    const std::string_view name = word.substr(open + 2, close - open - 2);
    const Value* value = arguments.find(name);
    if (value == nullptr) {
      return fail<"missing_argument", "Nothing was given for $({0}); the member hooks give $(role)">(name);
    }
    text += word.substr(0, open);
    text += to_unquoted_text(*value);
    word.remove_prefix(close + 1);
  }
  return text + std::string(word);
}

Result<FunctionReference> FunctionReference::parse(std::string_view word) {
  const bool is_tag = word.starts_with('#');
  return Id::parse(word.substr(is_tag ? 1 : 0)).map([&](const Id& id) {
    return FunctionReference{id, is_tag};
  });
}

std::vector<Id> find_test_functions(const Sources& sources) {
  std::vector<Id> tests;
  for (const auto& [id, document] : sources[SourceKind::function]) {
    if (id.get_path().starts_with("test/")) tests.push_back(id);
  }
  return tests;
}

}  // namespace millwright
