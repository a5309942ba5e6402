#include "state/record_table.hpp"

#include <thread>

#include <gtest/gtest.h>

#include "support/memory_rows.hpp"
#include "support/random.hpp"

namespace millwright {
namespace {

constexpr Table amounts_table{"amounts", "id", "amount", TableUpdate::at_checkpoint};

void write_amount(RowWriter& writer, const int64_t& id, const int64_t& amount) {
  writer.put(amounts_table, Row::from_values(id, amount));
}

TEST(RecordTable, ASnapshotThatAnotherThreadSerialisesGivesTheRowsAndHashOfItsCommit) {
  SystemSave save;
  std::map<int64_t, int64_t> amounts;
  RecordTable<int64_t, int64_t> records(
      save.get_changes(),
      [&](int64_t id) { return amounts.contains(id) ? std::optional(amounts.at(id)) : std::nullopt; },
      write_amount);
  records.enable_snapshots();
  const auto write_all = [&](RowWriter& writer) {
    for (const auto& [id, amount] : amounts) write_amount(writer, id, amount);
  };
  save.get_changes().start_saving(write_all, {});
  Random random(1);
  const auto change_amounts = [&] {
    for (int count = random.next_int(0, 60); count > 0; --count) {
      const int64_t id = random.next_int(0, 99);
      records.record(id);
      amounts[id] = random.next_int(0, 3);
      if (amounts[id] == 0) amounts.erase(id);
    }
  };
  for (int round = 0; round < 300; ++round) {
    change_amounts();
    RowBatch first_batch = save.get_changes().take_rows();
    std::thread first_writer([&] { first_batch.append_deferred_rows(); });
    change_amounts();
    const std::map<int64_t, int64_t> committed(amounts.begin(), amounts.end());
    RowBatch batch = save.get_changes().take_rows();
    std::thread writer([&] { batch.append_deferred_rows(); });
    change_amounts();
    TableHashes expected;
    write_all(expected);
    if (random.next_bool(50)) {
      EXPECT_EQ(save.get_changes().get_hash(write_all), expected.compute_sum()) << "round " << round;
    }
    first_writer.join();
    writer.join();
    save.rows.apply_batch(first_batch);
    save.rows.apply_batch(batch);
    std::map<int64_t, int64_t> saved;
    save.rows.for_each_row(amounts_table, [&](RowCursor& row) {
      const int64_t id = row.read_integer();
      saved[id] = row.read_integer();
    });
    ASSERT_EQ(saved, committed) << "round " << round;
  }
}

}  // namespace
}  // namespace millwright
