#pragma once

#include "store/stores.hpp"

namespace millwright {

/// Adds the fields of `type` that restrict what may enter.
void add_store_limits(Object& data, const StoreType& type);
Object describe_store_link(const StoreLink& link);
/// Returns the reply to `store get`. `endpoint` is a result of Stores::query_stores.
Object describe_store(const Stores& stores, const StoreEndpoint& endpoint);
Object describe_pipe(const PipeInfo& pipe);

}  // namespace millwright
