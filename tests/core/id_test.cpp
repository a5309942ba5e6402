#include "core/id.hpp"

#include <thread>

#include <gtest/gtest.h>

namespace millwright {
namespace {

TEST(Id, EqualTextsAreEqualWhileThreadsCreateAndReleaseThem) {
  std::atomic<int> mismatch_count = 0;
  const auto compare_ids = [&] {
    for (int round = 0; round < 50'000; ++round) {
      const Id first("t:ore");
      const Id second("t:ore");
      if (first != second || first == Id("t:dust") || second.get_text() != "t:ore") ++mismatch_count;
    }
  };
  {
    const std::array threads{std::jthread(compare_ids), std::jthread(compare_ids), std::jthread(compare_ids)};
  }
  EXPECT_EQ(mismatch_count, 0);
}

}  // namespace
}  // namespace millwright
