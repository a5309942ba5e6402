#pragma once

// Builders for definitions written in C++. A builder only produces the document that a JSON file would
// contain, so each method is named after its field in docs/packs.md, and Machinery::define does all
// validation.

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "millwright/definitions.hpp"

namespace millwright {

/// A value in watts or joules, or a stat value. A double is read as its shortest decimal form, so 0.1 is
/// exact.
struct Quantity {
  Quantity(std::integral auto integer) : value(integer) {}
  Quantity(Decimal number) : value(number) {}
  Quantity(double number) : value(make_number_value(number)) {}
  /// For watts: reads stat `key` of the structure that contains the block.
  static Quantity stat(std::string_view key) { return Quantity(Object().with("stat", key)); }
  /// For watts: reads stat `key` of that structure's assembly.
  static Quantity assembly_stat(std::string_view key) {
    return Quantity(Object().with("assembly_stat", key));
  }

  Value value;

private:
  explicit Quantity(Object source) : value(std::move(source)) {}
};

using StringViewList = std::initializer_list<std::string_view>;
using NamedQuantities = std::initializer_list<std::pair<std::string_view, Quantity>>;

/// The part of a builder that is independent of the definition kind.
class BuilderBase {
public:
  /// Registers nothing: pass the result to Declarations::add.
  Declaration build() const { return declaration_; }

protected:
  BuilderBase(SourceKind kind, std::string_view id) : declaration_{kind, std::string(id), Object()} {}

  /// Returns the value at `path`, creating it if it is missing.
  Value& get_or_create_field(StringViewList path);
  void assign_field(StringViewList path, Value value) { get_or_create_field(path) = std::move(value); }
  void append_item(StringViewList path, Value item);
  /// Throws std::invalid_argument if `json` is malformed.
  static Value parse_json_value(std::string_view json);

private:
  Declaration declaration_;
};

template <class Self>
class Builder : public BuilderBase {
public:
  /// Sets any `field` to `value`, including those without a dedicated method.
  Self& set(std::string_view field, Value value) { return set_path({field}, std::move(value)); }
  /// Like `set`, from the text `json`. Throws std::invalid_argument if that is malformed:
  /// `set_json("pattern", R"({"type": "multilib:dome", ...})")`.
  Self& set_json(std::string_view field, std::string_view json) { return set(field, parse_json_value(json)); }

protected:
  using BuilderBase::BuilderBase;

  Self& set_path(StringViewList path, Value value) {
    assign_field(path, std::move(value));
    return static_cast<Self&>(*this);
  }
  Self& append_to_path(StringViewList path, Value item) {
    append_item(path, std::move(item));
    return static_cast<Self&>(*this);
  }
};

/// Builds a block definition.
class BlockBuilder : public Builder<BlockBuilder> {
public:
  explicit BlockBuilder(std::string_view id) : Builder(SourceKind::block, id) {}

  /// Declares the property `name`. The first of `values` is the default.
  BlockBuilder& property(std::string_view name, StringViewList values);
  /// Lets the block make `port_link` connections.
  BlockBuilder& port() { return set("port", true); }
  /// Sets the `color` that the viewer draws.
  BlockBuilder& color(std::string_view color) { return set("color", color); }
  /// Runs the pack function `function` for the hook `name`.
  BlockBuilder& hook(std::string_view name, std::string_view function);
  /// Makes it a store that holds `capacity` units. `role` is `input`, `output` or `both`.
  BlockBuilder& store(int64_t capacity, std::string_view role = "both");
  /// Adds the named store `name`. `fields` are its other fields, such as `kind`, `accepts` and `slots`.
  /// `capacity` may be Quantity::stat.
  BlockBuilder& named_store(std::string_view name, const Quantity& capacity, std::string_view role,
                            Object fields = {});
  /// Makes it give access to the stores of its multiblock's core.
  BlockBuilder& proxy_store() { return set_path({"store", "proxy"}, true); }
  /// Makes it a pipe for resources of `kind`.
  BlockBuilder& pipe(std::string_view kind) { return set_path({"pipe", "kind"}, kind); }
  /// Makes the pipe take up to `amount` from the store behind it every `ticks`.
  BlockBuilder& extract(int64_t amount, int64_t ticks);
  /// Makes it a signal block of `type`. `fields` are the other fields of the section, such as `ticks`.
  BlockBuilder& signal(std::string_view type, Object fields = {});
  /// Makes it a load on `channel` of its area, which draws `idle` or `active` watts.
  BlockBuilder& load(std::string_view channel, const Quantity& idle, const Quantity& active);
  /// Makes it an area controller with a cell of `capacity` joules that charges at `max_input` watts.
  BlockBuilder& apc(const Quantity& capacity, const Quantity& max_input);

  // Each appends a node to the `power.nodes` list. `fields` holds its other fields, such as `priority` and
  // `faces`.
  BlockBuilder& connector(Object fields = {});
  BlockBuilder& producer(const Quantity& watts, Object fields = {});
  BlockBuilder& consumer(const Quantity& watts, Object fields = {});
  BlockBuilder& acceptor(const Quantity& watts, Object fields = {});
  BlockBuilder& battery(const Quantity& capacity, Object fields = {});

private:
  BlockBuilder& add_node(std::string_view type, Object fields);
};

/// Builds the definition of a resource.
class ResourceBuilder : public Builder<ResourceBuilder> {
public:
  explicit ResourceBuilder(std::string_view id) : Builder(SourceKind::resource, id) {}

