#include "core/field.hpp"

#include <fmt/core.h>

#include "core/id.hpp"

namespace millwright {

Field::Field(const Document& document, Diagnostics& diagnostics)
    : document_(&document),
      diagnostics_(&diagnostics),
      value_(&document.root),
      offset_(document.root.offset) {}

Field Field::make_child(const Value* value, std::string_view name, size_t offset) const {
  Field field = *this;
  field.value_ = value;
  field.name_ = name;
  field.offset_ = offset;
  return field;
}

template <class T>
const T* Field::expect_type(std::string_view expected) const {
  if (is<T>()) return value_->get<T>();
  if (*this || value_ == &document_->root) report_expected(expected);
  return nullptr;
}

bool Field::expect_fields(std::span<const std::string_view> known_names) const {
  const auto* object = expect_type<Object>("an object, {...}");
  if (object == nullptr) return false;
  for (const Member& member : object->members) {
    if (is_comment_key(member.key) || member.key == "_" ||
        std::ranges::find(known_names, member.key) != known_names.end())
      continue;
    const Field key = make_child(&member.value, member.key, member.key_offset);
    const SpellChecker checker = check_spelling(member.key, known_names);
    if (checker.is_probable_typo()) {
      key.report_error(fmt::format("unknown field '{}'", member.key), checker.get_suggestion());
    } else {
      key.report_warning(fmt::format(
          "unknown field '{}' is ignored; start its name with _ if it is a remark, or use one of {}",
          member.key, join(known_names)));
    }
  }
  return true;
}

Field Field::operator[](std::string_view name) const {
  const Value* value = value_ != nullptr ? value_->find(name) : nullptr;
  return make_child(value, name, value != nullptr ? value->offset : offset_);
}

Field Field::get_required(std::string_view name) const {
  const Field field = (*this)[name];
  if (!field && is<Object>()) report_error(fmt::format("the field '{}' is missing", name));
  return field;
}

std::vector<Field> Field::read_items() const {
  std::vector<Field> fields;
  if (const auto* items = expect_type<Array>("a list, [...]")) {
    for (const Value& item : *items) {
      const Field field = make_child(&item, name_, item.offset);
      if (field) fields.push_back(field);
      if (!field) field.report_error(fmt::format("'{}' cannot hold null", name_));
    }
  }
  return fields;
}

std::vector<Field::Entry> Field::read_entries() const {
  std::vector<Entry> entries;
  if (const auto* object = expect_type<Object>("an object, {...}")) {
    for (const Member& member : object->members) {
      if (is_comment_key(member.key)) continue;
      // Nested keys name roles, nodes and stats, which are saved for each instance and repeated in events.
      if (const size_t length = count_characters(member.key);
          length > Id::max_length && value_ != &document_->root) {
        make_child(&member.value, member.key, member.key_offset)
            .report_stricter_error(
                fmt::format("this name has {} characters; the limit is {}", length, Id::max_length));
      }
      const Field value = make_child(&member.value, member.key, member.value.offset);
      if (value)
        entries.push_back({member.key, make_child(&member.value, member.key, member.key_offset), value});
      if (!value) value.report_error(fmt::format("'{}' cannot be null", member.key));
    }
  }
  return entries;
}

std::optional<bool> Field::read_boolean() const {
  const auto* flag = expect_type<bool>("true or false, without quotes");
  return flag != nullptr ? std::optional(*flag) : std::nullopt;
}

std::optional<int64_t> Field::read_integer(int64_t min, int64_t max) const {
  if (!*this) return std::nullopt;
  const auto* number = value_->get<int64_t>();
  if (number != nullptr && *number >= min && *number <= max) return *number;
  report_expected(
      fmt::format("a whole number from {} to {}{}", min, max, is<std::string>() ? ", without quotes" : ""));
  return std::nullopt;
}

std::optional<Decimal> Field::read_decimal() const {
  if (!*this) return std::nullopt;
  if (const auto digits = value_->get_number_text()) return unwrap_or_report(Decimal::parse(*digits));
  report_expected(is<std::string>() ? "a number, without quotes" : "a number");
  return std::nullopt;
}

std::optional<std::string_view> Field::read_string() const {
  const auto* text = expect_type<std::string>("a string");
  return text != nullptr ? std::optional<std::string_view>(*text) : std::nullopt;
}

std::optional<Id> Field::read_id() const {
  const auto text = read_string();
  return text ? unwrap_or_report(Id::parse(trim(*text))) : std::nullopt;
}

std::optional<size_t> Field::read_choice_index(std::span<const std::string_view> choices) const {
  const auto text = read_string();
  if (!text) return std::nullopt;
  const auto it = std::ranges::find(choices, to_lowercase(trim(*text)));
  if (it != choices.end()) return it - choices.begin();
  report_error(fmt::format("'{}' must be one of {}, not '{}'", name_, join(choices), *text),
               check_spelling(*text, choices).get_suggestion());
  return std::nullopt;
}

void Field::report_error(std::string message, std::string_view suggestion) const {
  if (!suggestion.empty()) message += fmt::format("; did you mean '{}'?", suggestion);
  if (diagnostics_->is_saved_copy) diagnostics_->field_errors.emplace_back(value_, message);
  diagnostics_->report(Severity::error, *document_, offset_, std::move(message));
}

void Field::report_stricter_error(std::string message) const {
  diagnostics_->report(diagnostics_->is_saved_copy ? Severity::warning : Severity::error, *document_, offset_,
                       std::move(message));
}

void Field::report_error(const Error& cause) const {
  report_error(to_diagnostic_message(cause));
}

void Field::report_warning(std::string message) const {
  diagnostics_->report(Severity::warning, *document_, offset_, std::move(message));
}

void Field::report_expected(std::string_view expected) const {
  report_error(name_.empty() ? fmt::format("the file must hold {}", expected)
                             : fmt::format("'{}' must be {}", name_, expected));
}

Field Field::get_location_in_string(size_t byte_offset) const {
  // After an escape sequence, source offsets no longer match value offsets, so the start of the string is
  // used.
  const std::string_view source =
      std::string_view(document_->text).substr(std::min(offset_, document_->text.size()));
  const bool offsets_match =
      source.starts_with('"') && source.substr(0, byte_offset + 1).find('\\') == std::string_view::npos;
  return make_child(value_, name_, offsets_match ? offset_ + 1 + byte_offset : offset_);
}

}  // namespace millwright
