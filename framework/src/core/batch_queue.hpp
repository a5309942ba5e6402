#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

namespace millwright {

/// A queue that yields its least item first. It is for a batch that is mostly known before its first item is
/// taken: that part is sorted once, so the caller can look ahead.
template <class T>
class BatchQueue {
public:
  bool empty() const { return next_index_ == batch_.size() && heap_.empty(); }
  /// Precondition for both: it is not empty.
  const T& top() const { return is_heap_next() ? heap_.front() : batch_[next_index_]; }
  T pop() {
    if (!is_heap_next()) return batch_[next_index_++];
    std::ranges::pop_heap(heap_, std::greater<>());
    const T item = heap_.back();
    heap_.pop_back();
    return item;
  }
  void push(const T& item) {
    heap_.push_back(item);
    std::ranges::push_heap(heap_, std::greater<>());
  }

  /// Makes the items pushed so far the batch, unless part of the previous one remains.
  void start_batch() {
    if (next_index_ < batch_.size()) return;
    batch_.swap(heap_);
    heap_.clear();
    next_index_ = 0;
    std::ranges::sort(batch_, [](const T& lhs, const T& rhs) { return rhs > lhs; });
  }
  /// The rest of the batch, in order. Items that were pushed later may come between them.
  std::span<const T> get_upcoming() const { return std::span(batch_).subspan(next_index_); }

private:
  bool is_heap_next() const {
    return !heap_.empty() && (next_index_ == batch_.size() || batch_[next_index_] > heap_.front());
  }

  std::vector<T> batch_;
  size_t next_index_ = 0;
  std::vector<T> heap_;
};

}  // namespace millwright
