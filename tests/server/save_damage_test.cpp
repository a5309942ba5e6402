// What the program does with a stopped or killed world whose files were damaged, replaced or edited.

#include <SQLiteCpp/Database.h>
#include <gmock/gmock.h>

#include "support/server_fixture.hpp"

namespace millwright {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class SaveDamageTest : public testing::Test, public ServerFixture {
protected:
  void place_blocks_and_kill(int y) {
    Client client = start();
    for (int x = 0; x < 10; ++x) client.run("setblock " + to_text(Pos{x, y, 0}) + " stone");
    process.reset();
  }
  void stop_server(Client client) {
    client.run("stop");
    ASSERT_EQ(process->wait(), 0);
  }
  Client start_demo() {
    return start(
        {"--frozen", "--datapacks", std::string(SOURCE_DIR) + "/datapacks", "--setup", "demo:build"});
  }
  int64_t query_save(const std::string& sql) const {
    return SQLite::Database(save, SQLite::OPEN_READONLY, 5000).execAndGet(sql).getInt64();
  }
  std::map<std::string, std::string> read_world_files() const {
    std::map<std::string, std::string> contents;
    for (const auto& entry : fs::directory_iterator(world)) {
      if (entry.is_regular_file()) contents[entry.path()] = read_file(entry.path());
    }
    return contents;
  }
  /// Also checks that no file changes.
  void expect_verify_result(const std::string& target, int status, const std::string& message) const {
    const auto before = read_world_files();
    const ProcessResult result = run_millwright({"verify", target});
    EXPECT_EQ(result.status, status);
    EXPECT_THAT(result.output, HasSubstr(message));
    EXPECT_TRUE(read_world_files() == before);
  }
  void expect_refusal(const std::string& message) {
    expect_verify_result(world, 1, message);
    EXPECT_EQ(launch().wait(), 1);
    EXPECT_THAT(read_log(), HasSubstr(message));
  }

  const std::string save = world + "/world.db";
};

TEST_F(SaveDamageTest, LostCommitsAreRefusedUntilTheLossIsAccepted) {
  const std::string log = save + "-wal";
  const std::vector<std::function<void()>> faults{
      [&] { fs::remove(log); },
      [&] { fs::resize_file(log, fs::file_size(log) - 1); },
      [&] {
        std::string bytes = read_file(log);
        bytes[bytes.size() / 2] ^= 1;
        write_file(log, bytes);
      },
  };
  for (const auto& inject_fault : faults) {
    fs::remove_all(world);
    place_blocks_and_kill(0);
    expect_verify_result(world, 0, "10 blocks");
    inject_fault();
    for (int attempt = 0; attempt < 2; ++attempt) expect_refusal("--accept-data-loss");
    const int64_t block_count = start({"--frozen", "--accept-data-loss"}).query_integer("status", "blocks");
    EXPECT_LT(block_count, 10);
    EXPECT_TRUE(process->wait_for_output("acknowledged commit"));
    EXPECT_EQ(start().query_integer("status", "blocks"), block_count);
    process.reset();
  }
}

TEST_F(SaveDamageTest, AnOrphanedWriteAheadLogDoesNotStartANewWorld) {
  place_blocks_and_kill(0);
  fs::remove(save);
  expect_refusal("world.db is missing");
  EXPECT_FALSE(fs::exists(save));
  EXPECT_EQ(start({"--accept-data-loss"}).query_integer("status", "blocks"), 0);
}

TEST_F(SaveDamageTest, ReplacingTheSaveAfterAKillIsNotReportedAsLoss) {
  stop_server(start());
  fs::copy_file(save, directory / "copy.db");
  start().run("backup " + directory / "backup.db");
  for (const char* name : {"backup.db", "copy.db"}) {
    if (!process) start();
    connect().run("setblock 0 0 0 stone");
    process.reset();
    fs::remove(save + "-wal");
    write_file(save, read_file(directory / name));
    EXPECT_EQ(start().query_integer("status", "blocks"), 0);
  }
  place_blocks_and_kill(0);
  EXPECT_EQ(run_millwright({"restore", directory / "backup.db", world}).status, 0);
  EXPECT_EQ(start().query_integer("status", "blocks"), 0);
}

TEST_F(SaveDamageTest, AMarkerThatAPowerCutLeftStaleOrTornIsNotReportedAsLoss) {
  place_blocks_and_kill(0);
  const std::string stale_marker = read_file(save + "-ack");
  for (const std::string& marker : {stale_marker, stale_marker.substr(0, 50), std::string(80, '\0')}) {
    place_blocks_and_kill(1);
    write_file(save + "-ack", marker);
    EXPECT_EQ(start().query_integer("status", "blocks"), 20);
  }
}

TEST_F(SaveDamageTest, VerifyAndServeNameTheDamagedTable) {
  Client client = start_demo();
  client.run("backup " + directory / "backup.db");
  expect_verify_result(directory / "backup.db", 0, "is intact");
  EXPECT_THAT(run_millwright({"verify", world}).output, HasSubstr("in use"));
  stop_server(std::move(client));
  expect_verify_result(world, 0, save + " is intact");
  expect_verify_result(directory / "missing", 1, "there is no save");

  std::string bytes = read_file(save);
  for (size_t offset = 0; (offset = bytes.find("demo:steam_plantformed", offset)) != std::string::npos;)
    bytes[offset] ^= 1;
  write_file(save, bytes);
  expect_refusal("table assemblies does not match its checksum");
  EXPECT_EQ(run_millwright({"restore", save, directory / "restored"}).status, 1);
}

TEST_F(SaveDamageTest, DeletingAMemberRowByHandGivesAPartialAssembly) {
  for (const char* sql :
       {"DELETE FROM assembly_members WHERE instance = (SELECT max(instance) FROM assembly_members)",
        "DELETE FROM multiblocks WHERE id = (SELECT max(instance) FROM assembly_members)"}) {
    fs::remove_all(world);
    stop_server(start_demo());
    EXPECT_EQ(SQLite::Database(save, SQLite::OPEN_READWRITE).exec(sql), 1);
    expect_verify_result(world, 0, "was edited by another program");
    stop_server(start_demo());
    EXPECT_THAT(read_log(), HasSubstr("was edited by another program"));
    EXPECT_EQ(query_save("SELECT count(*) FROM assemblies WHERE state = 'partial'"), 1) << sql;
  }
}

TEST_F(SaveDamageTest, TablesThatTicksRewriteAreCurrentAfterSaveBackupAndStop) {
  Client client = start_demo();
  client.run("setblock 900 0 0 demo:crate");
  for (int64_t amount = 0; const std::string& command :
                           {std::string("save"), "backup " + directory / "backup.db", std::string("stop")}) {
    client.run("store add 900 0 0 demo:ore 1");
    client.run(command);
    EXPECT_EQ(query_save("SELECT amount FROM stores WHERE x = 900"), ++amount) << command;
    EXPECT_EQ(query_save("SELECT count(*) FROM redo_log"), 0);
  }
}

}  // namespace
}  // namespace millwright