  /// `kind` is any word, such as `item`, `fluid` or `gas`.
  ResourceBuilder& kind(std::string_view kind) { return set("kind", kind); }
  ResourceBuilder& name(std::string_view name) { return set("name", name); }
  ResourceBuilder& color(std::string_view color) { return set("color", color); }
};

/// Builds a block tag, or a resource tag if `kind` is `item_tag` or `fluid_tag`.
class TagBuilder : public Builder<TagBuilder> {
public:
  explicit TagBuilder(std::string_view id, SourceKind kind = SourceKind::tag) : Builder(kind, id) {
    set("values", Array());
  }

  /// `entry` is an id or a `#tag`.
  TagBuilder& add(std::string_view entry) { return append_to_path({"values"}, entry); }
  /// Adds an `entry` that need not exist.
  TagBuilder& add_optional(std::string_view entry);
  /// Discards the entries that earlier sources added to this tag.
  TagBuilder& replace() { return set("replace", true); }
};

/// Builds a multiblock definition. An ingredient is a Value: a block, `"#tag"`, or any object that JSON
/// allows there.
class MultiblockBuilder : public Builder<MultiblockBuilder> {
public:
  explicit MultiblockBuilder(std::string_view id) : Builder(SourceKind::multiblock, id) {}

  /// Adds a layer below the existing layers. Each character of `rows` is the symbol of a key.
  MultiblockBuilder& layer(StringViewList rows) {
    return append_to_path({"layers"}, Array(rows.begin(), rows.end()));
  }
  /// Makes `symbol` match `ingredient`.
  MultiblockBuilder& key(std::string_view symbol, Value ingredient);
  /// Makes the block of `symbol` the controller.
  MultiblockBuilder& core(std::string_view symbol) { return set("core", symbol); }
  MultiblockBuilder& activation(std::string_view symbol) { return set("activation", symbol); }
  /// Lets the structure form without the blocks of `symbol`.
  MultiblockBuilder& optional(std::string_view symbol) { return append_to_path({"optional"}, symbol); }
  MultiblockBuilder& rotations(Rotations allowed) { return set("rotations", allowed); }
  MultiblockBuilder& mirror() { return set("mirror", true); }
  MultiblockBuilder& formation_mode(FormationMode mode) { return set("formation_mode", mode); }
  MultiblockBuilder& priority(int32_t priority) { return set("priority", priority); }
  MultiblockBuilder& wall_sharing() { return set("wall_sharing", true); }
  MultiblockBuilder& no_wall_sharing(std::string_view symbol) {
    return append_to_path({"no_wall_sharing"}, symbol);
  }
  MultiblockBuilder& require_air_in_empty_positions() { return set("require_air_in_empty_positions", true); }
  /// Names the block property that shows whether the structure is formed.
  MultiblockBuilder& formed_property(std::string_view name) { return set("formed_property", name); }
  /// Matches any box from `min_size` to `max_size`. `shell` and `interior` give its blocks.
  MultiblockBuilder& shapeless(Pos min_size, Pos max_size);
  MultiblockBuilder& shell(Value ingredient) { return set("shell", std::move(ingredient)); }
  /// Gives the twelve edges and the corners of a shapeless box their own ingredient.
  MultiblockBuilder& edges(Value ingredient) { return set("edges", std::move(ingredient)); }
  MultiblockBuilder& interior(Value ingredient) { return set("interior", std::move(ingredient)); }
  /// Lets the layer at index `layer` occur from `min` to `max` times.
  MultiblockBuilder& repeat(int layer, int min, int max);
  /// Lets the slice at `index` along `axis`, which is `x`, `y` or `z`, occur from `min` to `max` times.
  MultiblockBuilder& repeat(std::string_view axis, int index, int min, int max);
  /// Requires from `min` to `max` blocks that match `ingredient`. A non-empty `symbol` counts only its cells.
  MultiblockBuilder& count(Value ingredient, int min, int max, std::string_view symbol = {});
  /// Like `count`, for each layer that has cells of `symbol`.
  MultiblockBuilder& count_per_layer(Value ingredient, int min, int max, std::string_view symbol = {});
  /// Requires all blocks of `symbol` to have one id.
  MultiblockBuilder& uniform(std::string_view symbol) { return append_to_path({"uniform"}, symbol); }
  /// Takes the shape from the structure file `id`.
  MultiblockBuilder& structure(std::string_view id) { return set("structure", id); }
  /// Makes the cell at `offset` from the lowest corner of a structure file or pattern the controller.
  MultiblockBuilder& core_at(Pos offset) { return set("core_at", offset); }
  /// Makes the cell at `offset` from the lowest corner of a structure file or pattern match `ingredient`.
  MultiblockBuilder& override_cell(Pos offset, Value ingredient);
  /// Makes the cells of a structure file or pattern that hold `block` match `ingredient`.
  MultiblockBuilder& replace(std::string_view block, Value ingredient);
  /// Adds to the stat `key` the product of `factor` and the number of blocks that match `ingredient`.
  MultiblockBuilder& stat_per_block(std::string_view key, const Quantity& factor, Value ingredient);
  /// Adds to the stat `key` the product of `factor` and the volume of the bounding box.
  MultiblockBuilder& stat_per_volume(std::string_view key, const Quantity& factor);
  /// Gives the structure the stat `key`, with the value `number`.
  MultiblockBuilder& stat(std::string_view key, const Quantity& number);
  /// Adds the tier `name` above the existing tiers of `symbol`. It matches `ingredient` and gives `stats`.
  MultiblockBuilder& tier(std::string_view symbol, std::string_view name, Value ingredient,
                          NamedQuantities stats);
  /// Runs the pack function `function` for the hook `name`.
  MultiblockBuilder& hook(std::string_view name, std::string_view function);
};

/// Builds an assembly definition.
class AssemblyBuilder : public Builder<AssemblyBuilder> {
public:
  explicit AssemblyBuilder(std::string_view id) : Builder(SourceKind::assembly, id) {}

