#include "prompt.hpp"

#include <clocale>
#include <csignal>
#include <cstdlib>
#include <cwchar>
#include <memory>

#include <fmt/core.h>
#include <histedit.h>
#include <langinfo.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "command/text_layout.hpp"
#include "command/words.hpp"
#include "core/json.hpp"
#include "progress_bar.hpp"

namespace millwright {
namespace {

using Message = ConsoleConnection::Message;

constexpr int max_history_lines = 1000;
constexpr size_t max_listed_completions = 200;

volatile std::sig_atomic_t interrupted = 0;

/// Not in the world directory, whose owner may be less trusted than the administrator.
std::string get_history_path() {
  const char* home = std::getenv("HOME");
  return home != nullptr ? std::string(home) + "/.millwright_history" : "";
}

size_t get_terminal_width() {
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  return size.ws_col > 0 ? size.ws_col : 80;
}

std::string format_columns(const std::vector<std::string>& words) {
  const auto listed_words = std::span(words).first(std::min(words.size(), max_listed_completions));
  const size_t column_width = std::ranges::max(listed_words, {}, &std::string::size).size() + 2;
  const size_t column_count = std::max<size_t>(1, get_terminal_width() / column_width);
  std::string text;
  for (size_t count = 0; const std::string& word : listed_words) {
    const bool is_end_of_row = ++count % column_count == 0 || count == listed_words.size();
    text += is_end_of_row ? word + '\n' : fmt::format("{:<{}}", word, column_width);
  }
  return words.size() > max_listed_completions
             ? text + fmt::format("and {} more\n", words.size() - max_listed_completions)
             : text;
}

class Prompt {
public:
  Prompt(ConsoleConnection& connection, const PromptOptions& options)
      : connection_(connection), control_connection_(options.socket_path, "json"), options_(options) {
    HistEvent event;
    history(history_.get(), &event, H_SETSIZE, max_history_lines);
    history(history_.get(), &event, H_SETUNIQUE, 1);
    history(history_.get(), &event, H_LOAD, history_path_.c_str());
    EditLine* editor = editor_.get();
    el_set(editor, EL_CLIENTDATA, this);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_SIGNAL, 1);
    el_set(editor, EL_HIST, history, history_.get());
    el_set(
        editor, EL_PROMPT_ESC,
        +[](EditLine* source_editor) { return get_instance(source_editor).get_prompt_text(); }, '\1');
    el_wset(
        editor, EL_GETCFN,
        +[](EditLine* source_editor, wchar_t* key) { return get_instance(source_editor).read_key(*key); });
    // el_set would copy the two strings, and never free them.
    el_wset(
        editor, EL_ADDFN, L"complete", L"Complete a word",
        +[](EditLine* source_editor, wint_t) { return get_instance(source_editor).complete_word(); });
    el_set(editor, EL_BIND, "^I", "complete", nullptr);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
    el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
    el_source(editor, nullptr);
  }

  int run() {
    fmt::print("Tab completes, `help` lists the commands, `subscribe` shows events, and Ctrl-D leaves.\n");
    while (!connection_.is_closed()) {
      int size = 0;
      const char* input_line = el_gets(editor_.get(), &size);
      if (input_line == nullptr) fmt::print("\n");
      if (std::exchange(interrupted, 0) != 0 || connection_.is_closed()) continue;
      if (input_line == nullptr) return 0;
      const std::string line(trim(input_line));
      if (line == "exit" || line == "quit") return 0;
      if (!is_blank_or_comment(line)) run_command(line);
    }
    fmt::print("The server has stopped.\n");
    return connection_.get_pending_reply_count() == 0 ? 0 : 1;
  }

private:
  static Prompt& get_instance(EditLine* editor) {
    void* prompt = nullptr;
    el_get(editor, EL_CLIENTDATA, &prompt);
    return *static_cast<Prompt*>(prompt);
  }

  const char* get_prompt_text() const {
    return options_.color ? "\1\x1b[1;36m\1millwright>\1\x1b[0m\1 " : "millwright> ";
  }

  void run_command(const std::string& line) {
    HistEvent event;
    history(history_.get(), &event, H_ENTER, line.c_str());
    history(history_.get(), &event, H_SAVE, history_path_.c_str());
    const bool may_sprint = line.find("tick") <= 1 || line.find("function") <= 1 || line.find("expect") <= 1;
    ProgressBar progress_bar;
    for (connection_.send_command(line);
         connection_.get_pending_reply_count() > 0 && !connection_.is_closed();) {
      connection_.poll_io();
      if (std::exchange(interrupted, 0) != 0 && may_sprint) control_connection_.run_command("tick stop");
      while (const auto message = connection_.pop_message()) {
        progress_bar.handle_message(*message);
        fmt::print("{}", format_message(*message));
      }
      std::fflush(stdout);
    }
  }

