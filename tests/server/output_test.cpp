// When events are sent, and what happens when clients read them slowly or not at all.

#include <deque>
#include <fstream>

#include <SQLiteCpp/Database.h>
#include <gmock/gmock.h>

#include "support/server_fixture.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;
using testing::Not;

class OutputTest : public testing::Test, public ServerFixture {
protected:
  /// Defines `t:burst`, which raises `event_count` events of 60 kB.
  void define_burst(int event_count) {
    define("t/function/one.mcfunction", "say " + std::string(60'000, 'x'));
    std::string lines;
    for (int index = 0; index < event_count; ++index) lines += "function t:one\n";
    define("t/function/burst.mcfunction", lines);
  }
  /// Starts without the log lines of `say`.
  Client start_without_info_log() {
    launch({"--frozen", "--log-level", "warning"});
    wait_until([&] { return std::filesystem::exists(get_default_socket_path(world)); });
    return connect();
  }
  int64_t get_peak_memory() const {
    std::ifstream status("/proc/" + to_text(process->get_pid()) + "/status");
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with("VmHWM:")) return is_sanitized ? 0 : std::stoll(line.substr(6)) << 10;
    }
    return INT64_MAX;
  }
};

TEST_F(OutputTest, SaidWaitsForTheCommitOfTheChangesBeforeIt) {
  define("t/function/sell.mcfunction", "setblock 0 0 0 stone\nsay sold");
  Client seller = start();
  Client admin = connect();
  Client subscriber = connect();
  subscriber.run("subscribe said");
  SQLite::Database blocker(world + "/world.db", SQLite::OPEN_READWRITE, 5000);
  blocker.exec("BEGIN IMMEDIATE");
  seller.send_line("function t:sell");
  ASSERT_TRUE(wait_until([&] { return admin.query_field("status", "storage_error") != "(absent)"; }));
  EXPECT_FALSE(subscriber.has_input());
  blocker.exec("ROLLBACK");
  EXPECT_EQ(get_field(subscriber.read_json_line(), "text"), "sold");
}

TEST_F(OutputTest, TheEventsOfATickWaitForItsCommit) {
  define("t/scripts/a.lua", R"(millwright.every(1, function() millwright.run("say tick") end))");
  Client subscriber = start({});
  subscriber.run("subscribe said");
  SQLite::Database reader(world + "/world.db", SQLite::OPEN_READONLY, 5000);
  for (int count = 0; count < 10; ++count) {
    const int64_t tick = std::stoll(get_field(subscriber.read_json_line(), "tick"));
    EXPECT_GE(reader.execAndGet("SELECT value FROM counters WHERE name = 'tick'").getInt64(), tick);
  }
}

TEST_F(OutputTest, AReadingSubscriberGetsEveryEventOfLateTicks) {
  define("t/scripts/a.lua", R"(
    local text = string.rep("x", 60000)
    millwright.every(1, function() for i = 1, 20 do millwright.run("say", text) end end))");
  Client admin = start_without_info_log();
  Client subscriber = connect();
  subscriber.run("subscribe said");
  admin.run("tick rate 10000");
  admin.run("tick unfreeze");
  for (int index = 0; index < 20 * 80; ++index)
    ASSERT_THAT(subscriber.read_line().substr(0, 40), HasSubstr("\"tick\":" + to_text(index / 20 + 1) + ","));
  EXPECT_GT(admin.query_integer("status", "late_ticks"), 0);
  EXPECT_THAT(read_log(), Not(HasSubstr("Dropped")));
}

TEST_F(OutputTest, ASlowSubscriberDelaysChangesAndIsNotDropped) {
  define_burst(1300);
  Client producer = start_without_info_log();
  Client admin = connect();
  Client subscriber = connect();
  subscriber.run("subscribe said");
  producer.write("function t:burst\nsetblock 0 0 0 stone\n");
  // 1,300 events are 74 MiB. This outlasts the stall timeout, and leaves more than 64 MiB.
  for (int count = 0; count < 30; ++count) {
    subscriber.read_line();
    usleep(100'000);
  }
  EXPECT_EQ(admin.query_integer("status", "blocks"), 0);
  for (int count = 30; count < 1300; ++count) subscriber.read_line();
  producer.read_reply();
  EXPECT_EQ(get_field(producer.read_reply(), "data.changed"), "1");
}

TEST_F(OutputTest, NonReadingSubscribersShareOneBoundAndAreDroppedPastIt) {
  define_burst(300);
  Client producer = start_without_info_log();
  std::deque<Client> non_reading_clients;
  while (non_reading_clients.size() < 16) non_reading_clients.emplace_back(connect()).run("subscribe said");
  for (int count = 0; count < 3; ++count) producer.run("function t:burst");
  EXPECT_EQ(producer.query_integer("status", "clients"), 17);
  for (int count = 0; count < 2; ++count) producer.run("function t:burst");
  EXPECT_TRUE(wait_until([&] { return producer.query_integer("status", "clients") == 1; }));
  EXPECT_TRUE(process->wait_for_output("64 MiB"));
  EXPECT_LT(get_peak_memory(), 160 << 20);
}

TEST_F(OutputTest, UnreadRepliesCountAgainstTheSameBound) {
  define("t/scripts/a.lua",
         R"(millwright.command("large", function() return { text = string.rep("x", 1000000) } end))");
  Client admin = start_without_info_log();
  std::deque<Client> non_reading_clients;
  while (non_reading_clients.size() < 30)
    non_reading_clients.emplace_back(connect()).write("large\nlarge\nlarge\nlarge\nlarge\n");
  EXPECT_TRUE(process->wait_for_output("Dropped"));
  EXPECT_EQ(admin.run_for_code("setblock 0 0 0 stone"), "ok");
  EXPECT_LT(get_peak_memory(), 160 << 20);
}

}  // namespace
}  // namespace millwright
