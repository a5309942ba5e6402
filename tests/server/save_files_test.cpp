// What other processes do to the files of a running server: read, delete, replace and move them.

#include <SQLiteCpp/Database.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/server_fixture.hpp"

namespace millwright {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

class SaveFilesTest : public testing::Test, public ServerFixture {
protected:
  /// The number of blocks in a copy of the files with these suffixes.
  int64_t count_blocks_in_copy(std::initializer_list<const char*> suffixes) const {
    ServerFixture copy;
    fs::create_directory(copy.world);
    for (const char* suffix : suffixes) fs::copy_file(save + suffix, copy.world + "/world.db" + suffix);
    return copy.start().query_integer("status", "blocks");
  }

  const std::string save = world + "/world.db";
};

TEST_F(SaveFilesTest, ACleanStopLeavesACompleteFileDespiteAnIdleReader) {
  for (const int x : {0, 1}) {
    Client client = start();
    SQLite::Database reader(save);
    reader.exec("SELECT count(*) FROM counters");
    client.run("setblock " + to_text(x) + " 0 0 stone");
    if (x == 0) {
      EXPECT_EQ(client.query_field("stop", "warnings"), "(absent)");
    }
    EXPECT_EQ(x == 0 ? process->wait() : process->terminate(SIGTERM), 0);
    EXPECT_THAT(read_log(), Not(HasSubstr("incomplete")));
    EXPECT_EQ(count_blocks_in_copy({""}), x + 1);
  }
}

TEST_F(SaveFilesTest, ACleanStopWarnsIfAReadTransactionLeavesTheFileIncomplete) {
  Client client = start();
  SQLite::Database reader(save);
  reader.exec("BEGIN; SELECT count(*) FROM counters");
  client.run("setblock 0 0 0 stone");
  EXPECT_THAT(client.query_field("stop", "warnings.0"), HasSubstr("open transaction"));
  EXPECT_EQ(process->wait(), 0);
  EXPECT_THAT(read_log(), HasSubstr("is incomplete without"));
  EXPECT_EQ(count_blocks_in_copy({"", "-wal"}), 1);
}

TEST_F(SaveFilesTest, ADeletedOrOverwrittenSaveIsRewrittenBeforeTheNextReply) {
  fs::create_directory(world);
  fs::copy(SOURCE_DIR "/datapacks", world + "/datapacks", fs::copy_options::recursive);
  const std::string backup = directory / "backup.db";
  start({"--frozen", "--setup", "demo:build"}).run("backup " + backup);
  const std::vector<std::function<void()>> faults{
      [&] { fs::remove(save); },
      [&] { fs::remove(save + "-wal"); },
      [&] { fs::remove(save + "-shm"); },
      [&] { fs::resize_file(save + "-wal", 0); },
      [&] { write_file(save, read_file(backup)); },
      [&] { fs::rename(backup, save); },
      [&] { fs::remove_all(world); },
  };
  Client client = connect();
  for (int index = 0; const auto& inject_fault : faults) {
    SCOPED_TRACE(++index);
    client.run("tick step 7");
    inject_fault();
    // `save` has nothing to commit, and must still detect the fault.
    client.run(index % 2 == 0 ? "save" : "setblock 99 " + to_text(index) + " 0 stone");
    EXPECT_TRUE(process->wait_for_output("Rewrote"));
    if (index % 3 == 0) client.run("setblock 98 " + to_text(index) + " 0 gold_block");
    const std::string digest = client.query_field("digest", "digest");
    client = start();
    EXPECT_EQ(client.query_field("digest", "digest"), digest);
  }
}

TEST_F(SaveFilesTest, ARewriteKeepsTheFileThatReplacedTheSave) {
  Client client = start();
  write_file(directory / "other", "other content");
  fs::rename(directory / "other", save);
  client.run("setblock 0 0 0 stone");
  std::vector<std::string> kept;
  for (const auto& entry : fs::directory_iterator(world)) {
    if (entry.path().filename().string().starts_with("world.db.replaced"))
      kept.push_back(read_file(entry.path()));
  }
  EXPECT_THAT(kept, testing::ElementsAre("other content"));
  EXPECT_EQ(run_millwright({"serve", world}).status, 1);
}

TEST_F(SaveFilesTest, ASaveThatIsDeletedJustBeforeAStopIsRewritten) {
  start().run("setblock 0 0 0 stone");
  fs::remove(save);
  EXPECT_EQ(process->terminate(SIGTERM), 0);
  EXPECT_EQ(count_blocks_in_copy({""}), 1);
}

TEST_F(SaveFilesTest, CheckpointsAndBackupsCauseNoRewrite) {
  Client client = start();
  for (int x = 0; x < 3000; ++x) client.run("setblock " + to_text(x) + " 0 0 stone");
  client.run("backup " + directory / "backup.db");
  client.run("save");
  EXPECT_LT(fs::file_size(save + "-wal"), 4000U * 4096);
  EXPECT_THAT(read_log(), Not(HasSubstr("Rewrote")));
}

TEST_F(SaveFilesTest, AMovedDirectoryIsReportedAsFailingUntilItIsMovedBack) {
  Client writer = start();
  Client admin = connect();
  fs::rename(world, directory / "moved");
  writer.send_line("setblock 0 0 0 stone");
  ASSERT_TRUE(wait_until([&] { return admin.query_field("status", "storage_error") != "(absent)"; }));
  EXPECT_THAT(admin.query_field("status", "storage_error"), HasSubstr("was moved to"));
  EXPECT_EQ(admin.run_for_code("setblock 1 0 0 stone"), "storage_failed");
  EXPECT_FALSE(fs::exists(world));

  fs::rename(directory / "moved", world);
  const bool is_acknowledged = get_field(writer.read_reply(), "ok") == "true";
  ASSERT_TRUE(wait_until([&] { return admin.run_for_code("save") == "ok"; }));
  EXPECT_EQ(start().query_integer("status", "blocks"), is_acknowledged ? 1 : 0);
}

TEST_F(SaveFilesTest, AReaderThatHoldsATransactionIsReported) {
  Client client = start();
  client.run("save");
  SQLite::Database reader(save);
  reader.exec("BEGIN; SELECT count(*) FROM sections");
  for (int x = 0; x < 3000 && read_log().find("holds a transaction") == std::string::npos; ++x)
    client.run(fmt::format("setblock {} 0 0 stone", x));
  EXPECT_TRUE(process->wait_for_output("because a reader holds a transaction open"));
}

TEST_F(SaveFilesTest, AnotherProgramsCheckpointsCauseNoRewrite) {
  Client client = start();
  SQLite::Database replicator(save, SQLite::OPEN_READWRITE, 5000);
  replicator.exec("CREATE TABLE replicator_sequence (value)");
  int block_count = 0;
  for (const char* mode : {"PASSIVE", "RESTART", "TRUNCATE", "TRUNCATE", "FULL", "PASSIVE"}) {
    for (const char* statement : {"SELECT 1", "INSERT INTO replicator_sequence VALUES (1)"}) {
      client.run(fmt::format("setblock {} 9 9 stone", block_count++));
      replicator.exec(fmt::format("{0}; PRAGMA wal_checkpoint({1}); {0}", statement, mode));
    }
  }
  client.run("save");
  EXPECT_THAT(read_log(), Not(HasSubstr("rewritten")));
  EXPECT_EQ(start().query_field(fmt::format("getblock {} 9 9", block_count - 1), "block"), "minecraft:stone");
}

TEST_F(SaveFilesTest, AReplicaOfARunningWorldStartsANewEpochAndAKillOrAMoveDoesNot) {
  const std::string epoch = start().query_field("status", "epoch");
  Client client = start();
  EXPECT_EQ(client.query_field("status", "epoch"), epoch);
  SQLite::Database(save).exec(fmt::format("VACUUM INTO '{}'", directory / "replica.db"));
  client.run("stop");
  process->wait();
  fs::rename(save, directory / "stopped.db");
  for (const std::string name : {"stopped.db", "replica.db"}) {
    process.reset();
    fs::remove_all(world);
    fs::create_directory(world);
    fs::rename(directory / name, save);
    EXPECT_EQ(start().query_field("status", "epoch") == epoch, name == "stopped.db") << name;
  }
}

}  // namespace
}  // namespace millwright
