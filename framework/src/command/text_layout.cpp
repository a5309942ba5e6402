#include "command/text_layout.hpp"

#include "core/diagnostics.hpp"

namespace millwright {
namespace {

bool is_number(const Value& value) {
  return value.get<int64_t>() != nullptr || value.get<Number>() != nullptr;
}

bool is_position(const Array& items) {
  return items.size() == 3 && std::ranges::all_of(items, is_number);
}

bool is_table(const Value& value) {
  const auto* rows = value.get<Array>();
  return rows != nullptr && !rows->empty() &&
         std::ranges::all_of(*rows, [](const Value& row) { return row.get<Object>() != nullptr; });
}

/// Returns whether `value` is printed on separate lines.
bool is_multiline_value(const Value& value) {
  return TextLayout::is_compound(value) && (value.get<Array>() == nullptr || is_table(value));
}

std::string pad_text(std::string text, size_t width, bool align_right) {
  text.insert(align_right ? 0 : text.size(), width - count_characters(text), ' ');
  return text;
}

}  // namespace

bool TextLayout::is_compound(const Value& value) {
  if (const auto* text = value.get<std::string>()) return text->find('\n') != std::string::npos;
  if (const auto* items = value.get<Array>()) return !items->empty() && !is_position(*items);
  return value.get<Object>() != nullptr && !value.get<Object>()->members.empty();
}

void TextLayout::write_line(std::string_view text, Style style) {
  const bool styled = color_ && style != Style::plain;
  out_.append(indent_, ' ');
  if (styled) out_ += style == Style::error ? "\x1b[31m" : "\x1b[1m";
  out_ += text.empty() ? " " : escape_control_characters(text);
  out_ += styled ? "\x1b[0m\n" : "\n";
}

std::string TextLayout::format_inline(std::string_view key, const Value& value) const {
  if (const auto* text = value.get<std::string>()) return escape_control_characters(*text);
  if (const auto* flag = value.get<bool>()) return *flag ? "yes" : "no";
  if (const auto digits = value.get_number_text()) {
    for (const std::string_view unit : split(units_, ' ')) {
      const auto pair = split(unit, '=');
      if (pair.size() != 2 || pair[0] != key) continue;
      return pair[1] == "id" ? "id " + *digits : *digits + ' ' + std::string(pair[1]);
    }
    return *digits;
  }
  const auto format_nested = [&](std::string_view name, const Value& part) {
    return is_compound(part) ? '(' + format_inline(name, part) + ')' : format_inline(name, part);
  };
  std::vector<std::string> parts;
  if (const auto* items = value.get<Array>()) {
    const bool is_id_list = contains(split(units_, ' '), std::string(key) + "=id");
    for (const Value& item : *items) parts.push_back(format_nested(is_id_list ? key : "", item));
    if (!is_id_list && !items->empty() && std::ranges::all_of(*items, is_number)) return join(parts, " ");
  } else if (const auto* object = value.get<Object>()) {
    for (const Member& member : object->members)
      parts.push_back(escape_control_characters(member.key) + '=' + format_nested(member.key, member.value));
  }
  return parts.empty() ? "-" : join(parts);
}

void TextLayout::write_fields(const Object& object) {
  size_t width = 0;
  for (const Member& member : object.members) {
    if (!is_multiline_value(member.value)) width = std::max(width, count_characters(member.key));
  }
  for (const Member& member : object.members) {
    if (!is_multiline_value(member.value))
      write_line(pad_text(member.key, width + 2, false) + format_inline(member.key, member.value));
  }
  // A single multi-line member needs no heading, unless it is an object, whose fields would not identify it.
  for (const Member& member : object.members) {
    if (!is_multiline_value(member.value)) continue;
    const bool has_heading = object.members.size() > 1 || member.value.get<Object>() != nullptr;
    if (has_heading) write_line(member.key, Style::heading);
    indent_ += has_heading ? 2 : 0;
    write_block(member);
    indent_ -= has_heading ? 2 : 0;
  }
}

void TextLayout::write_block(const Member& member) {
  if (const auto* object = member.value.get<Object>()) return write_fields(*object);
  if (const auto* text = member.value.get<std::string>()) {
    for (const std::string_view part : split(trim(*text), '\n')) write_line(part);
    return;
  }
  const Array& rows = *member.value.get<Array>();
  if (rows.front().find("caret") == nullptr) return write_table(rows);
  for (const Value& row : rows) write_diagnostic(row);
}

void TextLayout::write_table(const Array& rows) {
  struct Column {
    std::string_view key;
    size_t width;
    bool numeric = true;
  };
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> cells(rows.size() + 1);
  for (size_t row = 0; row < rows.size(); ++row) {
    for (const Member& member : rows[row].get<Object>()->members) {
      const size_t index = std::ranges::find(columns, member.key, &Column::key) - columns.begin();
      if (index == columns.size()) {
        columns.push_back({member.key, count_characters(member.key)});
        cells[0].push_back(member.key);
      }
      cells[row + 1].resize(columns.size());
      const std::string& cell = cells[row + 1][index] = format_inline(member.key, member.value);
      columns[index].width = std::max(columns[index].width, count_characters(cell));
      columns[index].numeric &= is_number(member.value);
    }
  }
  for (const auto& row : cells) {
    std::string text;
    for (size_t index = 0; index < row.size(); ++index) {
      text += pad_text(row[index], columns[index].width, columns[index].numeric) + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    write_line(text, &row == cells.data() ? Style::heading : Style::plain);
  }
}

void TextLayout::write_diagnostic(const Value& diagnostic) {
  const auto get_text = [&](std::string_view key) { return *diagnostic.find(key)->get<std::string>(); };
  const auto get_number = [&](std::string_view key) { return size_t(*diagnostic.find(key)->get<int64_t>()); };
  const std::string lines =
      to_text(Diagnostic{*parse_enum<Severity>(get_text("severity")), get_text("file"), get_number("line"),
                         get_number("column"), get_text("message"), get_text("source"), get_number("caret")});
  for (const std::string_view part : split(lines, '\n')) write_line(part);
}

}  // namespace millwright
