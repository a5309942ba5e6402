// Tests SIGKILL recovery, disk failures and high client counts. Runs are short and seeded; MILLWRIGHT_LONG=1
// selects the long variants.

#include <deque>
#include <future>

#include <SQLiteCpp/Database.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include "storage/storage.hpp"

#include "support/random.hpp"
#include "support/server_fixture.hpp"
#include "support/test_size.hpp"

namespace millwright {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr int64_t max_memory_growth_bytes = is_sanitized ? INT64_MAX : 24 << 20;

class EnduranceTest : public testing::Test, public ServerFixture {
protected:
  Random random{1};
};

/// Numbered commands that each modify several distant sections, so that the world state identifies the last
/// applied command and whether it was atomic. Every eighth is large enough to rewrite its sections.
struct FillSequence {
  static std::string format_block(int64_t sequence_number) {
    return "minecraft:n[hi=" + to_text(sequence_number / 64) + ",lo=" + to_text(sequence_number % 64) + "]";
  }
  static std::string format_command(int64_t sequence_number) {
    return std::string(sequence_number % 8 == 0 ? "fill 0 0 0 199 9 9 " : "fill 0 0 0 199 0 0 ") +
           format_block(sequence_number);
  }
  static int64_t read_last_applied(Client& client) {
    const Value row = client.run("getblocks 0 0 0 199 0 0");
    EXPECT_EQ(get_field(row, "palette.1"), "(absent)") << "a command was partially applied";
    const std::string block_state = get_field(row, "palette.0");
    const int64_t sequence_number = std::stoll(block_state.substr(block_state.find("hi=") + 3)) * 64 +
                                    std::stoll(block_state.substr(block_state.find("lo=") + 3));
    EXPECT_EQ(client.query_field("getblock 199 9 9", "block"), format_block(sequence_number / 8 * 8));
    return sequence_number;
  }
};

TEST_F(EnduranceTest, SigkillUnderLoadPreservesAcknowledgedCommandsAndAtomicity) {
  define("a/blocks/b.json", R"({"properties":{"v0":["x","y"]}})")
      .start()
      .run(FillSequence::format_command(0));
  const std::string backup_path = directory / "backup.db";
  int64_t acknowledged_count = 0;
  int version = 0;
  int backup_count = 0;
  for (int iteration = 0; iteration < select_test_size(15, 1000); ++iteration) {
    // The packs on disk are invalid at each start, so the definitions can only come from the save.
    Client client = define("a/blocks/b.json", "{").start({});
    int64_t last_sent = FillSequence::read_last_applied(client);
    ASSERT_GE(last_sent, acknowledged_count) << "round " << iteration;
    ASSERT_EQ(client.run_for_code("setblock 0 99 0 a:b[v" + to_text(version) + "=y]"), "ok")
        << "a reload was lost";
    acknowledged_count = last_sent;

    std::string properties;
    for (int i = version; i <= iteration + 1; ++i) properties += "\"v" + to_text(i) + R"(":["x","y"],)";
    define("a/blocks/b.json", "{\"properties\":{" + properties + "}}");
    Client admin = connect();
    const std::chrono::microseconds delay(random.next_int(0, 40'000));
    const std::jthread kill_thread([&] {
      std::this_thread::sleep_for(delay);
      kill(process->get_pid(), SIGKILL);
    });
    try {
      for (int step = 0;; ++step) {
        if (step == iteration % 5)
          admin.write(iteration % 2 == 0 ? "reload\nbackup " + backup_path + '\n' : "reload\nstop\n");
        while (last_sent < acknowledged_count + 4)
          client.send_line(FillSequence::format_command(++last_sent));
        ASSERT_EQ(get_field(client.read_reply(), "ok"), "true");
        ++acknowledged_count;
      }
    } catch (const Client::ConnectionClosed&) {
      if (admin.read_to_end().starts_with("{\"ok\":true")) version = iteration + 1;
    }
    if (!fs::exists(backup_path)) continue;
    ServerFixture backup_server;
    fs::create_directory(backup_server.world);
    fs::rename(backup_path, backup_server.world + "/world.db");
    Client reader = backup_server.start();
    EXPECT_LE(FillSequence::read_last_applied(reader), last_sent);
    ++backup_count;
  }
  std::cout << acknowledged_count << " commands acknowledged, " << backup_count << " backups opened\n";
}

TEST_F(EnduranceTest, NoDeliveredEventIsRepeatedOrUndoneAfterSigkill) {
  define("a/scripts/count.lua", R"(
    local function count()
      millwright.storage.count = (millwright.storage.count or 0) + 1
      millwright.run("say", tostring(millwright.storage.count))
    end
    millwright.every(1, count)
    millwright.command("count", count)
    millwright.command("get_count", function() return {count = millwright.storage.count or 0} end))");
  int64_t last_delivered = 0;
  for (int iteration = 0; iteration < select_test_size(10, 300); ++iteration) {
    Client admin = start();
    const int64_t saved_count = admin.query_integer("get_count", "count");
    ASSERT_GE(saved_count, last_delivered) << "a delivered event was undone";
    Client subscriber = connect();
    subscriber.run("subscribe said");
    admin.write("tick rate 2000\ntick unfreeze\ncount\ncount\n");
    const int64_t kill_count = saved_count + random.next_int(1, 40);
    try {
      for (int64_t expected = saved_count + 1;; ++expected) {
        last_delivered = std::stoll(get_field(subscriber.read_json_line(), "text"));
        ASSERT_EQ(last_delivered, expected);
        if (expected == kill_count) process->terminate(SIGKILL);
      }
    } catch (const Client::ConnectionClosed&) {
      ASSERT_GE(last_delivered, kill_count);
    }
  }
}

TEST_F(EnduranceTest, MigrationIsAtomicUnderSigkill) {
  Client client = start();
  client.run("fill 0 0 0 99 9 99 stone");
  const std::string digest = client.query_field("digest", "digest");
  std::vector<Migration> migrations(get_builtin_migrations().begin(), get_builtin_migrations().end());
  const int old_version = migrations.back().version;
  migrations.push_back(
      {old_version + 1,
       "ALTER TABLE sections RENAME TO moved; CREATE TABLE padding AS SELECT zeroblob(3000000)"});
  migrations.push_back(
      {old_version + 1, "DROP TABLE padding; ALTER TABLE moved RENAME TO sections; CREATE TABLE added (x)"});
  for (int iteration = 0; iteration < select_test_size(8, 200); ++iteration) {
    process.reset();
    const pid_t child_pid = check_syscall(fork(), "fork");
    if (child_pid == 0) {
      const Storage storage(get_save_path(world), {.migrations = migrations});
      pause();
    }
    usleep(random.next_int(0, 25'000));
    kill(child_pid, SIGKILL);
    waitpid(child_pid, nullptr, 0);
    {
      SQLite::Database database(get_save_path(world), SQLite::OPEN_READWRITE);
      ASSERT_EQ(database.execAndGet("PRAGMA user_version").getInt(),
                old_version + int{database.tableExists("added")});
      database.exec(
          "DROP TABLE IF EXISTS added; DELETE FROM checksums WHERE name = 'added'; PRAGMA user_version=" +
          to_text(old_version));
    }
    ASSERT_EQ(start().query_field("digest", "digest"), digest);
  }
}

TEST_F(EnduranceTest, DiskFailureDelaysRepliesAndPausesClockUntilRecovery) {
  Client writer = start();
  Client admin = connect();
  Client subscriber = connect();
  subscriber.run("subscribe block");
  // The limit is large enough for the server log, which is a file here, but smaller than one database page.
  const auto set_file_size_limit = [&](rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(process->get_pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  };
  set_file_size_limit(2048);
  writer.write("tick unfreeze\nsetblock 0 0 0 stone\n");
  ASSERT_TRUE(wait_until([&] { return admin.query_field("status", "storage_error") != "(absent)"; }));
  EXPECT_TRUE(process->wait_for_output("Cannot save"));
  const int64_t tick = admin.query_integer("status", "tick");
  EXPECT_EQ(admin.run_for_code("setblock 1 0 0 stone"), "storage_failed");
  usleep(150'000);
  EXPECT_EQ(admin.query_integer("status", "tick"), tick);
  for (const Client* waiting_client : {&writer, &subscriber}) {
    std::string received(1000, ' ');
    recv(waiting_client->get_descriptor(), received.data(), received.size(), MSG_PEEK | MSG_DONTWAIT);
    EXPECT_THAT(received, testing::Not(HasSubstr("changed")));
  }

  set_file_size_limit(RLIM_INFINITY);
  writer.read_reply();
  EXPECT_EQ(get_field(writer.read_reply(), "data.changed"), "1");
  EXPECT_EQ(get_field(subscriber.read_json_line(), "event"), "block.changed");
  EXPECT_TRUE(wait_until([&] { return admin.query_integer("status", "tick") > tick; }));

  set_file_size_limit(2048);
  admin.write("setblock 2 0 0 stone\nstop\n");
  EXPECT_THAT(admin.read_to_end(), testing::Not(HasSubstr("\"ok\":true")));
  EXPECT_EQ(process->wait(), 1);
  EXPECT_EQ(start().query_integer("status", "blocks"), 1);
}

TEST_F(EnduranceTest, AClientThatStopsReadingIsPausedAndLosesNothing) {
  Client other_client = start();
  Client paused_client = connect();
  const std::string text(60'000, 'x');
  std::string script;
  for (int i = 0; i < 1000; ++i)
    script += "complete " + text + "\nhelp\nhelp\nhelp\nsetblock " + to_text(i) + " 0 0 stone\n";
  auto write_future = std::async(std::launch::async, [&] { paused_client.write(script); });
  int64_t block_count = 0;
  ASSERT_TRUE(wait_until([&] {
    usleep(100'000);
    const int64_t previous_count = std::exchange(block_count, other_client.query_integer("status", "blocks"));
    return block_count > 0 && block_count == previous_count;
  }));
  EXPECT_LT(block_count, 1000);
  for (int i = 0; i < 5000; ++i) ASSERT_THAT(paused_client.read_line(), testing::StartsWith("{\"ok\":true"));
  EXPECT_EQ(other_client.query_integer("status", "blocks"), 1000);
}

TEST_F(EnduranceTest, ThousandClientsAreServedDespiteSlowIdleAndDisconnectingClients) {
  rlimit descriptor_limit{};
  getrlimit(RLIMIT_NOFILE, &descriptor_limit);
  descriptor_limit.rlim_cur = descriptor_limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptor_limit);
  Client admin = start({});
  std::deque<Client> active_clients;
  std::deque<Client> slow_clients;
  std::deque<Client> idle_subscribers;
  while (active_clients.size() < 800) active_clients.push_back(connect());
  while (slow_clients.size() < 100) slow_clients.push_back(connect());
  while (idle_subscribers.size() < 100)
    idle_subscribers.emplace_back(connect()).run("subscribe block from=0,0,0 to=0,0,999");
  int64_t baseline_memory = 0;
  const int iteration_count = select_test_size(4, 300);
  for (int iteration = 0; iteration < iteration_count; ++iteration) {
    for (const Client& client : slow_clients) client.write("getblock 0 ");
    for (int x = 0; const Client& client : active_clients)
      client.send_line("setblock " + to_text(Pos{x++, 0, iteration}) + " stone");
    for (int i = 0; i < 50; ++i)
      connect_raw().write(
          random.choose({"help\n", "subscribe\n", "tick step 9\n", "setblock 0 9 9 sto", ""}));
    for (Client& client : active_clients) ASSERT_EQ(get_field(client.read_reply(), "data.changed"), "1");
    for (Client& client : slow_clients)
      ASSERT_EQ(client.query_field("0 " + to_text(iteration), "block"), "minecraft:stone");
    // The clock advances while the slow clients are in the middle of a line, and the idle subscribers have
    // unread events.
    for (const Client& client : slow_clients) client.write("getblock ");
    const int64_t tick = admin.query_integer("status", "tick");
    ASSERT_TRUE(wait_until([&] { return admin.query_integer("status", "tick") > tick; }));
    for (Client& client : slow_clients) client.run("0 0 0");
    if (iteration == 1) baseline_memory = admin.query_integer("status", "memory");
  }
  EXPECT_TRUE(wait_until([&] { return admin.query_integer("status", "clients") == 1001; }));
  EXPECT_EQ(admin.query_integer("status", "blocks"), 800 * iteration_count);
  EXPECT_LT(admin.query_integer("status", "memory") - baseline_memory, max_memory_growth_bytes);
  std::cout << "late ticks: " << admin.query_field("status", "late_ticks") << ", memory from "
            << baseline_memory << " to " << admin.query_field("status", "memory") << '\n';
}

TEST_F(EnduranceTest, MemoryGrowthIsBoundedOverManyReloads) {
  const std::string padded_document = R"({"_note":")" + std::string(4000, 'x') + "\"}";
  for (int i = 0; i < 100; ++i) define("a/blocks/b" + to_text(i) + ".json", padded_document);
  Client client = start({});
  int64_t baseline_memory = 0;
  for (int iteration = 0; iteration < select_test_size(80, 1000); ++iteration) {
    define("a/blocks/b0.json",
           iteration % 4 == 3 ? "{" : R"({"properties":{"p":["v)" + to_text(iteration) + "\"]}}");
    ASSERT_EQ(client.run_for_code("reload"), iteration % 4 == 3 ? "invalid_pack" : "ok");
    if (iteration == 10) baseline_memory = client.query_integer("status", "memory");
  }
  EXPECT_LT(client.query_integer("status", "memory") - baseline_memory, max_memory_growth_bytes);
  std::cout << "late ticks: " << client.query_field("status", "late_ticks") << ", memory from "
            << baseline_memory << " to " << client.query_field("status", "memory") << '\n';
}

}  // namespace
}  // namespace millwright
