#include <fmt/core.h>

#include "core/json.hpp"
#include "script/program.hpp"
#include "script/value_conversion.hpp"

// millwright.block, tag, multiblock, assembly, recipe, modify, definition and ids.

namespace millwright::script {
namespace {

constexpr int64_t definition_cost = 500;

/// Returns the fields in which an empty table means an array. `inputs` is an array in a gate, but not in a
/// recipe.
std::span<const std::string_view> get_list_fields(SourceKind kind) {
  static constexpr auto field_names = make_names(
      "any_of", "connections", "counts", "edges", "faces", "layers", "no_wall_sharing", "nodes", "operations",
      "optional", "overrides", "remove", "repeat", "uniform", "values", "variants", "inputs");
  return std::span(field_names)
      .first(kind == SourceKind::recipe ? field_names.size() - 1 : field_names.size());
}

SourceKind check_kind(lua_State* lua, int index) {
  const std::string_view kind_name = check_string(lua, index);
  const auto kind = parse_enum<SourceKind>(kind_name);
  if (!kind || *kind >= SourceKind::function) {
    raise_error(lua, fmt::format("the kind must be block, tag, multiblock, assembly, recipe, resource, "
                                 "item_tag or fluid_tag, not '{}'",
                                 kind_name));
  }
  return *kind;
}

Id check_id(lua_State* lua, int index) {
  return unwrap_or_raise(lua, Id::parse(check_string(lua, index)));
}

Value read_definition(lua_State* lua, int index, SourceKind kind) {
  Value root = to_value(lua, index, get_list_fields(kind));
  if (root.get<Object>() == nullptr) raise_error(lua, "a definition must be a table with string keys");
  return root;
}

/// Errors that `compile` finds in `root` are reported at the running script line.
void add_definition(lua_State* lua, Sources& sources, SourceKind kind, const Id& id, Value root) {
  charge_instructions(lua, definition_cost);
  sources.add(kind, id,
              Program::from_state(lua).require_caller_location(lua).create_excerpt(std::move(root)));
}

/// Returns the items of the list `field` of a tag document, or nothing if it is not a list.
std::span<const Value> get_tag_entries(const Value& root, std::string_view field) {
  const Value* list = root.find(field);
  const Array* items = list != nullptr ? list->get<Array>() : nullptr;
  return items != nullptr ? std::span(*items) : std::span<const Value>();
}

std::string get_tag_entry_id(const Value& entry) {
  const Value* id = entry.find("id");
  return to_unquoted_text(id != nullptr ? *id : entry);
}

/// Merges all documents of tag `id` into one that replaces them. Its `remove` applies after all its `values`,
/// so it omits the entries that a later document adds again.
Value merge_tag_documents(const Sources& sources, SourceKind kind, const Id& id) {
  Array values;
  std::map<std::string, Value> removals_by_id;
  for (auto [entry, end] = sources[kind].equal_range(id); entry != end; ++entry) {
    if (entry->second == nullptr) continue;
    const Value& root = entry->second->root;
    const Value* replace = root.find("replace");
    if (replace != nullptr && replace->get<bool>() != nullptr && *replace->get<bool>()) {
      values.clear();
      removals_by_id.clear();
    }
    for (const Value& addition : get_tag_entries(root, "values")) {
      values.push_back(addition);
      removals_by_id.erase(get_tag_entry_id(addition));
    }
    for (const Value& removal : get_tag_entries(root, "remove"))
      removals_by_id.emplace(get_tag_entry_id(removal), removal);
  }
  Object merged = Object().with("values", std::move(values)).with("replace", true);
  if (!removals_by_id.empty())
    merged.add("remove", to_array(removals_by_id, [](const auto& removal) { return removal.second; }));
  return merged;
}

/// Returns null if the definition does not exist or its file could not be read.
Value get_current_definition(const Sources& sources, SourceKind kind, const Id& id) {
  const Document* document = sources.find(kind, id);
  if (document == nullptr) return {};
  return is_tag_kind(kind) ? merge_tag_documents(sources, kind, id) : document->root;
}

template <SourceKind kind>
int handle_declare(lua_State* lua) {
  Sources& sources = Program::from_state(lua).require_sources(lua, get_enum_name(kind));
  const Id id = check_id(lua, 1);
  luaL_checktype(lua, 2, LUA_TTABLE);
  add_definition(lua, sources, kind, id, read_definition(lua, 2, kind));
  return 0;
}

int handle_modify(lua_State* lua) {
  Sources& sources = Program::from_state(lua).require_sources(lua, "modify");
  const SourceKind kind = check_kind(lua, 1);
  const Id id = check_id(lua, 2);
  luaL_checktype(lua, 3, LUA_TFUNCTION);
  unwrap_or_raise(lua, sources.require_document(kind, id));
  const Value original = get_current_definition(sources, kind, id);
  // A document that is not an object is reported at its own location.
  if (original.get<Object>() == nullptr) return 0;
  push_value(lua, original);
  lua_pushvalue(lua, 3);
  lua_pushvalue(lua, -2);
  lua_call(lua, 1, 1);
  Value root = read_definition(lua, lua_isnil(lua, -1) ? -2 : -1, kind);
  restore_order_and_precision(root, original);
  add_definition(lua, sources, kind, id, std::move(root));
  return 0;
}

int handle_definition(lua_State* lua) {
  const Sources& sources = Program::from_state(lua).require_sources(lua, "definition");
  const SourceKind kind = check_kind(lua, 1);
  charge_instructions(lua, definition_cost);
  push_value(lua, get_current_definition(sources, kind, check_id(lua, 2)));
  return 1;
}

int handle_ids(lua_State* lua) {
  const Sources::Documents& documents =
      Program::from_state(lua).require_sources(lua, "ids")[check_kind(lua, 1)];
  charge_instructions(lua, 10 * std::ssize(documents));
  Array list;
  for (auto entry = documents.begin(); entry != documents.end();
       entry = documents.upper_bound(entry->first)) {
    list.emplace_back(entry->first);
  }
  push_value(lua, std::move(list));
  return 1;
}

}  // namespace

void add_definition_functions(lua_State* lua) {
  set_functions(lua, {{"block", call_guarded<handle_declare<SourceKind::block>>},
                      {"tag", call_guarded<handle_declare<SourceKind::tag>>},
                      {"multiblock", call_guarded<handle_declare<SourceKind::multiblock>>},
                      {"assembly", call_guarded<handle_declare<SourceKind::assembly>>},
                      {"recipe", call_guarded<handle_declare<SourceKind::recipe>>},
                      {"resource", call_guarded<handle_declare<SourceKind::resource>>},
                      {"item_tag", call_guarded<handle_declare<SourceKind::item_tag>>},
                      {"fluid_tag", call_guarded<handle_declare<SourceKind::fluid_tag>>},
                      {"modify", call_guarded<handle_modify>},
                      {"definition", call_guarded<handle_definition>},
                      {"ids", call_guarded<handle_ids>}});
}

}  // namespace millwright::script
