#pragma once

#include "store/pipe_type.hpp"
#include "store/store_type.hpp"

namespace millwright {

/// All definitions of resources, stores and pipes. Store types point to `resources`, so it cannot be copied.
struct StoreCatalog {
  StoreCatalog() = default;
  StoreCatalog(const StoreCatalog&) = delete;
  StoreCatalog& operator=(const StoreCatalog&) = delete;

  ResourceCatalog resources;
  /// By block id. No list is empty.
  HashMap<Id, BlockStoreTypes> stores;
  HashMap<Id, PipeType> pipes;

  friend bool operator==(const StoreCatalog& lhs, const StoreCatalog& rhs) {
    return lhs.resources.get_fingerprint() == rhs.resources.get_fingerprint() && lhs.stores == rhs.stores &&
           lhs.pipes == rhs.pipes;
  }
};

}  // namespace millwright
