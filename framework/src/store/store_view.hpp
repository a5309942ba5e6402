#pragma once

#include "store/store_data.hpp"

namespace millwright {

/// A non-owning view of several store blocks as one. It is valid until blocks or definitions change.
class StoreView {
public:
  /// `blocks` are filled and drained in their order.
  StoreView(StoreData& data, std::vector<StoreBlock*> blocks) : data_(data), blocks_(std::move(blocks)) {}

  Contents get_contents() const;
  int64_t get_capacity() const;
  /// Both return the amount moved, at most `amount`. `insert` skips output-only stores.
  int64_t insert(const Id& resource, int64_t amount);
  int64_t extract(const Id& resource, int64_t amount);

private:
  StoreData& data_;
  std::vector<StoreBlock*> blocks_;
};

}  // namespace millwright
