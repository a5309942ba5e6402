#pragma once

#include "core/containers.hpp"
#include "script/interpreter.hpp"

namespace millwright::script {

/// Matches a Lua pattern, and charges each step to the running call. Lua's own matcher can backtrack
/// exponentially without executing an instruction, so the budget would not stop it.
class PatternMatcher {
public:
  /// `subject` and `pattern` must outlive the matcher. A leading `^` is a literal character here.
  PatternMatcher(lua_State* lua, std::string_view subject, std::string_view pattern)
      : lua_(lua), interpreter_(Interpreter::from_state(lua)), subject_(subject), pattern_(pattern) {}

  /// Returns whether the pattern matches at offset `start` of the subject.
  bool match_at(size_t start);
  size_t get_match_end() const { return end_; }
  std::string_view get_matched_text() const { return subject_.substr(start_, end_ - start_); }

  /// Pushes the capture at the 0-based `index`. If the pattern has no captures, index 0 is the entire match.
  void push_capture(size_t index) const;
  /// Pushes all captures and returns their count. If there are none and `default_to_match` is set, pushes the
  /// entire match.
  int push_captures(bool default_to_match) const;

private:
  struct Capture {
    enum class State : uint8_t { open, closed, position };
    State state;
    size_t start;
    size_t size = 0;
  };

  bool match_remainder(size_t subject_offset, size_t pattern_offset, int depth);
  bool open_capture(size_t subject_offset, size_t pattern_offset, int depth);
  bool close_capture(size_t subject_offset, size_t pattern_offset, int depth);
  bool match_repetition(size_t subject_offset, size_t pattern_offset, size_t class_end_offset, int depth);
  /// Matches `%b`, `%f` or a back reference such as `%1`. Advances both offsets on success.
  bool match_escape(size_t& subject_offset, size_t& pattern_offset);
  bool match_balanced(size_t& subject_offset, char open, char close);
  /// Returns the end offset of the single-character class that starts at `pattern_offset`.
  size_t find_class_end(size_t pattern_offset) const;
  bool is_in_class(char character, size_t pattern_offset, size_t class_end_offset) const;
  bool matches_class_at(size_t subject_offset, size_t pattern_offset, size_t class_end_offset) const;

  lua_State* lua_;
  Interpreter& interpreter_;
  std::string_view subject_;
  std::string_view pattern_;
  size_t start_ = 0;
  size_t end_ = 0;
  SmallVector<Capture, 4> captures_;
};

/// Sets `find`, `match`, `gmatch` and `gsub` in the table on top of the stack.
void set_search_functions(lua_State* lua);

}  // namespace millwright::script
