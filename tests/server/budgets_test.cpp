#include <fmt/core.h>
#include <gmock/gmock.h>

#include "server/process_memory.hpp"

#include "support/server_fixture.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;

class MemoryBudgetTest : public testing::Test, protected ServerFixture {
protected:
  MemoryBudgetTest() {
    define("t/blocks/limited.json", R"({"power": {"nodes": [{"type": "connector", "limit": 100}]}})");
  }
};

TEST_F(MemoryBudgetTest, RefusesAnEditThatWouldNotFitAndChangesNothing) {
  Client client = start({"--frozen", "--memory", "1000"});
  client.run("fill 0 0 0 9 9 9 t:limited");
  const std::string digest = client.query_field("digest", "digest");
  for (const char* command : {"fill 0 0 0 99 99 99 t:limited",
                              R"(["setblocks", 0,0,0, 99,99,99, "[\"t:limited\"]", "[[0,1000000]]"])"}) {
    const Value reply = client.try_run(command);
    EXPECT_EQ(get_field(reply, "error.code"), "too_large") << command;
    EXPECT_THAT(get_field(reply, "error.message"), HasSubstr("needs about 1372 MiB of memory"));
  }
  EXPECT_EQ(client.query_field("digest", "digest"), digest);
}

TEST_F(MemoryBudgetTest, CountsOnlyTheBlocksThatAnEditChanges) {
  Client client = start({"--frozen", "--memory", "1000"});
  client.run("fill 0 0 0 9 9 9 stone");
  EXPECT_EQ(client.query_integer("fill 0 0 0 99 99 99 t:limited replace stone", "changed"), 1000);
}

TEST_F(MemoryBudgetTest, NeverRefusesToRemoveBlocks) {
  start().run("fill 0 0 0 9 9 9 t:limited");
  Client client = start({"--frozen", "--memory", "1"});
  EXPECT_EQ(client.run_for_code("setblock 0 10 0 t:limited"), "too_large");
  EXPECT_EQ(client.run_for_code("clone 0 0 0 0 0 0 0 10 0"), "too_large");
  EXPECT_EQ(client.query_integer("setblock 0 0 0 t:limited", "changed"), 0);
  EXPECT_EQ(client.query_integer("fill 0 0 0 9 9 9 air", "changed"), 1000);
}

TEST_F(MemoryBudgetTest, FollowsTheLimitOnAddressSpace) {
  if (is_sanitized) GTEST_SKIP() << "a sanitizer needs more address space";
  command_prefix = {"prlimit", "--as=400000000"};
  Client client = start();
  int slab_count = 0;
  while (client.run_for_code(fmt::format("fill 0 {0} 0 199 {0} 199 t:limited", slab_count)) == "ok") {
    client.run("tick step");
    ++slab_count;
  }
  EXPECT_GE(slab_count, 2);
  client.run("save");
  EXPECT_EQ(client.query_integer("status", "blocks"), slab_count * 200 * 200);
}

TEST(ControlGroups, GiveTheLowestLimitOfAGroupAndItsAncestors) {
  const TempDirectory root;
  write_file(root / "v2", "0::/machines/world\n");
  write_file(root / "machines/world/memory.max", "max\n");
  EXPECT_EQ(read_cgroup_memory_limit(root / "v2", root.get_path()), std::nullopt);
  write_file(root / "machines/memory.max", "5000\n");
  write_file(root / "memory.max", "9000\n");
  EXPECT_EQ(read_cgroup_memory_limit(root / "v2", root.get_path()), 5000U);
  write_file(root / "v1", "5:cpu,cpuacct:/other\n4:memory:/world\n");
  write_file(root / "memory/world/memory.limit_in_bytes", "3000\n");
  EXPECT_EQ(read_cgroup_memory_limit(root / "v1", root.get_path()), 3000U);
}

/// `t:loop` counts its iterations in a chest, and visits the largest box in each.
class LongFunctionTest : public testing::Test, protected ServerFixture {
protected:
  LongFunctionTest() {
    define("t/blocks/chest.json", R"({"store": {"capacity": 1000}})");
    define("t/function/loop.mcfunction",
           "store add 0 -1 0 t:iteration 1\nfill 0 0 0 255 255 255 air\nfunction t:loop");
  }

  Client start_with_counter() {
    Client client = start({});
    client.run("setblock 0 -1 0 t:chest");
    return client;
  }
  static int64_t count_iterations(Client& client) {
    return client.query_integer("store get 0 -1 0", "contents.t:iteration");
  }
};

TEST_F(LongFunctionTest, EndsAtTheWorkLimitWithNoOtherCommandInBetween) {
  Client client = start_with_counter();
  Client other = connect();
  client.send_line("function t:loop");
  ASSERT_TRUE(wait_until([&] { return other.query_field("store get 0 -1 0", "contents") != "{}"; }));
  EXPECT_EQ(count_iterations(other), 32);
  EXPECT_EQ(get_field(client.read_reply(), "error.code"), "chain_too_long");
}

TEST_F(LongFunctionTest, EndsAtTickStop) {
  Client client = start_with_counter();
  Client admin = connect();
  admin.run("store add 0 -1 0 t:iteration 1");
  int64_t initial_iteration_count = 0;
  std::string error_code;
  // The two connections are not ordered, so `tick stop` may run before the function starts.
  ASSERT_TRUE(wait_until([&] {
    initial_iteration_count = count_iterations(client);
    client.send_line("function t:loop");
    const int64_t stopped_count = admin.query_integer("tick stop", "stopped");
    error_code = get_field(client.read_reply(), "error.code");
    return stopped_count == 1;
  }));
  EXPECT_EQ(error_code, "interrupted");
  EXPECT_LT(count_iterations(client) - initial_iteration_count, 32);
}

TEST_F(LongFunctionTest, IsSuspendedIfItOverrunsOnEveryTick) {
  define("t/function/recurse.mcfunction", "function t:recurse");
  define("minecraft/tags/function/tick.json", R"({"values": ["t:recurse"]})");
  Client client = start();
  client.run("tick step 2");
  EXPECT_EQ(client.run("status").find("suspended_functions"), nullptr);
  client.run("tick step");
  EXPECT_EQ(client.query_field("status", "suspended_functions"), R"(["t:recurse"])");
  client.run("reload");
  EXPECT_EQ(client.run("status").find("suspended_functions"), nullptr);
}

}  // namespace
}  // namespace millwright
