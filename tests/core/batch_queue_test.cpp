#include "core/batch_queue.hpp"

#include <set>

#include <gtest/gtest.h>

#include "support/random.hpp"

namespace millwright {
namespace {

TEST(BatchQueue, MatchesAMultiset) {
  Random random(1);
  BatchQueue<int> queue;
  std::multiset<int> model;
  for (int step = 0; step < 20'000; ++step) {
    if (random.next_bool(10)) queue.start_batch();
    if (model.empty() || random.next_bool(48)) {
      queue.push(*model.insert(random.next_int(0, 30)));
    } else {
      ASSERT_EQ(queue.top(), *model.begin());
      ASSERT_EQ(queue.pop(), model.extract(model.begin()).value());
    }
    ASSERT_EQ(queue.empty(), model.empty());
    ASSERT_TRUE(std::ranges::includes(model, queue.get_upcoming()));
  }
}

}  // namespace
}  // namespace millwright
