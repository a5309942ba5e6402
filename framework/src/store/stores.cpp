#include "store/stores.hpp"

#include "core/text.hpp"

namespace millwright {
namespace {

/// Returns the names by which the stores of `endpoint`, which has a block, can be addressed.
std::vector<std::string_view> list_store_names(const StoreEndpoint& endpoint) {
  std::vector<std::string_view> names;
  if (const StoreType* proxy = endpoint.block->find_proxy_type()) names.emplace_back(proxy->name);
  for (const Store* store : endpoint.stores) names.emplace_back(store->name);
  std::erase(names, "");
  return names;
}

}  // namespace

bool Stores::set_catalog(const std::shared_ptr<const StoreCatalog>& catalog) {
  if (*catalog == data.blocks.get_catalog()) return false;
  data.filters = FilterResolver(catalog->resources);
  data.blocks.set_catalog(catalog, [&](StoreBlock& block) { data.notifier.report_change(block); });
  pipes.rebuild_all_pipes();
  links_.refresh_all_links();
  return true;
}

void Stores::wake_all_transfers() {
  links_.refresh_all_links();
  pipes.wake_all_extractors();
}

void Stores::handle_structure_change(const Box& box) {
  data.blocks.update_structure_dependents(box,
                                          [&](StoreBlock& block) { data.notifier.report_change(block); });
}

Contents Stores::clear_block(StoreBlock& block) {
  links_.erase_links_at(block.pos);
  data.notifier.report_change(block);
  return data.contents.take_all(block);
}

void Stores::tick() {
  ++data.current_tick;
  data.scheduler.run_due_transfers();
}

Result<StoreEndpoint> Stores::require_endpoint(StoreAddress address, StoreAccess access) const {
  const StoreEndpoint all = data.find_endpoint(address.pos, StoreAccess::query);
  const bool allows_removed_stores = access == StoreAccess::query || access == StoreAccess::take;
  const bool is_store = all.block != nullptr &&
                        (all.block->types != nullptr ||
                         (allows_removed_stores && (!all.stores.empty() || !get_links(address.pos).empty())));
  if (!is_store) {
    return fail<"no_store", "The {0} at {1} is not a store">(data.world.get_block_state(address.pos).name,
                                                             address.pos);
  }
  // The stores of an unformed proxy are unknown.
  if (!address.name.empty() && all.target != nullptr) {
    if (const auto names = list_store_names(all); !contains(names, address.name)) {
      return add_suggestion(
          check_spelling(address.name, names).get_suggestion(),
          fail<"unknown_store", "The {0} at {1} has no store '{2}'; its named stores are: {3}">(
              all.block->id, address.pos, address.name, names.empty() ? "none" : join(names)));
    }
  }
  return StoreEndpoint(data.blocks, all.block, access, address.name);
}

Result<> Stores::validate_ends(StoreAddress from, StoreAddress to) const {
  if (from.pos == to.pos && from.name == to.name)
    return fail<"same_store", "Both positions are the same block">();
  for (const StoreAddress end : {from, to}) {
    if (const auto endpoint = require_endpoint(end, StoreAccess::add); !endpoint) return fail(endpoint);
  }
  return {};
}

Result<StoreEndpoint> Stores::query_stores(StoreAddress address) const {
  return require_endpoint(address, StoreAccess::query);
}

void Stores::add_supply_routes(Pos pos, SupplyRoutes& routes, BlockList& dependencies) {
  dependencies.push_back(&data.blocks.get_or_create_block(pos));
  for (const StoreLink* link : get_links(pos)) {
    if (link->to != pos) continue;
    routes.links.push_back({data.find_endpoint(link->from, StoreAccess::link_source, link->from_store),
                            data.find_endpoint(pos, StoreAccess::link_destination, link->to_store),
                            link->filter.get()});
    dependencies.push_back(routes.links.back().source.block);
  }
  pipes.add_supply_routes(pos, routes, dependencies);
}

Contents Stores::get_contents(StoreAddress address) const {
  return data.find_endpoint(address.pos, StoreAccess::query, address.name).sum_contents();
}

Result<int64_t> Stores::add_resource(StoreAddress address, const Id& resource, int64_t amount) {
  return require_endpoint(address, StoreAccess::add).map([&](const StoreEndpoint& endpoint) {
    return endpoint.add_resource(data.contents, resource, std::max<int64_t>(amount, 0));
  });
}

Result<int64_t> Stores::take_resource(StoreAddress address, const Id& resource, int64_t amount) {
  return require_endpoint(address, StoreAccess::take).map([&](const StoreEndpoint& endpoint) {
    return endpoint.take_resource(data.contents, resource, std::max<int64_t>(amount, 0));
  });
}

Result<int64_t> Stores::move_resource(StoreAddress from, StoreAddress to, const Id& resource,
                                      int64_t amount) {
  if (const auto validation = validate_ends(from, to); !validation) return fail(validation);
  StoreEndpoint source = data.find_endpoint(from.pos, StoreAccess::take, from.name);
  const StoreList destinations =
      data.find_endpoint(to.pos, StoreAccess::add, to.name).list_stores_to_fill(resource);
  for (const Store* store : destinations)
    source.stores.erase(std::remove(source.stores.begin(), source.stores.end(), store), source.stores.end());
  int64_t moved = 0;
  for (Store* store : destinations) {
    const int64_t limit = std::clamp<int64_t>(amount - moved, 0, store->get_free_space(resource));
    moved +=
        data.contents.add_resource(*store, resource, source.take_resource(data.contents, resource, limit));
  }
  return moved;
}

Result<> Stores::create_link(const StoreLink& link) {
  if (link.from == link.to) return validate_ends(link.from, link.to);
  if (auto validation = validate_ends({link.from, link.from_store}, {link.to, link.to_store}); !validation)
    return validation;
  const auto [amount, ticks] = link.rate;
  if (amount < 1 || amount > max_amount || ticks < 1 || ticks > TransferRate::max_ticks) {
    return fail<"out_of_range.link", "A link's amount must be from 1 to {0}, and its ticks from 1 to {1}">(
        max_amount, TransferRate::max_ticks);
  }
  for (const std::string& name : {link.from_store, link.to_store}) {
    if (!name.empty() && !is_valid_store_name(name))
      return fail<"invalid_argument.store", "'{0}' is not a store name">(name);
  }
  links_.put_link(link);
  return {};
}

Result<size_t> Stores::delete_links(Pos from, Pos to,
                                    const std::function<bool(const StoreLink&)>& predicate) {
  if (const size_t erased_count = links_.erase_links(from, to, predicate)) return erased_count;
  return fail<"not_linked.store", "No link exists from {0} to {1}">(from, to);
}

Result<FilterPtr> Stores::parse_filter(std::string_view text) const {
  if (text.empty() || text == "*") return FilterPtr();
  return data.filters.parse_filter(text);
}

void Stores::roll_back() {
  data.contents.roll_back();
  links_.roll_back();
  pipes.roll_back();
}

void Stores::write_all(RowWriter& writer) const {
  data.next_turn.write_all(writer);
  data.contents.write_all(writer);
  links_.write_all(writer);
  pipes.write_all(writer);
}

void Stores::read(RowReader& reader) {
  data.next_turn.read(reader);
  data.contents.read(reader);
  links_.read(reader);
  pipes.read(reader);
}

}  // namespace millwright
