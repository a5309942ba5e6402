#include "command/definition_codegen.hpp"

#include <fmt/core.h>

#include "core/containers.hpp"
#include "core/json.hpp"

namespace millwright {
namespace {

constexpr size_t line_width = 100;

/// Lua and C++ literals differ only in the base of the three-digit escape of a control character.
std::string to_string_literal(std::string_view text, bool octal) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') literal += '\\';
    if (byte >= ' ' && byte != 0x7f) {
      literal += c;
    } else {
      literal += octal ? fmt::format("\\{:03o}", byte) : fmt::format("\\{:03d}", byte);
    }
  }
  return literal + '"';
}

std::string format_lua_key(std::string_view key) {
  constexpr auto keywords =
      make_names("and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if",
                 "in", "local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while");
  const bool is_identifier =
      !key.empty() && !contains(keywords, key) &&
      to_lowercase(key).find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos;
  return is_identifier ? std::string(key) : '[' + to_string_literal(key, false) + ']';
}

std::string format_lua_value(const Value& value, const std::string& indent) {
  const std::string inner_indent = indent + "  ";
  std::vector<std::string> parts;
  if (const auto* items = value.get<Array>()) {
    for (const Value& item : *items) parts.push_back(format_lua_value(item, inner_indent));
  } else if (const auto* object = value.get<Object>()) {
    for (const Member& member : object->members) {
      if (!member.value.is_null())
        parts.push_back(format_lua_key(member.key) + " = " + format_lua_value(member.value, inner_indent));
    }
  } else {
    const auto* text = value.get<std::string>();
    return text != nullptr ? to_string_literal(*text, false) : value.is_null() ? "nil" : to_json(value);
  }
  std::string single_line = '{' + join(parts) + '}';
  if (!indent.empty() && inner_indent.size() + single_line.size() <= line_width &&
      single_line.find('\n') == std::string::npos)
    return single_line;
  return "{\n" + inner_indent + join(parts, ",\n" + inner_indent) + ",\n" + indent + '}';
}

/// Generates the builder calls that set one field. Falls back to `set` or `set_json` if the builder has no
/// method for the field, or the method cannot represent its value.
class BuilderCallWriter {
public:
  explicit BuilderCallWriter(const Member& field) : field_(field), value_(field.value) {
    const std::string_view name = field.key;
    if (name == "layers") for_each_item([&](const Value& rows) { add_layer(rows); });
    if (name == "connections") for_each_item([&](const Value& connection) { add_connection(connection); });
    if (name == "roles") for_each_member([&](const Member& role) { add_role(role); });
    if (name == "keys" || name == "hooks") {
      for_each_member([&](const Member& member) {
        add_call(name == "keys" ? "key" : "hook",
                 {format_string_argument(member.key), format_string_argument(member.value)});
      });
    }
    if (name == "core" || name == "activation" || name == "master_role")
      add_call(name, {format_string_argument(value_)});
    if (name == "break_policy") add_call(name, {format_enumerator("BreakPolicy", value_)});
  }

  std::string to_source() const {
    if (is_representable_ && !calls_.empty()) return calls_;
    const bool is_scalar =
        value_.get<Array>() == nullptr && value_.get<Object>() == nullptr && value_.get<Number>() == nullptr;
    const std::string json = to_json(value_);
    const std::string argument = is_scalar ? (value_.get<std::string>() != nullptr
                                                  ? to_string_literal(*value_.get<std::string>(), true)
                                                  : json)
                                 : json.find(")\"") == std::string::npos ? "R\"(" + json + ")\""
                                                                         : to_string_literal(json, true);
    return fmt::format("\n        .{}({}, {})", is_scalar ? "set" : "set_json",
                       to_string_literal(field_.key, true), argument);
  }

private:
  void for_each_item(const auto& visit) {
    if (const auto* items = value_.get<Array>()) std::ranges::for_each(*items, visit);
  }
  void for_each_member(const auto& visit) {
    if (const auto* object = value_.get<Object>()) std::ranges::for_each(object->members, visit);
  }
  void add_call(std::string_view method, const std::vector<std::string>& arguments) {
    calls_ += fmt::format("\n        .{}({})", method, join(arguments));
  }
  std::string format_string_argument(const Value& value) {
    is_representable_ = is_representable_ && value.get<std::string>() != nullptr;
    return is_representable_ ? to_string_literal(*value.get<std::string>(), true) : "";
  }
  static std::string format_enumerator(std::string_view type, const Value& name) {
    return fmt::format("millwright::{}::{}", type, to_lowercase(trim(*name.get<std::string>())));
  }
  static Value get_field_or(const Value& object, std::string_view name, const Value& default_value) {
    const Value* member = object.find(name);
    return member != nullptr && !member->is_null() ? *member : default_value;
  }

  void add_layer(const Value& layer) {
    is_representable_ = is_representable_ && layer.get<Array>() != nullptr;
    if (!is_representable_) return;
    std::vector<std::string> rows;
    for (const Value& row : *layer.get<Array>()) rows.push_back(format_string_argument(row));
    add_call("layer", {'{' + join(rows) + '}'});
  }

  void add_role(const Member& role) {
    const bool is_assembly = get_field_or(role.value, "definition", {}).is_null();
    std::vector arguments{
        format_string_argument(role.key),
        format_string_argument(get_field_or(role.value, is_assembly ? "assembly" : "definition", {}))};
    const int64_t min = *get_field_or(role.value, "min", 1).get<int64_t>();
    const int64_t max = *get_field_or(role.value, "max", std::max<int64_t>(1, min)).get<int64_t>();
    if (min != 1 || max != 1) arguments.insert(arguments.end(), {to_text(min), to_text(max)});
    add_call(is_assembly ? "assembly_role" : "role", arguments);
  }

  void add_connection(const Value& connection) {
    const std::string type =
        format_enumerator("ConnectionType", get_field_or(connection, "type", "adjacency"));
    const bool is_proximity = type.ends_with("proximity");
    std::vector arguments{format_string_argument(get_field_or(connection, "from", {})),
                          format_string_argument(get_field_or(connection, "to", {})),
                          is_proximity ? to_json(get_field_or(connection, "radius", 1)) : type};
    if (!*get_field_or(connection, "required", true).get<bool>()) arguments.emplace_back("false");
    add_call(is_proximity ? "proximity" : "connection", arguments);
  }

  const Member& field_;
  const Value& value_;
  std::string calls_;
  bool is_representable_ = true;
};

}  // namespace

std::string to_lua(SourceKind kind, const Id& id, const Object& definition) {
  return fmt::format("millwright.{}(\"{}\", {})\n", get_enum_name(kind), id.get_text(),
                     format_lua_value(definition, ""));
}

std::string to_cpp(SourceKind kind, const Id& id, const Object& definition) {
  std::string text = fmt::format("declarations.add(\n    millwright::{}Builder(\"{}\")",
                                 kind == SourceKind::assembly ? "Assembly" : "Multiblock", id.get_text());
  for (const Member& field : definition.members) {
    if (!field.value.is_null()) text += BuilderCallWriter(field).to_source();
  }
  return text + "\n        .build());\n";
}

}  // namespace millwright
