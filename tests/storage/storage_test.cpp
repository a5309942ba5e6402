#include "storage/storage.hpp"

#include <SQLiteCpp/Database.h>
#include <gmock/gmock.h>

#include "storage/checkpointer.hpp"
#include "storage/files.hpp"
#include "storage_fixture.hpp"

#include "support/fault_injecting_vfs.hpp"
#include "support/process.hpp"
#include "support/random.hpp"

namespace millwright {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST_F(StorageTest, EveryCommitIsRestoredWhetherLoggedOrCheckpointed) {
  std::string expected = PersistedWorld(path).get_state();
  for (int iteration = 0; iteration < 25; ++iteration) {
    PersistedWorld persisted(path);
    ASSERT_EQ(persisted.get_state(), expected) << "iteration " << iteration;
    for (int commit_count = random.next_int(1, 4); commit_count > 0; --commit_count) {
      persisted.set_random_blocks(random, random.choose({0, 1, 50, 3000, 30'000}));
      persisted.set_random_blocks(random, 2, world_bounds);
      persisted.change_random_stores(random, 20);
      if (random.next_bool(20))
        persisted.world.transform_blocks({{-48, -32, -48}, {0, 31, 47}}, [](Pos, StateId) { return air; });
      ASSERT_EQ(persisted.commit(), "");
    }
    if (random.next_bool(30)) persisted.close();
    expected = persisted.get_state();
  }
}

TEST_F(StorageTest, SmallEditsAreLoggedAndABulkEditWritesOnlyItsOwnSections) {
  PersistedWorld persisted(path);
  const StateId stone = *persisted.world.get_states().parse("stone");
  for (const Pos pos : {Pos{1, 2, 3}, Pos{100, 0, 0}, Pos{200, 0, 0}}) persisted.world.set(pos, stone);
  persisted.commit();
  EXPECT_EQ(query_integer("SELECT count(*) FROM block_log"), 1);
  EXPECT_EQ(query_integer("SELECT count(*) FROM sections"), 0);
  persisted.world.transform_blocks({{0, 0, 0}, {31, 15, 15}},
                                   [&](Pos pos, StateId) { return pos.x < 16 ? air : stone; });
  persisted.commit();
  EXPECT_EQ(query_integer("SELECT count(*) FROM sections"), 1);
  EXPECT_EQ(load_state_after_kill(), persisted.get_state());
  persisted.close();
  EXPECT_EQ(query_integer("SELECT count(*) FROM block_log"), 0);
  EXPECT_EQ(query_integer("SELECT count(*) FROM sections"), 3);
}

TEST_F(StorageTest, ManyLoggedEditsAreCheckpointedAtOnceBetweenCommitsThatRewriteItsSections) {
  std::string expected_state;
  {
    PersistedWorld persisted(path, {.checkpoint_interval = std::chrono::hours(1)});
    const StateId sand = *persisted.world.get_states().parse("sand");
    for (size_t index = 0; index < Checkpointer::max_logged_edit_count; ++index)
      persisted.world.set({int(index % 128), int(index / 128 % 128), int(index / 16384)}, sand);
    persisted.commit();
    const int64_t first_id = query_integer("SELECT min(id) FROM block_log");
    ASSERT_TRUE(wait_until([&] {
      const Pos key = random.next_pos({{0, 0, 0}, {7, 7, 7}});
      persisted.world.transform_blocks(Section::get_bounds(key), [](Pos, StateId) { return air; });
      persisted.set_random_blocks(random, 5);
      persisted.commit();
      return query_integer("SELECT min(id) FROM block_log") > first_id;
    }));
    persisted.close();
    expected_state = persisted.get_state();
  }
  EXPECT_EQ(PersistedWorld(path).get_state(), expected_state);
}

TEST_F(StorageTest, FailedCommitIsRetriedAndPowerLossPreservesExactlyTheReportedCommits) {
  make_save();
  FaultInjectingVfs disk;
  PersistedWorld persisted(path, {.vfs = FaultInjectingVfs::name});
  const auto load_after_power_loss = [&] {
    const TempDirectory other_directory;
    disk.copy_synced_files(path, other_directory / "world.db");
    return PersistedWorld(other_directory / "world.db").get_state();
  };
  int failure_count = 0;
  for (int iteration = 0; iteration < 30; ++iteration) {
    const std::string before = persisted.get_state();
    persisted.set_random_blocks(random, random.choose({1, 2000, 25'000}));
    persisted.change_random_stores(random, 20);
    if (iteration % 2 == 0) {
      persisted.add_commit_part();
      persisted.change_random_stores(random, 20);
    }
    disk.fail_after(random.next_int(0, 12), random.choose({SQLITE_FULL, SQLITE_IOERR_WRITE}));
    const bool failed = !persisted.commit().empty();
    if (failed) {
      ++failure_count;
      ASSERT_EQ(load_after_power_loss(), before);
    }
    disk.clear_fault();
    while (failed && !persisted.wait_for_commit_attempt().error_message.empty()) continue;
    ASSERT_EQ(load_after_power_loss(), persisted.get_state());
  }
  EXPECT_GT(failure_count, 10);
}

TEST_F(StorageTest, ALogThatIsDeletedDuringASlowCommitFailsIt) {
  PersistedWorld persisted(path);
  SQLite::Database blocker(path, SQLite::OPEN_READWRITE);
  blocker.exec("BEGIN IMMEDIATE");
  persisted.set_random_blocks(random, 10);
  persisted.start_commit();
  usleep(5000);
  fs::remove(path + "-wal");
  blocker.exec("ROLLBACK");
  EXPECT_THAT(persisted.wait_for_commit_attempt().error_message, HasSubstr("-wal was deleted"));
}

TEST_F(StorageTest, CloseReportsFullDisk) {
  FaultInjectingVfs disk;
  PersistedWorld persisted(path, {.vfs = FaultInjectingVfs::name});
  disk.fail_after(0, SQLITE_FULL);
  persisted.set_random_blocks(random, 10);
  EXPECT_THAT(persisted.close(), HasSubstr("full"));
}

TEST_F(StorageTest, NewerOrForeignFileIsRejectedUnmodified) {
  make_save();
  execute_sql("PRAGMA user_version=99");
  expect_rejected_unmodified("newer Millwright (format version 99");
  execute_sql("PRAGMA application_id=7");
  expect_rejected_unmodified("not a Millwright save");
  write_file(path, std::string(5000, 'x'));
  expect_rejected_unmodified("not a Millwright save");
}

TEST_F(StorageTest, TruncatedOrCorruptFileIsRejectedUnmodifiedWithRestoreInstructions) {
  make_save();
  const std::string valid_bytes = read_file(path);
  for (const size_t size : {size_t{0}, size_t{4096}, valid_bytes.size() / 2, valid_bytes.size() - 1}) {
    write_file(path, valid_bytes.substr(0, size));
    expect_rejected_unmodified("millwright restore");
  }
  write_file(path, std::string(valid_bytes).replace(4096, 4096, 4096, '\x55'));
  expect_rejected_unmodified("millwright restore");
  for (const char* corrupting_sql : {"UPDATE sections SET blocks = x'00'", "UPDATE sections SET y = y + 200",
                                     "INSERT INTO redo_log VALUES (1, 0, x'0101', x'', x'', NULL)",
                                     "DROP TABLE counters", "DELETE FROM checksums"}) {
    write_file(path, valid_bytes);
    execute_sql(corrupting_sql);
    expect_rejected_unmodified("millwright restore");
  }
}

TEST_F(StorageTest, MigrationIsAtomicAndPrecededByBackup) {
  const std::string state = make_save();
  std::vector<Migration> migrations(get_builtin_migrations().begin(), get_builtin_migrations().end());
  const int old_version = migrations.back().version;
  migrations.push_back({old_version + 1, "CREATE TABLE added (x)"});
  migrations.push_back({old_version + 1, "DELETE FROM sections; NOT SQL"});
  EXPECT_ANY_THROW(PersistedWorld(path, {.migrations = migrations}));
  EXPECT_EQ(query_integer("PRAGMA user_version"), old_version);

  migrations.pop_back();
  EXPECT_EQ(PersistedWorld(path, {.migrations = migrations}).get_state(), state);
  EXPECT_EQ(query_integer("SELECT count(*) FROM added"), 0);
  const std::string backup = read_all_files().rbegin()->first;
  EXPECT_THAT(backup, HasSubstr("world.db.format"));
  EXPECT_EQ(PersistedWorld(backup).get_state(), state);
}

TEST_F(StorageTest, BackupIsConsistentSnapshotAndNeverOverwrites) {
  PersistedWorld persisted(path);
  execute_sql("CREATE TABLE padding AS SELECT zeroblob(10000000)");
  persisted.set_random_blocks(random, 100);
  persisted.commit();
  const std::string state = persisted.get_state();
  const TempDirectory other_directory;
  back_up_save(path, other_directory / "copy", [&](int64_t, int64_t) {
    persisted.set_random_blocks(random, 100);
    persisted.commit();
  });
  EXPECT_GT(persisted.step, 2);
  EXPECT_THROW(back_up_save(path, other_directory / "copy"), std::runtime_error);
  EXPECT_EQ(std::distance(fs::directory_iterator(other_directory.get_path()), {}), 1);
  EXPECT_EQ(PersistedWorld(other_directory / "copy").get_state(), state);
}

TEST_F(StorageTest, RestorePreservesReplacedSaveAndItsWriteAheadLog) {
  const std::string old_state = make_save();
  const TempDirectory crashed_directory;
  back_up_save(path, crashed_directory / "backup");
  PersistedWorld persisted(path);
  persisted.set_random_blocks(random, 100);
  persisted.commit();
  for (const std::string suffix : {"", "-wal"})
    fs::copy(path + suffix, crashed_directory / "world.db" + suffix);

  write_file(crashed_directory / "junk", "junk");
  EXPECT_THROW(restore_save(crashed_directory / "junk", crashed_directory / "world.db"), std::runtime_error);
  const std::string replaced_path =
      restore_save(crashed_directory / "backup", crashed_directory / "world.db");
  EXPECT_EQ(PersistedWorld(crashed_directory / "world.db").get_state(), old_state);
  EXPECT_EQ(PersistedWorld(replaced_path).get_state(), persisted.get_state());
}

TEST_F(StorageTest, DirectoryLockIsExclusive) {
  {
    const FileDescriptor lock = lock_directory(directory / "a/b");
    EXPECT_THAT([&] { lock_directory(directory / "a/b"); },
                ThrowsMessage<std::runtime_error>(HasSubstr("in use")));
  }
  EXPECT_NO_THROW(lock_directory(directory / "a/b"));
}

TEST(BlockCodec, CorruptBlobIsRejectedOrDecodesWithinWorldBounds) {
  ChangeSet changes;
  World world{changes};
  BlockEncoder encoder;
  const StateId stone = *world.get_states().parse("stone");
  const StateNames names{{air, "minecraft:air"}, {stone, "minecraft:stone"}};
  const std::vector<PlacedBlock> edits{{world_bounds.min, stone}, {world_bounds.max, air}};
  Section section;
  section.set(77, stone);
  BlockDecoder decoder(world.get_states());
  Random random(2);
  const auto corrupt_blob = [&](std::string blob) {
    blob[random.next_int(0, static_cast<int>(blob.size()) - 1)] ^= static_cast<char>(random.next_int(1, 255));
    return blob;
  };
  int rejected_count = 0;
  for (int iteration = 0; iteration < 2000; ++iteration) {
    try {
      if (iteration % 2 == 0) {
        EXPECT_EQ(decoder.decode_section(corrupt_blob(encoder.encode(section, names))).get(77), stone);
        continue;
      }
      for (const auto& edit : decoder.decode_edits(corrupt_blob(encoder.encode(edits, names)))) {
        EXPECT_TRUE(world_bounds.contains(edit.pos));
      }
    } catch (const CorruptSave&) {
      ++rejected_count;
    }
  }
  EXPECT_GT(rejected_count, 1500);
}

TEST_F(StorageTest, ACheckpointBetweenACheckAndACommitIsNoExternalChange) {
  PersistedWorld persisted(path);
  SQLite::Database replicator(path, SQLite::OPEN_READWRITE, 5000);
  // After a slow commit, the files are checked only once the next has been written.
  replicator.exec("BEGIN IMMEDIATE");
  persisted.set_random_blocks(random, 10);
  persisted.start_commit();
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  replicator.exec("COMMIT");
  ASSERT_EQ(persisted.wait_for_commit_attempt().error_message, "");
  replicator.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  // With nothing to save, this only checks the files.
  persisted.start_commit();
  replicator.exec("CREATE TABLE replicator_sequence (value); PRAGMA wal_checkpoint(TRUNCATE)");
  EXPECT_EQ(persisted.commit(), "");
}

}  // namespace
}  // namespace millwright
