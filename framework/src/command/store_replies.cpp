#include "command/store_replies.hpp"

namespace millwright {
namespace {

/// Returns null for an empty `text`.
Value to_text_or_null(std::string_view text) {
  return text.empty() ? Value() : Value(text);
}

void add_amounts(Object& data, const Contents& contents, int64_t capacity) {
  data.add("contents", to_object(contents)).add("total", contents.get_total()).add("capacity", capacity);
}

Object describe_one_store(const Store& store) {
  Object data;
  add_amounts(data, store.get_contents(), store.capacity);
  data.add("role", store.type != nullptr ? store.type->role : Value());
  if (store.type != nullptr) add_store_limits(data, *store.type);
  if (!store.is_flowing()) return data;
  Contents rates;
  for (const StoreFlows::Rate& rate : store.flows->rates) rates.add(rate.resource, rate.amount_per_tick);
  data.add("per_tick", to_object(rates));
  return data;
}

}  // namespace

void add_store_limits(Object& data, const StoreType& type) {
  if (!type.kind.empty()) data.add("kind", type.kind);
  if (type.accepts) data.add("accepts", type.accepts->get_text());
  if (type.slots != StoreType::unlimited) data.add("slots", type.slots);
  if (type.capacity_per_resource != StoreType::unlimited)
    data.add("capacity_per_resource", type.capacity_per_resource);
}

Object describe_store_link(const StoreLink& link) {
  Object data = Object()
                    .with("from", link.from)
                    .with("to", link.to)
                    .with("resource", to_text_or_null(link.get_filter_text()))
                    .with("amount", link.rate.amount)
                    .with("ticks", link.rate.ticks);
  if (!link.from_store.empty()) data.add("from_store", link.from_store);
  if (!link.to_store.empty()) data.add("to_store", link.to_store);
  return data;
}

Object describe_store(const Stores& stores, const StoreEndpoint& endpoint) {
  Object data;
  if (endpoint.stores.size() == 1) {
    data = describe_one_store(*endpoint.stores.front());
  } else {
    add_amounts(data, endpoint.sum_contents(), endpoint.sum_capacities());
    data.add("role", Value());
  }
  if (std::ranges::any_of(endpoint.stores, [](const Store* store) { return !store->name.empty(); })) {
    Object named_stores;
    for (const Store* store : endpoint.stores) {
      if (named_stores.find(store->name) == nullptr)
        named_stores.add(store->name, describe_one_store(*store));
    }
    data.add("stores", std::move(named_stores));
  }
  if (endpoint.block->find_proxy_type() != nullptr) data.add("proxy", endpoint.block->proxy_target);
  data.add("links", to_array(stores.get_links(endpoint.block->pos),
                             [](const StoreLink* link) { return describe_store_link(*link); }));
  return data;
}

Object describe_pipe(const PipeInfo& pipe) {
  Object data = Object()
                    .with("kind", pipe.type.kind)
                    .with("color", to_text_or_null(pipe.type.color))
                    .with("accepts", to_text_or_null(pipe.record.accepts))
                    .with("priority", pipe.record.priority);
  if (const auto& rate = pipe.type.extract)
    data.add("extract", Object().with("amount", rate->amount).with("ticks", rate->ticks));
  return data;
}

}  // namespace millwright
