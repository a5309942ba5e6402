// Tests the console socket protocol and the CLI subcommands against the built executable.

#include <SQLiteCpp/Database.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "support/server_fixture.hpp"

namespace millwright {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class ConsoleTest : public testing::Test, public ServerFixture {
protected:
  void expect_cli_error(const std::vector<std::string>& arguments, const std::string& expected_message) {
    const ProcessResult result = run_millwright(arguments);
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.output, HasSubstr(expected_message));
  }
};

TEST_F(ConsoleTest, TextRepliesEndInEmptyLineAndBlankOrCommentLinesGetNoReply) {
  start();
  Client client = connect_raw();
  client.write("\n# note\r\n/say one\r\n[\"say\", \"two\\nstop\"]\nformat json\n");
  shutdown(client.get_descriptor(), SHUT_WR);
  EXPECT_EQ(client.read_to_end(), "one\n\ntwo\\u000astop\n\n{\"ok\":true,\"data\":{\"format\":\"json\"}}\n");
}

TEST_F(ConsoleTest, PipelinedCommandsTakeEffectAndReplyInOrder) {
  Client client = start();
  std::string script;
  for (int i = 0; i < 300; ++i)
    script += "setblock 0 0 0 b" + to_text(i) + "\ngetblock 0 0 0\ntick step 2\ntick query\nbogus\n";
  client.write(script);
  for (int i = 0; i < 300; ++i) {
    ASSERT_EQ(get_field(client.read_reply(), "data.changed"), "1");
    ASSERT_EQ(get_field(client.read_reply(), "data.block"), "minecraft:b" + to_text(i));
    ASSERT_EQ(get_field(client.read_reply(), "data.tick"), to_text(2 * i + 2));
    ASSERT_EQ(get_field(client.read_reply(), "data.tick"), to_text(2 * i + 2));
    ASSERT_EQ(get_field(client.read_reply(), "error.code"), "unknown_command");
  }
}

TEST_F(ConsoleTest, OverlongLineIsRejectedAndConnectionStaysOpen) {
  Client client = start();
  const std::string longest_line = "say " + std::string((64U << 10U) - 4, 'x');
  EXPECT_EQ(client.run_for_code(longest_line + '\r'), "ok");
  EXPECT_THAT(get_field(client.try_run(longest_line + 'x'), "error.message"), HasSubstr("64 KiB"));
  const int64_t initial_memory = client.query_integer("status", "memory");
  client.write(std::string(100U << 20U, 'x'));
  EXPECT_EQ(get_field(client.read_reply(), "error.code"), "too_large");
  EXPECT_LT(client.query_integer("stop\nstatus", "memory"), initial_memory + (50 << 20));
  EXPECT_EQ(client.run_for_code(std::string("say \xff\0", 6)), "invalid_text");
}

TEST_F(ConsoleTest, DisconnectRunsCompleteLinesAndDiscardsUnterminatedLine) {
  Client client = start();
  connect().write("tick step 5\nsetblock 9 9 9 dirt\nfill 0 0 0 3 3 3 stone");
  ASSERT_TRUE(wait_until([&] { return client.query_integer("status", "clients") == 1; }));
  EXPECT_EQ(client.query_integer("status", "blocks"), 1);
}

TEST_F(ConsoleTest, EventsPrecedeTheirReplyAndReachOnlySubscribers) {
  Client editor = start();
  Client region_subscriber = connect();
  editor.run("subscribe");
  region_subscriber.run("subscribe block from=0,0,0 to=9,9,9");
  shutdown(region_subscriber.get_descriptor(), SHUT_WR);
  for (const char* line : {"setblock 50 0 0 stone", "say hello", "fill 5 5 5 20 5 5 dirt"}) editor.run(line);
  ASSERT_EQ(editor.events.size(), 3);
  EXPECT_EQ(get_field(editor.events[1], "text"), "hello");
  EXPECT_EQ(region_subscriber.read_line(), to_json(editor.events[2]));
  editor.run("unsubscribe");
  editor.run("setblock 0 0 0 sand");
  EXPECT_EQ(editor.events.size(), 3);
  EXPECT_EQ(editor.run_for_code("subscribe asembly"), "unknown_event");
  shutdown(region_subscriber.get_descriptor(), SHUT_RD);
  EXPECT_TRUE(wait_until([&] { return editor.query_integer("status", "clients") == 1; }));
}

TEST_F(ConsoleTest, OtherClientsAreServedDuringSprintAndCanInterruptIt) {
  Client sprint_client = start();
  Client other_client = connect();
  sprint_client.send_line("tick sprint 2000000000");
  ASSERT_TRUE(wait_until([&] { return other_client.query_integer("status", "tick") > 0; }));
  EXPECT_EQ(other_client.query_field("setblock 0 0 0 stone", "changed"), "1");
  EXPECT_EQ(other_client.query_field("tick stop", "stopped"), "1");
  EXPECT_EQ(get_field(sprint_client.read_reply(), "error.code"), "interrupted");
}

