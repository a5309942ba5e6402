#include <gtest/gtest.h>

#include "fuzz/targets.hpp"

namespace millwright {
namespace {

TEST(FuzzTargets, AcceptSeedsAndDoNotThrowOnTruncatedSeeds) {
  for (const FuzzTarget* target : fuzz_targets) {
    for (const std::string& seed : target->create_seeds()) {
      EXPECT_TRUE(target->run(seed)) << target->name << ": " << seed;
      EXPECT_NO_THROW(target->run(seed.substr(0, seed.size() * 2 / 3))) << target->name << ": " << seed;
    }
  }
}

}  // namespace
}  // namespace millwright
