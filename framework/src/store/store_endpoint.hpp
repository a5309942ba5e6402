#pragma once

#include "store/store_contents.hpp"

namespace millwright {

/// The operation that accesses a block. Each uses different stores of it. Commands and links ignore the role
/// of a block's only store; `input_only` does not.
enum class StoreAccess : uint8_t { query, add, take, link_source, link_destination, input_only };

/// The stores that one access to a position uses, in order. It is valid until blocks, structures or
/// definitions change.
struct StoreEndpoint {
  /// `name` selects one store, unless it is empty. `block` may be null.
  StoreEndpoint(const StoreBlocks& blocks, StoreBlock* block, StoreAccess access, std::string_view name = {});

  /// The block at the position, or null if it has no store.
  StoreBlock* block;
  /// The same, or the core that it is a proxy for. Null if a proxy is in no formed multiblock.
  StoreBlock* target;
  StoreList stores;

  /// Whether the filters of a proxy let `resource` pass.
  bool passes(const Id& resource) const {
    const StoreType* proxy = block->find_proxy_type();
    return proxy == nullptr || proxy->admits(resource);
  }
  /// Returns the stores that `resource` may enter, in the order in which they are filled.
  StoreList list_stores_to_fill(const Id& resource) const;
  // Each moves as much of `amount` as possible and returns the amount moved. Precondition: `amount` >= 0.
  int64_t add_resource(StoreContents& contents, const Id& resource, int64_t amount) const;
  int64_t take_resource(StoreContents& contents, const Id& resource, int64_t amount) const;

  bool is_flowing() const { return target != nullptr && target->is_flowing(); }
  Contents sum_contents() const;
  int64_t sum_capacities() const;
};

}  // namespace millwright
