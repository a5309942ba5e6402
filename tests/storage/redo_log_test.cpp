#include <future>

#include "storage/latest_operations.hpp"
#include "storage/pending_rows.hpp"
#include "storage_fixture.hpp"

#include "support/fault_injecting_vfs.hpp"
#include "support/process.hpp"
#include "support/random.hpp"

namespace millwright {
namespace {

using RedoLogTest = StorageTest;

TEST_F(RedoLogTest, ACommitAppendsOneRowAndACheckpointAppliesIt) {
  PersistedWorld persisted(path, {.checkpoint_interval = std::chrono::hours(1)});
  for (int count = 1; count <= 3; ++count) {
    persisted.change_random_stores(random, 500);
    persisted.set_random_blocks(random, 5);
    persisted.commit();
    EXPECT_EQ(query_integer("SELECT count(*) FROM redo_log"), count);
    EXPECT_EQ(query_integer("SELECT value FROM counters"), count);
    EXPECT_EQ(query_integer("SELECT count(*) FROM stores"), 0);
    EXPECT_EQ(query_integer("SELECT count(*) FROM block_log"), count);
    EXPECT_EQ(query_integer("SELECT count(*) FROM sections"), 0);
  }
  EXPECT_EQ(load_state_after_kill(), persisted.get_state());

  std::promise<std::string> result;
  persisted.commit([&](const std::string& error_message) { result.set_value(error_message); });
  EXPECT_EQ(result.get_future().get(), "");
  EXPECT_EQ(query_integer("SELECT count(*) FROM redo_log"), 0);
  EXPECT_EQ(query_integer("SELECT count(*) FROM stores"), persisted.stores.size());
  EXPECT_EQ(load_state_after_kill(), persisted.get_state());
}

TEST_F(RedoLogTest, ThePartsOfACommitAreSavedTogetherAndInOrder) {
  PersistedWorld persisted(path, {.checkpoint_interval = std::chrono::hours(1)});
  persisted.commit();
  for (int count = 1; count <= 20; ++count) {
    const std::string committed_state = persisted.get_state();
    for (int part_count = random.next_int(1, 10); part_count > 0; --part_count) {
      // The larger parts are compressed.
      persisted.change_random_stores(random, random.choose({1, 20, 500, 5000}));
      persisted.add_commit_part();
    }
    ASSERT_EQ(load_state_after_kill(), committed_state);
    persisted.change_random_stores(random, random.choose({0, 20}));
    persisted.start_commit();
    ASSERT_EQ(persisted.wait_for_commit_attempt().error_message, "");
    ASSERT_EQ(query_integer("SELECT count(*) FROM redo_log"), count);
    ASSERT_EQ(load_state_after_kill(), persisted.get_state());
  }
  persisted.change_random_stores(random, 20);
  persisted.add_commit_part();
  ASSERT_EQ(persisted.close(), "");
  EXPECT_EQ(query_integer("SELECT count(*) FROM redo_log"), 0);
  EXPECT_EQ(load_state_after_kill(), persisted.get_state());
}

TEST_F(RedoLogTest, ASmallCommitOfBlocksAndOperationsWritesOnePage) {
  PersistedWorld persisted(path, {.checkpoint_interval = std::chrono::hours(1)});
  const auto commit_and_get_wal_bytes = [&] {
    persisted.set_random_blocks(random, 3);
    persisted.change_random_stores(random, 3);
    persisted.start_commit();
    return persisted.wait_for_commit_attempt().wal_bytes;
  };
  const int64_t initial_bytes = commit_and_get_wal_bytes();
  EXPECT_EQ(commit_and_get_wal_bytes() - initial_bytes, query_integer("PRAGMA page_size"));
}

TEST_F(RedoLogTest, AnIdleWriterRunsTheCheckpointAfterTheInterval) {
  PersistedWorld persisted(path, {.checkpoint_interval = std::chrono::milliseconds(20)});
  persisted.change_random_stores(random, 50);
  persisted.commit();
  EXPECT_TRUE(wait_until([&] { return query_integer("SELECT count(*) FROM redo_log") == 0; }));
  EXPECT_EQ(query_integer("SELECT count(*) FROM stores"), persisted.stores.size());
}

TEST_F(RedoLogTest, APowerLossDuringCheckpointsPreservesEveryReportedCommit) {
  FaultInjectingVfs disk;
  PersistedWorld persisted(path, {.vfs = FaultInjectingVfs::name, .checkpoint_interval = {}});
  for (int iteration = 0; iteration < 30; ++iteration) {
    for (const int count : {1000, 1, 1}) {
      persisted.change_random_stores(random, count, 10);
      persisted.set_random_blocks(random, count);
      // A section that is written whole while a checkpoint holds earlier edits of it.
      const StateId state = *persisted.world.get_states().parse(random.choose({"air", "sand"}));
      persisted.world.transform_blocks(Section::get_bounds(random.next_pos({{-1, -1, -1}, {1, 0, 1}})),
                                       [&](Pos, StateId) { return state; });
      ASSERT_EQ(persisted.commit(), "");
      usleep(random.next_int(0, 4000));
    }
    const TempDirectory other_directory;
    disk.copy_synced_files(path, other_directory / "world.db");
    ASSERT_EQ(PersistedWorld(other_directory / "world.db").get_state(), persisted.get_state());
  }
}

TEST_F(RedoLogTest, ABackupHasCurrentTablesAndNoLog) {
  PersistedWorld persisted(path);
  persisted.change_random_stores(random, 100);
  persisted.set_random_blocks(random, 100);
  persisted.commit();
  back_up_save(path, directory / "copy");
  path = directory / "copy";
  EXPECT_EQ(query_integer("SELECT count(*) FROM redo_log"), 0);
  EXPECT_EQ(query_integer("SELECT count(*) FROM stores"), persisted.stores.size());
  EXPECT_EQ(PersistedWorld(path).get_state(), persisted.get_state());
}

TEST_F(RedoLogTest, TheViewOfChargesIsRightBeforeAndDuringACheckpoint) {
  static constexpr Table cells_table{"power_cells", "x, y, z, node", "stored, since, rate_mw",
                                     TableUpdate::at_checkpoint};
  constexpr int cell_count = 3000;
  PersistedWorld persisted(path, {.checkpoint_interval = {}});
  // Each line gives 100 J at the tick of its commit, and another value at any other.
  for (int tick = 100; tick < 2000; tick += 100) {
    persisted.unsaved_rows.put(counters_table, Row::from_values("tick", tick));
    for (int x = 0; x < cell_count; ++x)
      persisted.unsaved_rows.put(cells_table,
                                 Row::from_values(Pos{x - 200, 0, 0}, "cell", 0, tick - 100, 20'000));
    persisted.commit();
    for (int count = 0; count < 3; ++count)
      ASSERT_EQ(query_integer("SELECT count(*) FROM power_charges WHERE joules != 100"), 0);
  }
  persisted.close();
  EXPECT_EQ(query_integer("SELECT count(*) FROM power_charges WHERE joules = 100"), cell_count);
}

TEST_F(RedoLogTest, TheWriteAheadLogIsBoundedUnderContinuousCommits) {
  static constexpr Table files_table{"pack_files", "pack,path", "content"};
  PersistedWorld persisted(path);
  for (int iteration = 0; iteration < 400; ++iteration) {
    const std::string content(200'000, static_cast<char>(iteration));
    persisted.unsaved_rows.put(files_table, Row::from_values("pack", "path", Blob{content}));
    ASSERT_EQ(persisted.commit(), "");
    ASSERT_LT(std::filesystem::file_size(path + "-wal"), 32U << 20U);
  }
}

TEST(PendingRows, AreSortedInKeyOrder) {
  static constexpr Table table{"table", "number, text", ""};
  std::vector<std::string> expected;
  for (const int64_t number :
       std::initializer_list<int64_t>{INT64_MIN, -257, -256, -2, -1, 0, 1, 255, 256, INT64_MAX}) {
    for (const std::string& text : std::vector<std::string>{"", "a", {'a', '\0'}, "a\1", "\xc3\xa9"})
      expected.emplace_back(Row::from_values(number, text).get_bytes());
  }
  PendingRows rows;
  for (size_t index = expected.size(); index-- > 0;) rows.add_operation({&table, expected[index], false});
  std::vector<std::string> actual;
  for (const auto& [key, operation] : rows.take_operations()) actual.push_back(operation.bytes);
  EXPECT_EQ(actual, expected);
}

TEST(LatestOperations, HaveTheSameResultAsEveryOperation) {
  static constexpr Table table{"table", "first, second", "value"};
  const auto apply_operation = [](std::map<std::string, std::string>& rows,
                                  const RowBatch::Operation& operation) {
    const std::string key(get_key_bytes(table, operation.bytes));
    std::erase_if(rows, [&](const auto& row) { return row.first.starts_with(key); });
    if (!operation.is_erase) rows[key] = operation.bytes;
  };
  Random random(1);
  LatestOperations latest;
  std::map<std::string, std::string> expected;
  std::map<std::string, std::string> actual;
  size_t merged_count = 0;
  for (int round = 0; round < 200; ++round) {
    for (int step = 0; step < 50; ++step) {
      const int cell_count = random.next_bool(80) ? 3 : random.choose({0, 1, 1, 2, 2, 2, 2});
      Row row;
      for (int index = 0; index < cell_count; ++index) row.add(random.next_int(0, 2));
      const RowBatch::Operation operation{&table, row.get_bytes(), cell_count < 3};
      apply_operation(expected, operation);
      latest.add_operation(operation);
    }
    for (const PendingRows::Operation& operation : latest.take_operations()) {
      apply_operation(actual, {operation.table, operation.bytes, operation.is_erase});
      ++merged_count;
    }
    ASSERT_EQ(actual, expected) << "round " << round;
  }
  EXPECT_LT(merged_count, 7000U);
}

}  // namespace
}  // namespace millwright