  std::string format_message(const Message& message) const {
    if (message.kind != Message::Kind::event || options_.json) return message.text;
    std::string unused;
    const TextLayout layout(unused, "", false);
    std::string line = "*";
    for (const Member& member : message.value.get<Object>()->members) {
      line += (member.key == "event" ? " " : "  " + member.key + ": ") +
              layout.format_inline(member.key, member.value);
    }
    return fmt::format(fmt::runtime(options_.color ? "\x1b[33m{}\x1b[0m\n" : "{}\n"),
                       escape_control_characters(line));
  }

  /// Waits for a key, and meanwhile prints events above the line that is being edited.
  int read_key(wchar_t& key) {
    for (std::mbstate_t state{}; interrupted == 0 && !connection_.is_closed();) {
      const bool stdin_readable = connection_.poll_io(STDIN_FILENO);
      std::string events;
      while (const auto message = connection_.pop_message()) events += format_message(*message);
      if (!events.empty()) print_above_prompt(events);
      if (!stdin_readable) continue;
      char byte = 0;
      if (read(STDIN_FILENO, &byte, 1) != 1) return 0;
      const auto size = static_cast<ssize_t>(std::mbrtowc(&key, &byte, 1, &state));
      if (size >= 0) return 1;
      if (size == -1) state = {};
    }
    return -1;
  }

  void print_above_prompt(std::string_view text) {
    const LineInfoW& line = *el_wline(editor_.get());
    const int input_width = std::max(0, wcswidth(line.buffer, line.cursor - line.buffer));
    const size_t row_count = (std::string_view("millwright> ").size() + input_width) / get_terminal_width();
    fmt::print("\r{}\x1b[J{}", row_count > 0 ? fmt::format("\x1b[{}A", row_count) : "", text);
    std::fflush(stdout);
    el_set(editor_.get(), EL_REFRESH);
  }

  /// Uses the control connection, whose replies are JSON regardless of the user's format.
  std::vector<std::string> request_completions(std::string_view input_prefix) try {
    const Message response = control_connection_.run_command(to_json(Array{"complete", input_prefix}));
    std::vector<std::string> words;
    if (response.kind != Message::Kind::reply) return words;
    const Value reply = *parse_json(response.text).value;
    for (const Value& word : *reply.find("data")->find("completions")->get<Array>()) {
      words.push_back(escape_control_characters(*word.get<std::string>()));
    }
    return words;
  } catch (const std::runtime_error&) {
    // The server has disconnected; the main connection will report it.
    return {};
  }

  unsigned char complete_word() {
    const LineInfo& line = *el_line(editor_.get());
    const std::string input_prefix(line.buffer, line.cursor);
    const std::vector<std::string> words = request_completions(input_prefix);
    if (words.empty()) return CC_ERROR;
    std::string common_prefix(words.front().begin(), std::ranges::mismatch(words.front(), words.back()).in1);
    if (words.size() == 1 && !common_prefix.ends_with('=')) common_prefix += ' ';
    const size_t word_start = input_prefix.find(' ') == std::string::npos
                                  ? size_t{input_prefix.starts_with('/')}
                                  : input_prefix.rfind(' ') + 1;
    if (const size_t word_length = input_prefix.size() - word_start; common_prefix.size() > word_length) {
      el_insertstr(editor_.get(), common_prefix.substr(word_length).c_str());
      return CC_REFRESH;
    }
    print_above_prompt(format_columns(words));
    return CC_NORM;
  }

  ConsoleConnection& connection_;
  ConsoleConnection control_connection_;
  const PromptOptions& options_;
  std::string history_path_ = get_history_path();
  std::unique_ptr<::History, void (*)(::History*)> history_{history_init(), history_end};
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_{el_init("millwright", stdin, stdout, stderr),
                                                         el_end};
};

}  // namespace

int run_prompt(ConsoleConnection& connection, const PromptOptions& options) {
  // The C locale has no character above 127, so typed text would lose them. Commands are UTF-8.
  std::setlocale(LC_CTYPE, "");
  if (std::string_view(nl_langinfo(CODESET)) == "ANSI_X3.4-1968") std::setlocale(LC_CTYPE, "C.UTF-8");
  std::signal(SIGINT, [](int) { interrupted = 1; });
  return Prompt(connection, options).run();
}

}  // namespace millwright
