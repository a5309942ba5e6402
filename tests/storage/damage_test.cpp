#include <sqlite3.h>

#include "storage_fixture.hpp"

#include "support/test_size.hpp"

namespace millwright {
namespace {

using DamageTest = StorageTest;

/// The parameter is whether the redo log is empty. Only then is the save loaded while it is being verified.
class BitFlipTest : public StorageTest, public testing::WithParamInterface<bool> {};
INSTANTIATE_TEST_SUITE_P(RedoLog, BitFlipTest, testing::Bool());

TEST_P(BitFlipTest, NeverGivesADifferentWorld) {
  std::string expected;
  {
    for (const bool should_close : {true, GetParam()}) {
      PersistedWorld persisted(path);
      for (int count = 0; count < 3; ++count) {
        persisted.set_random_blocks(random, 30);
        persisted.change_random_stores(random, 60);
        persisted.commit();
      }
      if (should_close) persisted.close();
      expected = persisted.get_state();
    }
  }
  const std::string valid_bytes = read_file(path);
  // The header, the pages in use outside the schema, and anywhere.
  constexpr int page_size = 4096;
  std::vector<int> data_offsets;
  for (int offset = 0; offset < std::ssize(valid_bytes); ++offset) {
    const std::string_view page =
        std::string_view(valid_bytes).substr(offset - offset % page_size, page_size);
    if (offset % page_size == 0 && page.find("CREATE T") != std::string_view::npos)
      offset += page_size - 1;
    else if (valid_bytes[offset] != 0)
      data_offsets.push_back(offset);
  }
  const int flip_count = select_test_size(600, 30'000);
  int rejected_count = 0;
  for (int iteration = 0; iteration < flip_count; ++iteration) {
    int offset = random.choose(data_offsets);
    if (iteration % 4 == 0) offset = random.next_int(0, static_cast<int>(valid_bytes.size()) - 1);
    if (iteration < 100) offset = iteration;
    std::string bytes = valid_bytes;
    bytes[offset] = static_cast<char>(bytes[offset] ^ (1 << random.next_int(0, 7)));
    write_file(path, bytes);
    try {
      ASSERT_EQ(PersistedWorld(path).get_state(), expected) << "offset " << offset;
    } catch (const std::runtime_error&) {
      ++rejected_count;
      ASSERT_TRUE(read_file(path) == bytes) << "offset " << offset;
    }
  }
  EXPECT_GT(rejected_count, flip_count / 3);
}

TEST_F(DamageTest, ADamagedSchemaIsRejected) {
  make_save();
  std::string bytes = read_file(path);
  for (size_t offset = 0; (offset = bytes.find("/ 20000.0", offset)) != std::string::npos;)
    bytes[offset + 2] = '3';
  write_file(path, bytes);
  expect_rejected_unmodified("the schema of power_charges does not match its checksum");
}

TEST_F(DamageTest, NoRowOfADamagedTableIsRead) {
  make_save();
  execute_sql("UPDATE checksums SET row_checksum = 1 WHERE name = 'counters'");
  Storage storage(path);
  const auto read_counters = [](RowReader& reader) {
    reader.for_each_row(counters_table, [](RowCursor&) { ADD_FAILURE() << "a row was read"; });
  };
  const auto throws_checksum_error = testing::ThrowsMessage<std::runtime_error>(
      testing::HasSubstr("table counters does not match its checksum"));
  EXPECT_THAT([&] { storage.read(read_counters); }, throws_checksum_error);
  EXPECT_THAT([&] { storage.start_writer({}); }, throws_checksum_error);
}

TEST_F(DamageTest, AFailedReadIsNotReportedAsCorruption) {
  make_save();
  Storage storage(path);
  EXPECT_THAT(
      [&] { storage.read([](RowReader&) { throw SQLite::Exception("disk I/O error", SQLITE_IOERR); }); },
      testing::ThrowsMessage<std::runtime_error>("cannot open " + path + ": disk I/O error"));
}

TEST_F(DamageTest, AManualEditIsAcceptedWithOneWarning) {
  make_save();
  execute_sql(
      "UPDATE counters SET value = 7; CREATE TABLE notes (text); CREATE INDEX by_amount ON stores (amount)");
  EXPECT_THAT(Storage(path).get_warnings(), testing::ElementsAre(testing::HasSubstr("Table counters")));
  EXPECT_EQ(PersistedWorld(path).step, 7);
  EXPECT_THAT(Storage(path).get_warnings(), testing::IsEmpty());
}

}  // namespace
}  // namespace millwright
