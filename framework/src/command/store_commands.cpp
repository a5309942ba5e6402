#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/store_replies.hpp"
#include "simulation/definitions.hpp"
#include "simulation/machine_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

Stores& get_stores(const Call& call) {
  return call.simulation.get_system<MachineSystem>().machines.stores;
}

StoreAddress get_store_address(const Call& call) {
  return {call.pos(0), call.get_text("store")};
}

/// Returns the two ends of a command. `store` applies to each end that has a store of that name, and else to
/// the second.
std::pair<StoreAddress, StoreAddress> get_end_addresses(const Call& call) {
  const std::string_view name = call.get_text("store");
  const auto has_store = [&](Pos pos) {
    return !get_stores(call).data.find_endpoint(pos, StoreAccess::query, name).stores.empty();
  };
  const bool names_source = has_store(call.pos(0));
  const bool names_destination = !names_source || has_store(call.pos(1));
  return {{call.pos(0), call.find<std::string_view>("from_store").value_or(names_source ? name : "")},
          {call.pos(1), call.find<std::string_view>("to_store").value_or(names_destination ? name : "")}};
}

Result<Value> handle_store_get(Call& call) {
  return get_stores(call).query_stores(get_store_address(call)).map([&](const StoreEndpoint& endpoint) {
    return Value(describe_store(get_stores(call), endpoint));
  });
}

/// Builds the reply to a command that moved resources into or out of the store at `address`.
Object make_store_reply(const Call& call, StoreAddress address, int64_t moved) {
  return Object().with("moved", moved).with("contents", to_object(get_stores(call).get_contents(address)));
}

/// Fails if `exact=true` and `moved` is less than the amount in slot `amount_slot`.
Result<int64_t> check_exact_amount(const Call& call, int amount_slot, const Result<int64_t>& moved) {
  if (!moved || !call.get_flag("exact") || *moved == call.get<int64_t>(amount_slot)) return moved;
  return fail<"insufficient", "Only {0} of {1} {2} can be moved, and exact is true">(
      *moved, call.get<int64_t>(amount_slot), call.get<Id>(amount_slot - 1));
}

Result<Value> handle_store_add(Call& call) {
  const auto moved = check_exact_amount(
      call, 2, get_stores(call).add_resource(get_store_address(call), call.get<Id>(1), call.get<int64_t>(2)));
  if (!moved) return fail(moved);
  return make_store_reply(call, get_store_address(call), *moved);
}

Result<Value> handle_store_take(Call& call) {
  const auto moved = check_exact_amount(
      call, 2,
      get_stores(call).take_resource(get_store_address(call), call.get<Id>(1), call.get<int64_t>(2)));
  if (!moved) return fail(moved);
  return make_store_reply(call, get_store_address(call), *moved);
}

Result<Value> handle_store_move(Call& call) {
  const auto [from, to] = get_end_addresses(call);
  const auto moved = check_exact_amount(
      call, 3, get_stores(call).move_resource(from, to, call.get<Id>(2), call.get<int64_t>(3)));
  if (!moved) return fail(moved);
  return make_store_reply(call, from, *moved)
      .with("destination", to_object(get_stores(call).get_contents(to)));
}

Result<Value> handle_store_link(Call& call) {
  const auto filter = get_stores(call).parse_filter(call.get_text("resource"));
  if (!filter) return fail(filter);
  const auto [from, to] = get_end_addresses(call);
  const StoreLink link{from.pos,
                       to.pos,
                       *filter,
                       std::string(from.name),
                       std::string(to.name),
                       {call.find<int64_t>("amount").value_or(1), call.find<int64_t>("ticks").value_or(1)}};
  return get_stores(call).create_link(link).map([&] { return Value(describe_store_link(link)); });
}

