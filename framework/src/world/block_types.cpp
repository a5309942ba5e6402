#include "world/block_types.hpp"

#include "core/containers.hpp"
#include "core/json.hpp"

namespace millwright {
namespace {

template <class Values>
Result<> validate_property_value(const Block& block, std::string_view name, std::string_view value,
                                 const Values& allowed) {
  if (contains(allowed, value)) return {};
  return add_suggestion(check_spelling(value, allowed).get_suggestion(),
                        fail<"invalid_property.value", "The {0} of {1} cannot be '{2}'; it is one of {3}">(
                            name, block.id, value, join(allowed)));
}

Result<> validate_property(const Block& block, const BlockType* type, std::string_view name,
                           std::string_view value) {
  if (const auto* values = type != nullptr ? find_or_null(type->properties, name) : nullptr) {
    return validate_property_value(block, name, value, *values);
  }
  if (name == "facing") return validate_property_value(block, name, value, get_enum_names(Direction{}));
  if (type == nullptr) return {};
  SpellChecker checker(name);
  checker.add_candidate("facing");
  for (const auto& [known_name, values] : type->properties) checker.add_candidate(known_name);
  return add_suggestion(checker.get_suggestion(),
                        fail<"invalid_property", "{0} has no property '{1}'">(block.id, name));
}

}  // namespace

std::optional<std::string> read_property_value(const Field& field) {
  if (field.is<bool>() || field.is<int64_t>()) return to_json(field.value());
  const auto text = field.read_string();
  if (!text) return std::nullopt;
  std::string value = to_lowercase(trim(*text));
  const auto status = validate_property_token(value);
  if (status) return value;
  field.report_error(status.error());
  return std::nullopt;
}

BlockType read_block_type(const Field& root) {
  BlockType type{.port = root["port"].read_boolean().value_or(false),
                 .color = std::string(root["color"].read_string().value_or(""))};
  for (const auto& [name, key, list] : root["properties"].read_entries()) {
    if (const auto status = validate_property_token(name); !status) key.report_error(status.error());
    std::vector<std::string> values;
    for (const Field& item : list.read_items()) {
      auto value = read_property_value(item);
      if (value && name == "facing" && !parse_enum<Direction>(*value)) item.read_enum<Direction>();
      if (value) values.push_back(std::move(*value));
    }
    if (list.is<Array>() && list.value().get<Array>()->empty())
      list.report_expected("a list of at least one value");
    if (!values.empty()) type.properties.emplace(name, std::move(values));
  }
  return type;
}

void BlockTypes::add(const Id& id, BlockType type) {
  if (id.get_namespace() != "minecraft") closed_namespaces_.emplace(id.get_namespace());
  types_.insert_or_assign(id, std::move(type));
}

const BlockType* BlockTypes::find(const Id& id) const {
  return find_or_null(types_, id);
}

Result<> BlockTypes::validate(const Block& block) const {
  const BlockType* type = find(block.id);
  if (type == nullptr && closed_namespaces_.contains(block.id.get_namespace())) {
    return add_suggestion(suggest_id(block.id, types_), fail<"unknown_block", "Unknown block {0}">(block.id));
  }
  for (const auto& [name, value] : block.properties) {
    if (auto status = validate_property(block, type, name, value); !status) return status;
  }
  return {};
}

std::optional<std::string_view> BlockTypes::find_default_value(const BlockType* type,
                                                               std::string_view property) {
  if (const auto* values = type != nullptr ? find_or_null(type->properties, property) : nullptr)
    return values->front();
  if (property == "facing") return get_enum_name(Direction::north);
  if (property == "axis" && type == nullptr) return "y";
  return std::nullopt;
}

}  // namespace millwright
