#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/diagnostics.hpp"

namespace millwright {

/// A location in a document, with typed accessors that validate its value. An invalid value is reported at
/// its location and then treated as absent, so that parsing continues and one pass finds every error. Absent
/// and null fields convert to false, and reading them reports nothing.
class Field {
public:
  struct Entry;

  Field(const Document& document, Diagnostics& diagnostics);

  explicit operator bool() const { return value_ != nullptr && !value_->is_null(); }
  template <class T>
  bool is() const {
    return value_ != nullptr && value_->get<T>() != nullptr;
  }
  const Value& value() const { return *value_; }

  /// Checks that the value is an object with only the fields `known_names`. A probable typo of a known name
  /// is an error; any other unknown field is a warning.
  bool expect_fields(std::span<const std::string_view> known_names) const;
  Field operator[](std::string_view name) const;
  /// Like operator[], but reports an error if the field is absent.
  Field get_required(std::string_view name) const;
  std::vector<Field> read_items() const;
  /// Returns the members of an object with user-defined keys, excluding comment keys such as `_comment`.
  std::vector<Entry> read_entries() const;

  std::optional<bool> read_boolean() const;
  std::optional<int64_t> read_integer(int64_t min, int64_t max) const;
  std::optional<Decimal> read_decimal() const;
  std::optional<std::string_view> read_string() const;
  std::optional<Id> read_id() const;
  /// Returns the index of the value in `choices`, ignoring case.
  std::optional<size_t> read_choice_index(std::span<const std::string_view> choices) const;
  template <NamedEnum Enum>
  std::optional<Enum> read_enum() const {
    const auto index = read_choice_index(get_enum_names(Enum{}));
    return index ? std::optional(static_cast<Enum>(*index)) : std::nullopt;
  }

  /// Returns the value of `result`, or reports its error at this field and returns nullopt.
  template <class T>
  std::optional<T> unwrap_or_report(Result<T> result) const {
    if (result) return std::move(*result);
    report_error(result.error());
    return std::nullopt;
  }
  void report_error(std::string message, std::string_view suggestion = {}) const;
  void report_error(const Error& cause) const;
  /// For a rule that a release did not have. See Diagnostics::is_saved_copy.
  void report_stricter_error(std::string message) const;
  void report_warning(std::string message) const;
  /// Reports the error "'NAME' must be " followed by `expected`.
  void report_expected(std::string_view expected) const;
  /// Returns the location of the character at `byte_offset` in this string's value.
  Field get_location_in_string(size_t byte_offset) const;
  /// Returns the number of errors reported so far in this pass, across all documents.
  size_t get_error_count() const { return diagnostics_->get_error_count(); }

private:
  Field make_child(const Value* value, std::string_view name, size_t offset) const;
  template <class T>
  const T* expect_type(std::string_view expected) const;

  const Document* document_;
  Diagnostics* diagnostics_;
  const Value* value_;
  std::string_view name_;
  size_t offset_;
};

struct Field::Entry {
  std::string_view name;
  /// The location of the key, for diagnostics about `name`.
  Field key;
  Field value;
};

}  // namespace millwright