TEST_F(ConsoleTest, SnapshotQueriesMatchSynchronousResultsAndKeepCommandOrder) {
  Client client = start();
  client.run("fill 0 0 0 99 9 99 stone");
  const std::string digest = client.query_field("digest", "digest");
  EXPECT_EQ(client.run_for_code("expect digest == " + digest + " run digest"), "ok");
  std::vector<Client> clients;
  while (clients.size() < 8) clients.emplace_back(connect()).send_line("digest");
  connect_raw().send_line("digest");
  for (Client& digest_client : clients)
    EXPECT_EQ(get_field(digest_client.read_reply(), "data.digest"), digest);

  client.write(
      "setblock 0 0 0 dirt\ngetblocks 0 0 0 99 99 99\nsetblock 0 0 0 air\ngetblocks 0 0 0 999 999 999\n");
  client.read_reply();
  EXPECT_EQ(get_field(client.read_reply(), "data.runs"), "[[0,1],[1,99999],[2,900000]]");
  EXPECT_EQ(get_field(client.read_reply(), "data.previous"), "minecraft:dirt");
  EXPECT_EQ(get_field(client.read_reply(), "error.code"), "too_large");
  client.send_line("digest");
  EXPECT_EQ(process->terminate(SIGTERM), 0);
}

TEST_F(ConsoleTest, ClockRunsUnlessFrozenAndTicksAreSavedAutomatically) {
  Client client = start({});
  ASSERT_TRUE(wait_until([&] {
    return SQLite::Database(world + "/world.db")
               .execAndGet("SELECT count(*) FROM counters WHERE name = 'tick'")
               .getInt() == 1;
  }));
  const int64_t freeze_tick = client.query_integer("tick freeze", "tick");
  EXPECT_GT(freeze_tick, 0);
  EXPECT_EQ(start().query_integer("status", "tick"), freeze_tick);
}

TEST_F(ConsoleTest, StopAndSignalsSaveAndExitZero) {
  Client client = start();
  client.write("setblock 0 0 0 stone\nstop\nsetblock 1 0 0 stone\n");
  EXPECT_THAT(client.read_to_end(), testing::MatchesRegex("(\\{\"ok\":true[^\n]*\n){2}"));
  EXPECT_EQ(process->wait(), 0);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    Client restarted_client = start();
    EXPECT_EQ(restarted_client.query_integer("status", "blocks"), 1);
    restarted_client.send_line("tick sprint 2000000000");
    EXPECT_EQ(process->terminate(signal), 0) << read_log();
    EXPECT_FALSE(fs::exists(get_default_socket_path(world)));
    EXPECT_FALSE(fs::exists(world + "/world.db-wal"));
  }
}

