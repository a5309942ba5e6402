#include "storage/latest_operations.hpp"

namespace millwright {

void LatestOperations::add_operation(const RowBatch::Operation& operation) {
  const auto& [table, bytes, is_erase] = operation;
  size_t& barrier = barriers_[table];
  if (is_erase && Row::unpack(bytes).size() < table->key_cell_count) {
    operations_.push_back({table, std::string(bytes), true});
    barrier = operations_.size();
    return;
  }
  const std::string_view key = get_key_bytes(*table, bytes);
  size_t& index =
      indexes_.try_emplace(std::hash<std::string_view>()(key) + table->hash_seed, SIZE_MAX).first->second;
  if (index != SIZE_MAX && index >= barrier) {
    PendingRows::Operation& previous = operations_[index];
    if (previous.table == table && previous.bytes.starts_with(key)) {
      // Assigning a longer text would double the capacity.
      if (bytes.size() > previous.bytes.capacity()) {
        previous.bytes = std::string(bytes);
      } else {
        previous.bytes = bytes;
      }
      previous.is_erase = is_erase;
      return;
    }
  }
  operations_.push_back({table, std::string(bytes), is_erase});
  index = operations_.size() - 1;
}

std::deque<PendingRows::Operation> LatestOperations::take_operations() {
  indexes_.clear();
  barriers_.clear();
  return std::exchange(operations_, {});
}

}  // namespace millwright
