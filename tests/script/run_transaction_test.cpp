#include "script/script_fixture.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;

TEST(ScriptTransactions, AnErrorOrARefusalRollsBackCommandsAndStorage) {
  ScriptFixture world(R"(
    local storage = millwright.storage
    millwright.on('block.changed', function() storage.seen = (storage.seen or 0) + 1 end)
    local function pay()
      storage.paid = true
      millwright.run('setblock 0 0 0 stone')
    end
    millwright.command('raise', function()
      return select(2, pcall(millwright.run_transaction, function()
        pay()
        millwright.run('setblock 0 0 0 sand if=air')
      end))
    end)
    millwright.command('refuse', function()
      return select(2, millwright.run_transaction(function() pay() return nil, 'no' end))
    end)
    millwright.command('buy', function()
      local seen_inside = millwright.run_transaction(function() pay() return storage.seen or 0 end)
      return seen_inside .. ' ' .. storage.seen
    end))");
  const std::string digest = world.get_digest();
  EXPECT_THAT(world.query_field("raise", "result"), HasSubstr("(precondition_failed)"));
  EXPECT_EQ(world.query_field("refuse", "result"), "no");
  EXPECT_EQ(world.run_for_code(R"({"commands": ["setblock 5 0 0 sand", "raise", "nonsense"]})"),
            "unknown_command");
  EXPECT_EQ(world.get_digest(), digest);
  EXPECT_EQ(world.query_field("buy", "result"), "0 1") << "handlers run after the function";
}

}  // namespace
}  // namespace millwright
