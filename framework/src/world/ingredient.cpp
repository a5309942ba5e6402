#include "world/ingredient.hpp"

#include <utility>

namespace millwright {
namespace {

using Alternative = Ingredient::Alternative;

const Id& get_air_id() {
  static const Id id("minecraft:air");
  return id;
}

bool matches_block_id(const Alternative& alternative, const Id& id) {
  if (alternative.block) return *alternative.block == id;
  return alternative.tag == nullptr || alternative.tag->member_set.contains(id);
}

/// Whether `type` declares `property` but not all of its upright rotations and reflections, so that the name
/// cannot have its Minecraft meaning.
bool lacks_transformed_forms(const BlockType* type, PropertyView property) {
  if (type == nullptr || is_facing_or_axis(property.name) || !type->properties.contains(property.name))
    return false;
  for (const int first_index : {0, Orientation::rotation_count}) {
    for (int index = first_index; index < first_index + 4; ++index) {
      const auto [name, value] = transform_property(property, Orientation(index));
      const auto* values = find_or_null(type->properties, name);
      if (values == nullptr || !contains(*values, value)) return true;
    }
  }
  return false;
}

}  // namespace

PropertyView Alternative::transform(PropertyView property, const Orientation& orientation) const {
  return contains(fixed_properties, property.name) ? property : transform_property(property, orientation);
}

Block Alternative::create_block(const Id& id, const Orientation& orientation, const BlockTypes& types) const {
  Block result{id};
  for (const auto& property : properties) {
    const auto [name, value] = transform({property.first, property.second}, orientation);
    result.properties.emplace(name, value);
  }
  for (const auto& property : placement_properties) {
    const auto [name, value] = transform({property.first, property.second}, orientation);
    if (types.validate({id, {{std::string(name), std::string(value)}}}))
      result.properties.emplace(name, value);
  }
  return result;
}

bool Ingredient::accepts(const BlockState& state, const Orientation& orientation) const {
  const Id& id = state.is_air ? get_air_id() : state.block.id;
  return std::ranges::any_of(alternatives_, [&](const Alternative& alternative) {
    return matches_block_id(alternative, id) &&
           std::ranges::all_of(alternative.properties, [&](const auto& expected) {
             const auto [name, value] = alternative.transform({expected.first, expected.second}, orientation);
             return state.find_property(name) == value;
           });
  });
}

bool Ingredient::accepts_any_block() const {
  return std::ranges::any_of(
      alternatives_, [](const Alternative& alternative) { return !alternative.block && !alternative.tag; });
}

bool Ingredient::accepts_air() const {
  return std::ranges::any_of(alternatives_, [&](const Alternative& alternative) {
    return matches_block_id(alternative, get_air_id());
  });
}

bool Ingredient::is_equivalent_under(const Orientation& a, const Orientation& b) const {
  return std::ranges::all_of(alternatives_, [&](const Alternative& alternative) {
    return std::ranges::all_of(alternative.properties, [&](const auto& expected) {
      // Side properties are permuted, so each may equal the image of a different one.
      const PropertyView image = alternative.transform({expected.first, expected.second}, a);
      const auto has_same_image = [&](std::string_view name) {
        const std::string* value = find_or_null(alternative.properties, name);
        return value != nullptr && alternative.transform({name, *value}, b) == image;
      };
      return has_same_image(expected.first) ||
             std::ranges::any_of(get_enum_names(Direction{}), has_same_image);
    });
  });
}

std::vector<Id> Ingredient::get_block_ids() const {
  std::vector<Id> ids;
  for (const Alternative& alternative : alternatives_) {
    if (alternative.block) ids.push_back(*alternative.block);
    if (alternative.tag)
      ids.insert(ids.end(), alternative.tag->members.begin(), alternative.tag->members.end());
  }
  return ids;
}

std::string Ingredient::describe(const Orientation& orientation) const {
  if (accepts_any_block()) return "any";
  std::vector<std::string> parts;
  for (const Alternative& alternative : alternatives_) {
    Block block{alternative.block ? *alternative.block : alternative.tag->id};
    for (const auto& property : alternative.properties) {
      const auto [name, value] = alternative.transform({property.first, property.second}, orientation);
      block.properties.emplace(name, value);
    }
    parts.push_back((alternative.tag ? "#" : "") + to_text(block));
  }
  return join(parts, " or ");
}

Result<Alternative> IngredientReader::make_alternative(Block block, bool is_tag,
                                                       Properties placement_properties) {
  Alternative alternative{.properties = block.properties,
                          .placement_properties = std::move(placement_properties)};
  if (is_tag) {
    if (!resolved_tags_.contains(block.id)) resolved_tags_.emplace(block.id, tags_.resolve(block.id, types_));
    const auto& tag = resolved_tags_.at(block.id);
    if (!tag) return fail(tag);
    alternative.tag = *tag;
    dependencies_.tags += alternative.tag->fingerprint.combine(block.id.get_text());
  } else {
    if (const auto status = types_.validate(block); !status) return fail(status);
    alternative.block = is_air_block(block.id) ? get_air_id() : block.id;
  }
  if (alternative.properties.empty() && alternative.placement_properties.empty()) return alternative;
  for (const Id& id : Ingredient({alternative}).get_block_ids()) {
    const BlockType* type = types_.find(id);
    for (const auto& [name, value] : alternative.properties) {
      dependencies_.defaults +=
          Hash(id.get_text()).combine(name).combine(BlockTypes::find_default_value(type, name).value_or(""));
      if (!lacks_transformed_forms(type, {name, value}) || !is_directional_property({name, value})) continue;
      alternative.fixed_properties.push_back(name);
      dependencies_.defaults += Hash(name);
    }
    for (const auto& [name, value] : alternative.placement_properties) {
      if (lacks_transformed_forms(type, {name, value})) alternative.fixed_properties.push_back(name);
    }
  }
  sort_unique(alternative.fixed_properties);
  return alternative;
}

Result<Ingredient> IngredientReader::import_block(Block block) {
  const bool is_within_limit = to_text(block).size() <= max_undefined_block_length;
  Properties placement_properties;
  for (const auto& [name, value] : std::exchange(block.properties, {})) {
    // Some mods define `facing` values that are not directions.
    if (name == "facing" && !parse_enum<Direction>(value)) continue;
    if (is_facing_or_axis(name)) {
      block.properties.emplace(name, value);
    } else if (is_within_limit) {
      placement_properties.emplace(name, value);
    }
  }
  return make_alternative(std::move(block), false, std::move(placement_properties))
      .map([](Alternative&& alternative) { return Ingredient({std::move(alternative)}); });
}

Result<Ingredient> IngredientReader::parse(std::string_view text) {
  const bool is_tag = text.starts_with('#');
  return Block::parse(text.substr(is_tag ? 1 : 0))
      .and_then([&](Block&& block) { return make_alternative(std::move(block), is_tag); })
      .map([](Alternative&& alternative) { return Ingredient({std::move(alternative)}); });
}

void IngredientReader::read_alternatives(const Field& field, std::vector<Alternative>& alternatives) {
  if (field.is<std::string>()) {
    if (const auto parsed = field.unwrap_or_report(parse(trim(*field.read_string()))))
      alternatives.push_back(parsed->get_alternatives().front());
    return;
  }
  const bool is_object =
      field.is<Object>() && field.expect_fields(make_names("block", "properties", "tag", "any_of", "any"));
  const bool accepts_any = field["any"].read_boolean().value_or(false);
  if (!is_object || accepts_any + bool(field["block"]) + bool(field["tag"]) + bool(field["any_of"]) != 1) {
    return field.report_expected("a block, a \"#tag\", or an object with one of block, tag, any_of and any");
  }
  const Field name = field[field["tag"] ? "tag" : "block"];
  if (!name && field["properties"])
    field["properties"].report_error("'properties' goes with a block or a tag");
  if (accepts_any) alternatives.emplace_back();
  const auto any_of_items = field["any_of"].read_items();
  if (field["any_of"].is<Array>() && any_of_items.empty())
    field["any_of"].report_expected("a list of at least one ingredient");
  for (const Field& item : any_of_items) read_alternatives(item, alternatives);

  const auto text = name.read_string();
  if (!text) return;
  const bool has_tag_prefix = trim(*text).starts_with('#');
  auto block = name.unwrap_or_report(Block::parse(trim(*text).substr(has_tag_prefix ? 1 : 0)));
  if (!block) return;
  for (const auto& property : field["properties"].read_entries()) {
    if (auto value = read_property_value(property.value))
      block->properties[to_lowercase(property.name)] = std::move(*value);
  }
  if (auto parsed_alternative =
          name.unwrap_or_report(make_alternative(std::move(*block), has_tag_prefix || field["tag"])))
    alternatives.push_back(std::move(*parsed_alternative));
}

Ingredient IngredientReader::read(const Field& field) {
  std::vector<Alternative> alternatives;
  if (field) read_alternatives(field, alternatives);
  return Ingredient(std::move(alternatives));
}

std::vector<Id> IngredientReader::get_used_tags() const {
  std::vector<Id> ids;
  ids.reserve(resolved_tags_.size());
  for (const auto& [id, tag] : resolved_tags_) ids.push_back(id);
  return ids;
}

IngredientReader::Dependencies IngredientReader::take_dependencies() {
  return std::exchange(dependencies_, {});
}

}  // namespace millwright
