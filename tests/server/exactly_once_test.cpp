#include <gtest/gtest.h>

#include "core/json.hpp"

#include "support/random.hpp"
#include "support/server_fixture.hpp"
#include "support/test_size.hpp"

namespace millwright {
namespace {

TEST(ExactlyOnce, EveryItemAndEventIsCountedOnceWhenBothProcessesAreKilledAtRandom) {
  ServerFixture server;
  server.define("t/blocks/chest.json", R"({"store": {"capacity": 60}})");
  {
    Client setup = server.start();
    for (const char* line :
         {"setblock 0 0 0 t:chest", "setblock 2 0 0 t:chest", "store link 0 0 0 2 0 0 amount=30",
          "store add 2 0 0 t:gold 50", "stream create feed said store"})
      setup.run(line);
  }
  const std::string state_path = server.directory / "game.json";
  write_file(state_path,
             R"({"gold": 50, "sequence": 0, "event_sequence": 0, "succeeded": [], "announced": []})");
  const std::string script_path = SOURCE_DIR "/tests/server/inventory_client.py";
  std::optional<Process> game;
  const auto start_game = [&](const char* mode) {
    game.emplace(std::vector<std::string>{"python3", "-S", script_path, get_default_socket_path(server.world),
                                          state_path, mode});
  };

  Random random(1);
  bool kills_server = true;
  for (int round = 0; round < select_test_size(8, 1000); ++round) {
    if (kills_server) server.start({}).run("tick rate 200");
    const std::string previous_state = read_file(state_path);
    start_game("run");
    ASSERT_TRUE(wait_until([&] { return !game->is_running() || read_file(state_path) != previous_state; }));
    std::this_thread::sleep_for(std::chrono::microseconds(random.next_int(0, 20'000)));
    ASSERT_TRUE(game->is_running()) << game->read_output();
    kills_server = random.next_bool(70);
    const bool kills_game_first = !kills_server || random.next_bool(50);
    if (kills_game_first) game->terminate(SIGKILL);
    if (kills_server) server.process->terminate(SIGKILL);
    ASSERT_TRUE(kills_game_first || game->wait() == 0);
    ASSERT_EQ(game->read_output(), "") << "round " << round;
  }

  Client client = server.start();
  start_game("finish");
  ASSERT_EQ(game->wait(), 0) << game->read_output();
  const Value state = parse_json(read_file(state_path)).value.value();
  EXPECT_EQ(std::stoll(get_field(state, "gold")) + client.query_integer("store get 0 0 0", "total") +
                client.query_integer("store get 2 0 0", "total"),
            100);
  EXPECT_EQ(get_field(state, "sequence"), client.query_field("client info game", "sequence"));
  EXPECT_EQ(get_field(state, "event_sequence"), client.query_field("stream list", "streams.0.last"));
  EXPECT_FALSE(state.find("succeeded")->get<Array>()->empty());
  EXPECT_EQ(to_json(*state.find("announced")), to_json(*state.find("succeeded")));
  RecordProperty("requests", get_field(state, "sequence"));
  RecordProperty("events", get_field(state, "event_sequence"));
}

}  // namespace
}  // namespace millwright
