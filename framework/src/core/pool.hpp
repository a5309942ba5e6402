#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace millwright {

/// An object pool addressed by small, reusable indices. Addresses are stable, and growth copies no values.
template <class T>
class Pool {
public:
  Pool() = default;
  Pool(Pool&&) noexcept = default;
  Pool& operator=(Pool&&) noexcept = default;

  /// Returns the index of a value-initialised T: the most recently freed index, or else a new one.
  uint32_t allocate() {
    if (free_indices_.empty()) {
      if (index_limit_ / page_size == pages_.size()) pages_.emplace_back();
      pages_.back().reserve(page_size);
      pages_.back().emplace_back();
      return index_limit_++;
    }
    const uint32_t index = free_indices_.back();
    free_indices_.pop_back();
    return index;
  }
  /// Resets the value at `index` and frees the index. The value remains readable.
  void erase(uint32_t index) {
    (*this)[index] = T();
    free_indices_.push_back(index);
  }

  T& operator[](uint32_t index) { return pages_[index / page_size][index % page_size]; }
  const T& operator[](uint32_t index) const { return pages_[index / page_size][index % page_size]; }
  size_t size() const { return index_limit_ - free_indices_.size(); }
  /// Returns an exclusive upper bound of all indices allocated so far.
  uint32_t get_index_limit() const { return index_limit_; }

private:
  static constexpr uint32_t page_size = 256;

  /// A page never outgrows its capacity. Its values are constructed as they are first allocated.
  std::vector<std::vector<T>> pages_;
  std::vector<uint32_t> free_indices_;
  uint32_t index_limit_ = 0;
};

}  // namespace millwright
