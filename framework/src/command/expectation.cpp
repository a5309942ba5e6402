#include "command/expectation.hpp"

#include "core/json.hpp"

namespace millwright {
namespace {

/// Returns the member with the longest key that is a prefix of `path`, and removes that prefix. Keys may
/// contain dots, as ids do.
const Value* consume_path_member(const Object& object, std::string_view& path) {
  const Member* longest = nullptr;
  for (const Member& member : object.members) {
    const size_t size = member.key.size();
    const bool is_prefix = path.starts_with(member.key) && (path.size() == size || path[size] == '.');
    if (is_prefix && (longest == nullptr || size > longest->key.size())) longest = &member;
  }
  if (longest == nullptr) return nullptr;
  path.remove_prefix(std::min(path.size(), longest->key.size() + 1));
  return &longest->value;
}

/// Any path into null resolves to null, so `assembly.state != formed` is true if there is no assembly.
Result<Value> resolve_value_path(const Value& root, std::string full_path) {
  std::ranges::replace(full_path, '[', '.');
  std::erase(full_path, ']');
  const Value* value = &root;
  for (std::string_view path = full_path; !path.empty() && !value->is_null();) {
    const Object* object = value->get<Object>();
    const Array* items = value->get<Array>();
    if (const Value* member = object != nullptr ? consume_path_member(*object, path) : nullptr) {
      value = member;
      continue;
    }
    if (path == "length" && object != nullptr) return object->members.size();
    if (path == "length" && items != nullptr) return items->size();
    const std::string_view key = path.substr(0, path.find('.'));
    const int64_t index = parse_integer(key).value_or(-1);
    if (items == nullptr || index < 0 || index >= std::ssize(*items)) {
      SpellChecker checker(key);
      if (object != nullptr) {
        for (const Member& member : object->members) checker.add_candidate(member.key);
      }
      return add_suggestion(checker.get_suggestion(),
                            fail<"expectation_failed.path", "The result has no {0}">(full_path));
    }
    value = &(*items)[index];
    path.remove_prefix(std::min(path.size(), key.size() + 1));
  }
  return *value;
}

/// Returns nullopt unless both `value` and `text` are numbers.
std::optional<std::strong_ordering> compare_numbers(const Value& value, std::string_view text) {
  const auto a = Decimal::parse(value.get_number_text().value_or(""));
  const auto b = Decimal::parse(text);
  return a && b ? std::optional(*a <=> *b) : std::nullopt;
}

bool is_value_equal(const Value& value, std::string_view text) {
  if (const auto order = compare_numbers(value, text)) return std::is_eq(*order);
  if (value.get<std::string>() != nullptr) return to_unquoted_text(value) == text;
  const ParsedJson parsed = parse_json(text);
  return parsed.value && to_json(*parsed.value) == to_json(value);
}

bool contains_value(const Value& value, std::string_view text) {
  if (const auto* items = value.get<Array>()) {
    return std::ranges::any_of(*items, [&](const Value& item) { return is_value_equal(item, text); });
  }
  const auto* string_value = value.get<std::string>();
  return string_value != nullptr ? string_value->find(text) != std::string::npos
                                 : value.find(text) != nullptr;
}

bool evaluate_comparison(const Value& value, Comparison comparison, std::string_view text) {
  const auto order = compare_numbers(value, text);
  switch (comparison) {
    case Comparison::equal: return is_value_equal(value, text);
    case Comparison::not_equal: return !is_value_equal(value, text);
    case Comparison::less: return order && std::is_lt(*order);
    case Comparison::less_equal: return order && std::is_lteq(*order);
    case Comparison::greater: return order && std::is_gt(*order);
    case Comparison::greater_equal: return order && std::is_gteq(*order);
    default: return contains_value(value, text);
  }
}

}  // namespace

Result<Value> Expectation::evaluate(const Result<Value>& result) const {
  const bool expects_error = path.starts_with("error.");
  if (!result && !expects_error) return result;
  if (result && expects_error) {
    return fail<"expectation_failed.succeeded", "Expected the command to fail, but it did not">();
  }
  auto value =
      result
          ? resolve_value_path(*result, path)
          : resolve_value_path(
                Object().with(
                    "error",
                    Object().with("code", result.error().code()).with("message", result.error().message())),
                path);
  // `== null` is the only way to assert that a field is absent. With any other comparison, a missing field is
  // probably a typo in the path.
  if (!value && comparison == Comparison::equal && expected == "null") value = Value();
  if (!value) return value;
  if (!evaluate_comparison(*value, comparison, expected)) {
    return fail<"expectation_failed", "Expected {0} {1} {2}, but it is {3}">(path, comparison, expected,
                                                                             to_unquoted_text(*value));
  }
  return Object().with("path", path).with("value", std::move(*value));
}

}  // namespace millwright