TEST_F(ConsoleTest, SocketIsOwnerOnlyAndSupportsLongPaths) {
  world = directory / (std::string(150, 'd') + "/wörld ?#/" + std::string(150, 'e'));
  start();
  EXPECT_EQ(fs::status(get_default_socket_path(world)).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(run_millwright({"console", world, "say", "hi"}).output, "hi\n");
}

TEST_F(ConsoleTest, WorldOrSocketPathInUseIsRejectedAndUnmodified) {
  Client client = start();
  expect_cli_error({"serve", world, "--socket", directory / "other.sock"}, "another server");
  expect_cli_error({"restore", world + "/world.db", world}, "another server");
  expect_cli_error({"serve", directory / "second", "--socket", get_default_socket_path(world)},
                   "another server");
  write_file(directory / "notes", "mine");
  expect_cli_error({"serve", directory / "second", "--socket", directory / "notes"}, "not a socket");
  EXPECT_EQ(read_file(directory / "notes"), "mine");
  EXPECT_EQ(connect().run_for_code("save"), "ok");
}

TEST_F(ConsoleTest, BackupContainsEarlierChangesAndPacksAndRestoreKeepsPreviousSave) {
  Client client = define("a/blocks/b.json", "{}").start();
  const std::string backup_path = directory / "my backup.db";
  client.write("setblock 0 0 0 a:b\ndigest\n" + to_json(Array{"backup", backup_path}) +
               "\nsetblock 1 0 0 a:b\n");
  client.read_reply();
  const std::string digest = get_field(client.read_reply(), "data.digest");
  EXPECT_EQ(get_field(client.read_reply(), "data.path"), backup_path);
  client.read_reply();
  EXPECT_EQ(client.run_for_code("backup " + world + "/world.db"), "file_exists");
  EXPECT_EQ(client.run_for_code("backup " + world + "/world.db-journal"), "usage");
  EXPECT_EQ(client.run_for_code("backup " + directory / "no/such/directory"), "backup_failed");
  client.run("level 3");
  EXPECT_EQ(client.run_for_code("backup " + directory / "x"), "permission_denied");

  process.reset();
  fs::remove_all(world + "/datapacks");
  EXPECT_THAT(run_millwright({"restore", backup_path, world}).output, HasSubstr("world.db.replaced-"));
  Client restored_client = start();
  EXPECT_EQ(restored_client.query_field("digest", "digest"), digest);
  EXPECT_EQ(restored_client.run_for_code("setblock 0 0 0 a:c"), "unknown_block");
}

TEST_F(ConsoleTest, SetupFunctionRunsOnceAndAtomically) {
  define("a/function/build.mcfunction", "setblock 5 0 0 stone\nbogus");
  expect_cli_error({"serve", world, "--setup", "a:build"}, "bogus");
  define("a/function/build.mcfunction", "setblock 0 0 0 stone\ntick step 3");
  for (int iteration = 0; iteration < 2; ++iteration) {
    Client client = start({"--frozen", "--setup", "a:build"});
    EXPECT_EQ(client.query_integer("status", "blocks"), 1);
    EXPECT_EQ(client.query_integer("status", "tick"), 3);
  }
}

TEST_F(ConsoleTest, ConsoleRunsCommandOrScriptAndReportsFailureInExitStatus) {
  expect_cli_error({"console", world, "status"}, "no server is running");
  start();
  EXPECT_EQ(run_millwright({"console", world, "setblock", "-1", "-2", "-3", "stone"}).status, 0);
  EXPECT_EQ(run_millwright({"console", world, "/getblock -1 -2 -3", "--json"}).output,
            "{\"ok\":true,\"data\":{\"block\":\"minecraft:stone\"}}\n");
  EXPECT_EQ(run_millwright({"console", world, "say", "Error: a\nstop"}).status, 0);
  EXPECT_EQ(run_millwright({"console", world, "say", "[a,b]"}).output, "[a,b]\n");
  EXPECT_EQ(run_millwright({"console", world, R"(["say", "[]"])"}).output, "[]\n");
  expect_cli_error({"console", world, "bogus"}, "Unknown command");
  expect_cli_error({"console", "--socket", get_default_socket_path(world), "stop"},
                   "specify the world directory");

  const ProcessResult failure_result = run_millwright({"console", world}, "bogus\r\n\n# note\nsay last");
  EXPECT_EQ(failure_result.status, 1);
  EXPECT_THAT(failure_result.output, testing::EndsWith("\nlast\n"));
  std::string script;
  for (int x = 0; x < 50'000; ++x) script += "setblock " + to_text(x) + " 0 0 stone\n";
  const ProcessResult success_result = run_millwright({"console", world, "--json"}, script + "stop\n");
  EXPECT_EQ(success_result.status, 0);
  EXPECT_EQ(std::ranges::count(success_result.output, '\n'), 50'001);
}

TEST_F(ConsoleTest, InteractivePromptSupportsCompletionHistoryAndEvents) {
  define("a/blocks/boiler.json", "{}").start();
  const auto run_with_keystrokes = [&](std::string_view keys) {
    Process terminal({"env", "HOME=" + directory.get_path(), "TERM=xterm", "LC_ALL=C", "script", "-qec",
                      get_program_path() + " console " + world, "/dev/null"},
                     keys);
    EXPECT_EQ(terminal.wait(), 0);
    return terminal.read_output();
  };
  EXPECT_THAT(run_with_keystrokes("subs\t\nsetb\t 0 0 0 a:bo\t\nexit\n"), HasSubstr("* block.changed"));
  EXPECT_THAT(run_with_keystrokes("\x1b[A\nexit\n"), HasSubstr("Changed 0 blocks"));
  run_with_keystrokes("say Größe\nexit\n");
  EXPECT_TRUE(process->wait_for_output("Größe"));
}

TEST_F(ConsoleTest, CheckPrintsEachDiagnosticWithItsSourceLocation) {
  const std::string packs_directory = world + "/datapacks";
  expect_cli_error({"check", directory.get_path()}, "there is no pack here");
  define("a/blocks/b.json", R"({"signal":{"type":"device"},"hooks":{"on_signal":"a:f"}})")
      .define("a/function/f.mcfunction", "save");
  EXPECT_EQ(run_millwright({"check", packs_directory}).output, "OK: 1 definition in 1 pack\n");
  define("a/blocks/c.json", "{\n  \"colr\": 1}").define("a/function/f.mcfunction", "\nsummon pig");
  expect_cli_error({"check", packs_directory}, packs_directory + "/pack/data/a/blocks/c.json:2:3: error: ");
  const Value report =
      *parse_json(run_millwright({"check", packs_directory + "/pack", "--json"}).output).value;
  EXPECT_EQ(get_field(report, "diagnostics.1.file"), packs_directory + "/pack/data/a/function/f.mcfunction");
  EXPECT_EQ(get_field(report, "diagnostics.1.line"), "2");
}

}  // namespace
}  // namespace millwright
