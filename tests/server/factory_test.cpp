#include <thread>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "support/random.hpp"
#include "support/server_fixture.hpp"

namespace millwright {
namespace {

TEST(FactoryRecovery, SigkillDuringJobNeitherLosesNorDuplicatesResources) {
  ServerFixture server;
  server.define("a/blocks/crate.json", R"({"store": {"capacity": 1000000, "role": "input"}})")
      .define("a/blocks/hatch.json", R"({"store": {"capacity": 5, "role": "output"}})")
      .define("a/multiblocks/mill.json",
              R"({"layers": ["CH"], "keys": {"C": "a:crate", "H": "a:hatch"}, "core": "C"})")
      .define("a/machine_recipes/grind.json",
              R"({"machine": "a:mill", "ticks": 7, "inputs": {"a:grain": 2}, "outputs": {"a:flour": 2}})");
  std::optional<Client> client = server.start();
  for (const char* line : {"setblock 0 0 0 a:crate", "setblock 1 0 0 a:hatch", "setblock 9 0 0 a:crate",
                           "store link 1 0 0 9 0 0 amount=3 ticks=5", "store add 0 0 0 a:grain 900000"}) {
    client->run(line);
  }
  Random random(1);
  int64_t added_grain = 900'000;
  int64_t acknowledged_tick = 0;
  for (int iteration = 0; iteration < 8; ++iteration) {
    client->run("tick rate 10000");
    client->run("tick unfreeze");
    acknowledged_tick = client->query_integer("tick step " + to_text(random.next_int(10, 50)), "tick");
    added_grain += client->query_integer("store add 0 0 0 a:grain 3", "moved");
    std::this_thread::sleep_for(std::chrono::milliseconds(random.next_int(0, 20)));
    client.emplace(server.start());

    const int64_t tick = client->query_integer("tick query", "tick");
    const auto get_stored_total = [&](const std::string& pos) {
      return client->query_integer("store get " + pos, "total");
    };
    ASSERT_GE(tick, acknowledged_tick);
    EXPECT_EQ(client->query_integer("machine info 0 0 0", "progress"), tick % 7);
    EXPECT_EQ(get_stored_total("1 0 0") + get_stored_total("9 0 0"), tick / 7 * 2);
    EXPECT_EQ(get_stored_total("0 0 0"), added_grain - tick / 7 * 2 - 2);
  }
}

TEST(FactoryRecovery, KillsNeitherLoseNorDuplicateEnergy) {
  ServerFixture server;
  server.define("a/blocks/crate.json", R"({"store": {"capacity": 1000000}})")
      .define("a/blocks/burner.json",
              R"({"store": {"capacity": 9}, "power": {"nodes": [{"type": "producer"}]}})")
      .define("a/blocks/cell.json",
              R"({"power": {"nodes": [{"type": "battery", "capacity": 1e9, "max_input": 980}]}})")
      .define("a/multiblocks/generator.json", R"({"layers": ["B"], "keys": {"B": "a:burner"}})")
      .define("a/machine_recipes/burn.json",
              R"({"machine": "a:generator", "ticks": 1, "generates": 1000, "inputs": {"a:fuel": 1}})");
  std::optional<Client> client = server.start();
  for (const char* line : {"setblock 0 0 0 a:burner", "setblock 1 0 0 a:cell", "setblock 9 0 0 a:crate",
                           "store add 9 0 0 a:fuel 900000", "store link 9 0 0 0 0 0 ticks=5"}) {
    client->run(line);
  }
  Random random(1);
  for (int iteration = 0; iteration < 8; ++iteration) {
    client->run("tick rate 10000");
    client->run("tick unfreeze");
    client->run("tick step " + to_text(random.next_int(10, 50)));
    std::this_thread::sleep_for(std::chrono::milliseconds(random.next_int(0, 20)));
    client.emplace(server.start());

    // The fuel that arrived on the last multiple of 5 has delivered 0, 49 or all 50 of its joules.
    const int64_t tick = client->query_integer("tick query", "tick");
    const int64_t undelivered = tick % 5 == 0 ? 50 : tick % 5 == 1 ? 1 : 0;
    EXPECT_EQ(client->query_integer("store get 9 0 0", "total"), 900'000 - tick / 5);
    EXPECT_EQ(client->query_integer("power node 1 0 0", "stored"), tick / 5 * 50 - undelivered);
  }
}

/// Each tick changes so many records that its commit has several parts.
Client start_large_factory(ServerFixture& server) {
  constexpr int mill_count = 1500;
  server.define("a/blocks/crate.json", R"({"store": {"capacity": 1000000}})")
      .define("a/blocks/mill.json", R"({"store": {"capacity": 1000000}})")
      .define("a/multiblocks/mill.json", R"({"layers": ["M"], "keys": {"M": "a:mill"}})")
      .define("a/machine_recipes/grind.json",
              R"({"machine": "a:mill", "ticks": 2, "inputs": {"a:grain": 2}, "outputs": {"a:flour": 1}})");
  Client client = server.start();
  for (int x = 0; x < mill_count; ++x) {
    client.write(
        fmt::format("setblock {0} 0 0 a:crate\nsetblock {0} 0 2 a:mill\nstore add {0} 0 0 a:grain 900000\n"
                    "store link {0} 0 0 {0} 0 2 amount=1 ticks=1\n",
                    x));
    for (int count = 0; count < 4; ++count) EXPECT_NE(client.read_reply().find("data"), nullptr);
  }
  return client;
}

TEST(FactoryRecovery, SigkillDuringTheTicksOfALargeFactoryLeavesTheStateOfOneTick) {
  ServerFixture server;
  ServerFixture control_server;
  Client client = start_large_factory(server);
  Client control = start_large_factory(control_server);
  for (int iteration = 0; iteration < 4; ++iteration) {
    const int64_t first_tick = client.query_integer("tick query", "tick");
    client.run("tick rate 10000");
    client.run("tick unfreeze");
    if (iteration % 2 == 1) {
      std::filesystem::remove(server.world + "/world.db");
      ASSERT_TRUE(server.process->wait_for_output("Rewrote"));
    }
    ASSERT_TRUE(wait_until([&] { return client.query_integer("tick query", "tick") > first_tick + 10; }));
    // The reply acknowledges those ticks, and the kill leaves them in the redo log.
    for (Client* player : {&client, &control}) player->run("setblock " + to_text(iteration) + " 9 0 stone");
    client = server.start();

    const int64_t tick = client.query_integer("tick query", "tick");
    ASSERT_GT(tick, first_tick + 10);
    control.run("tick step " + to_text(tick - first_tick));
    EXPECT_EQ(client.query_field("digest", "digest"), control.query_field("digest", "digest"));
  }
}

TEST(FactoryRecovery, AnUndoAfterSigkillRestoresContentsOnlyOnce) {
  ServerFixture server;
  server.define("a/blocks/crate.json", R"({"store": {"capacity": 9}})");
  std::optional<Client> client = server.start();
  for (const char* line :
       {"setblock 0 0 0 a:crate", "store add 0 0 0 a:gold 5", "setblock 0 0 0 air by=mallory"})
    client->run(line);
  for (const char* restored_count : {"1", "0"}) {
    server.process->terminate(SIGKILL);
    client = server.start();
    EXPECT_EQ(client->query_field("history undo actor=mallory", "restored"), restored_count);
    EXPECT_EQ(client->query_field("store get 0 0 0", "contents"), R"({"a:gold":5})");
  }
}

}  // namespace
}  // namespace millwright
