#pragma once

#include <string>
#include <string_view>

#include "core/value.hpp"

namespace millwright {

/// Formats values as human-readable text: one field per line, and lists of objects as aligned tables. It
/// never writes an empty line or an unescaped control character from its input.
class TextLayout {
public:
  enum class Style : uint8_t { plain, heading, error };

  /// `units` has the format of Command::units.
  TextLayout(std::string& out, std::string_view units, bool color)
      : out_(out), units_(units), color_(color) {}

  void write_line(std::string_view text, Style style = Style::plain);
  void write_fields(const Object& object);
  void write_field(std::string_view key, const Value& value) { write_fields(Object().with(key, value)); }

  /// Formats `value` on one line. `key` selects the unit.
  std::string format_inline(std::string_view key, const Value& value) const;
  /// Returns whether `value` is a non-empty object, a non-empty list other than a position, or multi-line
  /// text.
  static bool is_compound(const Value& value);

private:
  void write_block(const Member& member);
  void write_table(const Array& rows);
  void write_diagnostic(const Value& diagnostic);

  std::string& out_;
  std::string_view units_;
  bool color_;
  size_t indent_ = 0;
};

}  // namespace millwright
