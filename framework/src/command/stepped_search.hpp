#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "command/stepped_read.hpp"

namespace millwright {

/// Like Call::paginate, for the candidates that pass a costly test. It tests a bounded number in each step.
/// The world may change between steps, so a `Candidate` must hold no pointer into it.
template <class Candidate>
class SteppedSearch final : public Task {
public:
  /// Calls `search.add_match` for each of the candidates that matches now, in order.
  using BatchTest = std::function<void(std::span<const Candidate>, SteppedSearch& search)>;

  /// The reply has `total`, the page as `list_name`, and then `extra_fields`.
  SteppedSearch(const Call& call, std::string list_name, std::vector<Candidate> candidates,
                BatchTest test_batch, Object extra_fields = {})
      : list_name_(std::move(list_name)),
        candidates_(std::move(candidates)),
        test_batch_(std::move(test_batch)),
        extra_fields_(std::move(extra_fields)) {
    // There are no more matches than candidates, so the page of candidates has every index that is needed.
    std::tie(page_offset_, page_capacity_) = call.get_page(candidates_.size());
  }

  /// Counts a match, and calls `describe()` for its row only if it is in the page.
  template <class Describer>
  void add_match(const Describer& describe) {
    if (match_count_++ >= page_offset_ && page_.size() < page_capacity_) page_.emplace_back(describe());
  }

  std::optional<Result<Value>> run_step() override {
    const size_t batch_size = std::min(max_batch_size, candidates_.size() - tested_count_);
    test_batch_(std::span(candidates_).subspan(tested_count_, batch_size), *this);
    tested_count_ += batch_size;
    if (tested_count_ < candidates_.size()) return std::nullopt;
    Object data = Object().with("total", match_count_).with(list_name_, std::move(page_));
    data.append(std::move(extra_fields_));
    return Value(std::move(data));
  }

private:
  static constexpr size_t max_batch_size = 1024;

  std::string list_name_;
  std::vector<Candidate> candidates_;
  BatchTest test_batch_;
  Object extra_fields_;
  size_t page_offset_ = 0;
  size_t page_capacity_ = 0;
  size_t tested_count_ = 0;
  size_t match_count_ = 0;
  Array page_;
};

}  // namespace millwright
