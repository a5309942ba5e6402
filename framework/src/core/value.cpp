#include "core/value.hpp"

#include <algorithm>
#include <iterator>

namespace millwright {

// Defined out of line, so that each user of Value does not instantiate the variant's special members.
Object::Object(const Object&) = default;
Object& Object::operator=(const Object&) = default;
Object& Object::operator=(Object&&) noexcept = default;
Value::Value() noexcept = default;
Value::Value(const Value&) = default;
[[gnu::flatten]] Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
[[gnu::flatten]] Value::~Value() = default;

[[gnu::flatten]] Object& Object::add(std::string_view key, Value value) {
  if (members.empty()) members.reserve(6);
  members.emplace_back(key, std::move(value));
  return *this;
}

[[gnu::flatten]] Object&& Object::with(std::string_view key, Value value) && {
  return std::move(add(key, std::move(value)));
}

void Object::append(Object other) {
  members.insert(members.end(), std::move_iterator(other.members.begin()),
                 std::move_iterator(other.members.end()));
}

Value& Object::operator[](std::string_view key) {
  const auto it = std::ranges::find(members, key, &Member::key);
  return it != members.end() ? it->value : add(key, Value()).members.back().value;
}

const Value* Object::find(std::string_view key) const {
  const auto it = std::ranges::find(members, key, &Member::key);
  return it == members.end() ? nullptr : &it->value;
}

Value::Value(Number number) : data_(std::move(number)) {}
Value::Value(std::string text) : data_(std::move(text)) {}
Value::Value(std::string_view text) : data_(std::string(text)) {}
Value::Value(const char* text) : data_(std::string(text)) {}
Value::Value(const Id& id) : data_(id.get_text()) {}
Value::Value(Pos pos) : data_(make_array(pos.x, pos.y, pos.z)) {}
Value::Value(Array items) : data_(std::move(items)) {}
Value::Value(Object object) : data_(std::move(object)) {}

Value::Value(Decimal number) {
  const Int128 integer = number.to_units(1);
  if (number.is_multiple_of_unit(1) && integer == static_cast<int64_t>(integer)) {
    data_ = static_cast<int64_t>(integer);
  } else {
    data_ = Number{to_text(number)};
  }
}

const Value* Value::find(std::string_view key) const {
  const auto* object = get<Object>();
  return object != nullptr ? object->find(key) : nullptr;
}

std::optional<std::string> Value::get_number_text() const {
  if (const auto* integer = get<int64_t>()) return std::to_string(*integer);
  if (const auto* number = get<Number>()) return number->text;
  return std::nullopt;
}

}  // namespace millwright