  /// Declares the role `name`, with exactly one member, an instance of `multiblock`.
  AssemblyBuilder& role(std::string_view name, std::string_view multiblock);
  /// Declares a role with from `min` to `max` members.
  AssemblyBuilder& role(std::string_view name, std::string_view multiblock, int min, int max);
  /// Declares a role with from `min` to `max` members that are assemblies of the definition `assembly`.
  AssemblyBuilder& assembly_role(std::string_view name, std::string_view assembly, int min = 1, int max = 1);
  /// Connects the roles `from` and `to` by `type`. `required` is the field of that name.
  AssemblyBuilder& connection(std::string_view from, std::string_view to, ConnectionType type,
                              bool required = true);
  /// Connects the roles `from` and `to` within `radius` blocks.
  AssemblyBuilder& proximity(std::string_view from, std::string_view to, int radius, bool required = true);
  AssemblyBuilder& master_role(std::string_view role) { return set("master_role", role); }
  AssemblyBuilder& break_policy(BreakPolicy policy) { return set("break_policy", policy); }
  AssemblyBuilder& formation_policy(FormationPolicy policy) { return set("formation_policy", policy); }
  /// Links only structures that have the same `formed_by`.
  AssemblyBuilder& same_owner(bool is_required = true) { return set("same_owner", is_required); }
  AssemblyBuilder& priority(int32_t priority) { return set("priority", priority); }
  /// Gives the assembly the stat `key`, combined from its members by `merge`.
  AssemblyBuilder& aggregate_stat(std::string_view key, StatMerge merge);
  /// Runs the pack function `function` for the hook `name`.
  AssemblyBuilder& hook(std::string_view name, std::string_view function);
};

/// Builds a recipe.
class RecipeBuilder : public Builder<RecipeBuilder> {
public:
  explicit RecipeBuilder(std::string_view id) : Builder(SourceKind::recipe, id) {}

  /// `id` names a multiblock or an assembly.
  RecipeBuilder& machine(std::string_view id) { return set("machine", id); }
  /// Makes it a recipe of each of `ids`.
  RecipeBuilder& machines(StringViewList ids) { return set("machine", Array(ids.begin(), ids.end())); }
  /// Sets the duration at full power.
  RecipeBuilder& ticks(int64_t ticks) { return set("ticks", ticks); }
  /// Makes a job draw `watts`.
  RecipeBuilder& watts(const Quantity& watts) { return set("watts", watts.value); }
  /// Makes a job generate `watts`.
  RecipeBuilder& generates(const Quantity& watts) { return set("generates", watts.value); }
  // `resource` is an id or a `#tag`. `fields` are the other fields of the entry: `chance`, `per_tick` and
  // `store`. A call with no `fields` replaces the amount of an earlier such call for `resource`.
  /// Makes a job consume `amount` of `resource`.
  RecipeBuilder& input(std::string_view resource, int64_t amount, Object fields = {});
  /// Makes a job need `amount` of `resource`, which it does not consume.
  RecipeBuilder& catalyst(std::string_view resource, int64_t amount, Object fields = {});
  /// Makes a job produce `amount` of `resource`.
  RecipeBuilder& output(std::string_view resource, int64_t amount, Object fields = {});
  /// Makes a job need the stat `key` to be at least `min`, or at most `max`.
  RecipeBuilder& requires_min(std::string_view key, const Quantity& min) {
    return set_path({"requires", key, "min"}, min.value);
  }
  RecipeBuilder& requires_max(std::string_view key, const Quantity& max) {
    return set_path({"requires", key, "max"}, max.value);
  }
  /// Leaves the recipe out if a tag that it names is missing or empty.
  RecipeBuilder& optional() { return set("required", false); }
  RecipeBuilder& priority(int32_t priority) { return set("priority", priority); }

private:
  RecipeBuilder& add_entry(std::string_view list, std::string_view resource, int64_t amount, Object fields);
};

}  // namespace millwright
