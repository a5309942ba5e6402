#include "millwright/builders.hpp"

#include <stdexcept>

#include "core/json.hpp"
#include "core/value.hpp"

namespace millwright {
namespace {

template <class Container>
Container& ensure_container(Value& value) {
  if (value.get<Container>() == nullptr) value = Container();
  return *value.get<Container>();
}

/// Omits `required` when it has its default value.
Object make_connection_object(std::string_view from, std::string_view to, ConnectionType type,
                              bool required) {
  Object connection = Object().with("from", from).with("to", to).with("type", type);
  if (!required) connection.add("required", false);
  return connection;
}

Object make_count_object(Value ingredient, int min, int max, std::string_view symbol) {
  Object count = Object().with("ingredient", std::move(ingredient)).with("min", min).with("max", max);
  if (!symbol.empty()) count.add("symbol", symbol);
  return count;
}

}  // namespace

Value& BuilderBase::get_or_create_field(StringViewList path) {
  Value* value = &declaration_.root;
  for (const std::string_view field : path) value = &ensure_container<Object>(*value)[field];
  return *value;
}

void BuilderBase::append_item(StringViewList path, Value item) {
  ensure_container<Array>(get_or_create_field(path)).push_back(std::move(item));
}

Value BuilderBase::parse_json_value(std::string_view json) {
  ParsedJson parsed = parse_json(json);
  if (!parsed.errors.empty()) throw std::invalid_argument(parsed.errors.front().message);
  return std::move(parsed.value).value();
}

BlockBuilder& BlockBuilder::property(std::string_view name, StringViewList values) {
  return set_path({"properties", name}, to_array(values));
}

BlockBuilder& BlockBuilder::hook(std::string_view name, std::string_view function) {
  return set_path({"hooks", name}, function);
}

BlockBuilder& BlockBuilder::store(int64_t capacity, std::string_view role) {
  return set("store", Object().with("capacity", capacity).with("role", role));
}

BlockBuilder& BlockBuilder::named_store(std::string_view name, const Quantity& capacity,
                                        std::string_view role, Object fields) {
  fields["capacity"] = capacity.value;
  fields["role"] = role;
  return set_path({"stores", name}, std::move(fields));
}

BlockBuilder& BlockBuilder::extract(int64_t amount, int64_t ticks) {
  return set_path({"pipe", "extract"}, Object().with("amount", amount).with("ticks", ticks));
}

BlockBuilder& BlockBuilder::signal(std::string_view type, Object fields) {
  return set("signal", std::move(fields).with("type", type));
}

BlockBuilder& BlockBuilder::load(std::string_view channel, const Quantity& idle, const Quantity& active) {
  return set("load", Object().with("channel", channel).with("idle", idle.value).with("active", active.value));
}

BlockBuilder& BlockBuilder::apc(const Quantity& capacity, const Quantity& max_input) {
  return set("apc", Object().with("capacity", capacity.value).with("max_input", max_input.value));
}

BlockBuilder& BlockBuilder::connector(Object fields) {
  return add_node("connector", std::move(fields));
}

BlockBuilder& BlockBuilder::producer(const Quantity& watts, Object fields) {
  return add_node("producer", std::move(fields).with("watts", watts.value));
}

BlockBuilder& BlockBuilder::consumer(const Quantity& watts, Object fields) {
  return add_node("consumer", std::move(fields).with("watts", watts.value));
}

BlockBuilder& BlockBuilder::acceptor(const Quantity& watts, Object fields) {
  return add_node("acceptor", std::move(fields).with("watts", watts.value));
}

BlockBuilder& BlockBuilder::battery(const Quantity& capacity, Object fields) {
  return add_node("battery", std::move(fields).with("capacity", capacity.value));
}

BlockBuilder& BlockBuilder::add_node(std::string_view type, Object fields) {
  return append_to_path({"power", "nodes"}, std::move(fields).with("type", type));
}

TagBuilder& TagBuilder::add_optional(std::string_view entry) {
  return append_to_path({"values"}, Object().with("id", entry).with("required", false));
}

MultiblockBuilder& MultiblockBuilder::key(std::string_view symbol, Value ingredient) {
  return set_path({"keys", symbol}, std::move(ingredient));
}

MultiblockBuilder& MultiblockBuilder::shapeless(Pos min_size, Pos max_size) {
  return set("shapeless", true).set("min_size", min_size).set("max_size", max_size);
}

MultiblockBuilder& MultiblockBuilder::repeat(int layer, int min, int max) {
  return append_to_path({"repeat"}, Object().with("layer", layer).with("min", min).with("max", max));
}

MultiblockBuilder& MultiblockBuilder::repeat(std::string_view axis, int index, int min, int max) {
  return append_to_path({"repeat"},
                        Object().with("axis", axis).with("index", index).with("min", min).with("max", max));
}

MultiblockBuilder& MultiblockBuilder::count(Value ingredient, int min, int max, std::string_view symbol) {
  return append_to_path({"counts"}, make_count_object(std::move(ingredient), min, max, symbol));
}

MultiblockBuilder& MultiblockBuilder::count_per_layer(Value ingredient, int min, int max,
                                                      std::string_view symbol) {
  return append_to_path({"counts"},
                        make_count_object(std::move(ingredient), min, max, symbol).with("per", "layer"));
}

MultiblockBuilder& MultiblockBuilder::override_cell(Pos offset, Value ingredient) {
  return append_to_path({"overrides"}, Object().with("at", offset).with("ingredient", std::move(ingredient)));
}

MultiblockBuilder& MultiblockBuilder::replace(std::string_view block, Value ingredient) {
  return set_path({"replace", block}, std::move(ingredient));
}

MultiblockBuilder& MultiblockBuilder::stat_per_block(std::string_view key, const Quantity& factor,
                                                     Value ingredient) {
  return set_path({"stats", key, "per_block"}, factor.value)
      .set_path({"stats", key, "ingredient"}, std::move(ingredient));
}

MultiblockBuilder& MultiblockBuilder::stat_per_volume(std::string_view key, const Quantity& factor) {
  return set_path({"stats", key, "per_volume"}, factor.value);
}

MultiblockBuilder& MultiblockBuilder::stat(std::string_view key, const Quantity& number) {
  return set_path({"stats", key}, number.value);
}

MultiblockBuilder& MultiblockBuilder::tier(std::string_view symbol, std::string_view name, Value ingredient,
                                           NamedQuantities stats) {
  Object stat_values;
  for (const auto& [key, number] : stats) stat_values.add(key, number.value);
  return append_to_path({"tiers", symbol}, Object()
                                               .with("name", name)
                                               .with("ingredient", std::move(ingredient))
                                               .with("stats", std::move(stat_values)));
}

MultiblockBuilder& MultiblockBuilder::hook(std::string_view name, std::string_view function) {
  return set_path({"hooks", name}, function);
}

AssemblyBuilder& AssemblyBuilder::role(std::string_view name, std::string_view multiblock) {
  return set_path({"roles", name}, Object().with("definition", multiblock));
}

AssemblyBuilder& AssemblyBuilder::role(std::string_view name, std::string_view multiblock, int min, int max) {
  return set_path({"roles", name}, Object().with("definition", multiblock).with("min", min).with("max", max));
}

AssemblyBuilder& AssemblyBuilder::assembly_role(std::string_view name, std::string_view assembly, int min,
                                                int max) {
  return set_path({"roles", name}, Object().with("assembly", assembly).with("min", min).with("max", max));
}

AssemblyBuilder& AssemblyBuilder::connection(std::string_view from, std::string_view to, ConnectionType type,
                                             bool required) {
  return append_to_path({"connections"}, make_connection_object(from, to, type, required));
}

AssemblyBuilder& AssemblyBuilder::proximity(std::string_view from, std::string_view to, int radius,
                                            bool required) {
  return append_to_path(
      {"connections"},
      make_connection_object(from, to, ConnectionType::proximity, required).with("radius", radius));
}

AssemblyBuilder& AssemblyBuilder::aggregate_stat(std::string_view key, StatMerge merge) {
  return set_path({"aggregate_stats", key}, merge);
}

AssemblyBuilder& AssemblyBuilder::hook(std::string_view name, std::string_view function) {
  return set_path({"hooks", name}, function);
}

RecipeBuilder& RecipeBuilder::input(std::string_view resource, int64_t amount, Object fields) {
  return add_entry("inputs", resource, amount, std::move(fields));
}

RecipeBuilder& RecipeBuilder::catalyst(std::string_view resource, int64_t amount, Object fields) {
  return add_entry("catalysts", resource, amount, std::move(fields));
}

RecipeBuilder& RecipeBuilder::output(std::string_view resource, int64_t amount, Object fields) {
  return add_entry("outputs", resource, amount, std::move(fields));
}

/// The field stays an object of counts until an entry has other fields.
RecipeBuilder& RecipeBuilder::add_entry(std::string_view list, std::string_view resource, int64_t amount,
                                        Object fields) {
  const auto make_entry = [](std::string_view id, const Value& count) {
    return Object().with("resource", id).with("count", count);
  };
  Value& field = get_or_create_field({list});
  if (fields.members.empty() && field.get<Array>() == nullptr) return set_path({list, resource}, amount);
  if (const Object* counts = field.get<Object>())
    field =
        to_array(counts->members, [&](const Member& count) { return make_entry(count.key, count.value); });
  Object entry = make_entry(resource, amount);
  entry.append(std::move(fields));
  return append_to_path({list}, std::move(entry));
}

}  // namespace millwright
