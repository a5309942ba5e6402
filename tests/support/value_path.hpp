#pragma once

#include "core/json.hpp"

namespace millwright {

/// Returns the JSON of the value at `path`, such as `assembly.roles.core.0`, with strings unquoted, or
/// `(absent)`.
inline std::string get_field(const Value& root, std::string_view path) {
  const Value* value = &root;
  for (const std::string_view key : path.empty() ? std::vector<std::string_view>() : split(path, '.')) {
    const Array* items = value->get<Array>();
    const auto index = static_cast<size_t>(parse_integer(key).value_or(-1));
    value = items == nullptr ? value->find(key) : index < items->size() ? &(*items)[index] : nullptr;
    if (value == nullptr) return "(absent)";
  }
  return to_unquoted_text(*value);
}

}  // namespace millwright
