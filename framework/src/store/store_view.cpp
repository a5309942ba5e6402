#include "store/store_view.hpp"

namespace millwright {

Contents StoreView::get_contents() const {
  Contents combined;
  for (const StoreBlock* block : blocks_) combined.add(block->sum_contents());
  return combined;
}

int64_t StoreView::get_capacity() const {
  Int128 sum = 0;
  for (StoreBlock* block : blocks_)
    sum += StoreEndpoint(data_.blocks, block, StoreAccess::query).sum_capacities();
  return static_cast<int64_t>(std::min<Int128>(sum, INT64_MAX));
}

int64_t StoreView::insert(const Id& resource, int64_t amount) {
  int64_t moved = 0;
  for (StoreBlock* block : blocks_)
    moved += StoreEndpoint(data_.blocks, block, StoreAccess::input_only)
                 .add_resource(data_.contents, resource, amount - moved);
  return moved;
}

int64_t StoreView::extract(const Id& resource, int64_t amount) {
  int64_t moved = 0;
  for (StoreBlock* block : blocks_)
    moved += StoreEndpoint(data_.blocks, block, StoreAccess::take)
                 .take_resource(data_.contents, resource, amount - moved);
  return moved;
}

}  // namespace millwright