Result<Value> handle_store_unlink(Call& call) {
  // The tags of an existing link need not exist any more.
  const std::string_view text = call.get_text("resource");
  const Result<std::string> filter = text.empty() || text == "*" ? std::string() : normalize_filter(text);
  if (!filter) return fail(filter);
  const auto matches_option = [&](const char* key, std::string_view name) {
    return !call.has(key) || call.get_text(key) == name;
  };
  const auto erased_count =
      get_stores(call).delete_links(call.pos(0), call.pos(1), [&](const StoreLink& link) {
        return (!call.has("resource") || link.get_filter_text() == *filter) &&
               matches_option("from_store", link.from_store) && matches_option("to_store", link.to_store) &&
               (matches_option("store", link.from_store) || matches_option("store", link.to_store));
      });
  if (!erased_count) return fail(erased_count);
  return Object().with("from", call.pos(0)).with("to", call.pos(1)).with("removed", *erased_count);
}

/// Returns the resources that have a definition or that recipes name, and if `includes_tags` every tag.
std::vector<std::string> list_resource_names(const Commands& commands, bool includes_tags) {
  const MachineCatalog& catalog = *commands.get_simulation().get_definitions()->machines;
  std::vector<std::string> names;
  for (const auto& [id, info] : catalog.stores->resources.get_resources()) names.push_back(id.get_text());
  for (const auto& [id, variants] : catalog.recipes) {
    for (const auto* entries : {&variants.front()->inputs, &variants.front()->outputs}) {
      for (const RecipeEntry& entry : *entries) names.push_back(entry.get_resource().get_text());
    }
  }
  for (const Id& tag : includes_tags ? catalog.stores->resources.get_tag_ids() : std::set<Id>())
    names.push_back('#' + tag.get_text());
  sort_unique(names);
  return names;
}

std::vector<std::string> list_defined_store_names(const Commands& commands) {
  std::vector<std::string> names;
  for (const auto& [block, types] : commands.get_simulation().get_definitions()->machines->stores->stores) {
    for (const StoreType& type : types) names.push_back(type.name);
  }
  std::erase(names, "");
  sort_unique(names);
  return names;
}

}  // namespace

void add_store_commands(Commands& commands) {
  using Type = Placeholder::Type;
  commands.add_placeholder("RESOURCE", {Type::id, "The id of an item or a fluid. It needs no definition.",
                                        [&commands] { return list_resource_names(commands, false); }});
  commands.add_placeholder(
      "RESOURCES", {Type::word, "A resource, a `#tag`, or several with commas between. `*` is any resource.",
                    [&commands] { return list_resource_names(commands, true); }});
  commands.add_placeholder("STORE", {Type::word, "The name of one of a block's `stores`.",
                                     [&commands] { return list_defined_store_names(commands); }});
  commands.add({.syntax = "store get POS [store=STORE]",
                .help = "Shows what a store holds, and its links.",
                .feedback = "It holds {total} of {capacity}",
                .access = Access::read_only,
                .run = handle_store_get});
  commands.add({.syntax = "store add POS RESOURCE N [store=STORE] [exact=BOOL]",
                .help = "Puts in a store as much of an amount as fits. With `exact`, all of it or nothing.",
                .feedback = "Added {moved}",
                .run = handle_store_add});
  commands.add(
      {.syntax = "store take POS RESOURCE N [store=STORE] [exact=BOOL]",
       .help = "Takes from a store as much of an amount as it has. With `exact`, all of it or nothing.",
       .feedback = "Took {moved}",
       .run = handle_store_take});
  commands.add(
      {.syntax =
           "store move POS POS RESOURCE N [store=STORE] [from_store=STORE] [to_store=STORE] [exact=BOOL]",
       .help = "Moves as much of an amount as the first store has and the second can accept. With `exact`, "
               "all of it or nothing.",
       .feedback = "Moved {moved}",
       .run = handle_store_move});
  commands.add({.syntax = "store link POS POS [resource=RESOURCES] [amount=N] [ticks=N] [store=STORE] "
                          "[from_store=STORE] [to_store=STORE]",
                .help = "Has up to `amount` (1) move from the first store to the second every `ticks` (1).",
                .feedback = "Linked {from} to {to}: {amount} every {ticks} {ticks|tick|ticks}",
                .run = handle_store_link});
  commands.add(
      {.syntax =
           "store unlink POS POS [resource=RESOURCES] [store=STORE] [from_store=STORE] [to_store=STORE]",
       .help = "Removes the links from the first store to the second, or those with these options.",
       .feedback = "Unlinked {from} from {to}",
       .run = handle_store_unlink});
}

}  // namespace millwright
