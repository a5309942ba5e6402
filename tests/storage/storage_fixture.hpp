#pragma once

#include <condition_variable>
#include <deque>
#include <map>

#include <SQLiteCpp/Database.h>
#include <gmock/gmock.h>

#include "storage/storage.hpp"
#include "world/world.hpp"

#include "support/random.hpp"
#include "support/temp_directory.hpp"

namespace millwright {

inline constexpr Table test_stores_table{"stores", "x, y, z, store, resource", "amount, rate, since",
                                         TableUpdate::at_checkpoint};

/// A world, one counter and some stores, saved in the same transaction.
class PersistedWorld {
public:
  explicit PersistedWorld(const std::string& path, const SaveOptions& options = {})
      : storage_(path, options) {
    storage_.read_blocks(world);
    storage_.read([&](RowReader& reader) {
      reader.for_each_row(counters_table, [&](RowCursor& row) {
        row.read_text();
        step = row.read_integer();
      });
      reader.for_each_row(test_stores_table, [&](RowCursor& row) {
        const Pos pos = row.read_pos();
        row.read_text();
        const std::string resource = row.read_text();
        stores[{pos, resource}] = row.read_integer();
      });
    });
    storage_.start_writer([this](CommitReport report) {
      const std::lock_guard lock(mutex_);
      reports_.push_back(std::move(report));
      report_condition_.notify_one();
    });
  }

  /// Returns the error message of the first attempt, or an empty string on success.
  std::string commit(Storage::CheckpointCallback on_checkpoint = {}) {
    unsaved_rows.put(counters_table, Row::from_values("step", ++step));
    start_commit(std::move(on_checkpoint));
    return wait_for_commit_attempt().error_message;
  }
  /// Unlike commit, it does not increment `step`.
  void start_commit(Storage::CheckpointCallback on_checkpoint = {}) {
    storage_.commit(
        world, [&](RowBatch& rows) { std::swap(rows, unsaved_rows); }, std::move(on_checkpoint));
  }
  void add_commit_part() {
    storage_.add_commit_part([&](RowBatch& rows) { std::swap(rows, unsaved_rows); });
  }
  CommitReport wait_for_commit_attempt() {
    std::unique_lock lock(mutex_);
    report_condition_.wait(lock, [&] { return !reports_.empty(); });
    CommitReport report = std::move(reports_.front());
    reports_.pop_front();
    return report;
  }
  std::string close() {
    return storage_.close(world, [](RowWriter&) {});
  }

  void set_random_blocks(Random& random, int count, const Box& box = {{-40, -20, -40}, {40, 20, 40}}) {
    for (; count > 0; --count) {
      const auto name = random.choose({"air", "stone", "a:b[facing=east]", "a:c[x=1,y=2]"});
      world.set(random.next_pos(box), *world.get_states().parse(name));
    }
  }
  /// Puts rows, and erases them by key and by key prefix.
  void change_random_stores(Random& random, int count, int radius = 2) {
    for (; count > 0; --count) {
      const Pos pos = random.next_pos({{-radius, -1, -radius}, {radius, 1, radius}}) * 100;
      const std::string resource = random.choose({"a", "ab", "b"});
      if (random.next_bool(70)) {
        unsaved_rows.put(
            test_stores_table,
            Row::from_values(pos, "", resource, stores[{pos, resource}] = random.next_int(1, 999), 0, 0));
      } else if (random.next_bool(70)) {
        stores.erase({pos, resource});
        unsaved_rows.erase(test_stores_table, Row::from_values(pos, "", resource));
      } else {
        stores.erase(stores.lower_bound({pos, ""}), stores.lower_bound({pos, "z"}));
        unsaved_rows.erase(test_stores_table, Row::from_values(pos));
      }
    }
  }
  std::string get_state() const {
    Hash hash = world.get_hash();
    for (const auto& [key, amount] : stores)
      hash = hash.combine(Row::from_values(key.first, key.second, amount).get_bytes());
    return to_text(hash) + " at " + std::to_string(step);
  }

  ChangeSet changes;
  World world{changes};
  int64_t step = 0;
  std::map<std::pair<Pos, std::string>, int64_t> stores;
  RowBatch unsaved_rows;

private:
  std::mutex mutex_;
  std::condition_variable report_condition_;
  std::deque<CommitReport> reports_;
  Storage storage_;
};

class StorageTest : public testing::Test {
protected:
  int64_t query_integer(const std::string& sql) const {
    return SQLite::Database(path, SQLite::OPEN_READONLY, 5000).execAndGet(sql).getInt64();
  }
  void execute_sql(const std::string& sql) const { SQLite::Database(path, SQLite::OPEN_READWRITE).exec(sql); }

  std::string make_save() {
    PersistedWorld persisted(path);
    persisted.set_random_blocks(random, 20'000);
    persisted.commit();
    persisted.close();
    return persisted.get_state();
  }

  /// Copies the files as a kill would leave them. Precondition: the writer is idle.
  void copy_save_files(const std::string& destination) const {
    for (const char* suffix : {"", "-wal", "-ack"})
      write_file(destination + suffix, read_file(path + suffix));
  }
  std::string load_state_after_kill() const {
    const TempDirectory other_directory;
    copy_save_files(other_directory / "world.db");
    return PersistedWorld(other_directory / "world.db").get_state();
  }

  std::map<std::string, std::string> read_all_files() const {
    std::map<std::string, std::string> contents_by_path;
    for (const auto& entry : std::filesystem::directory_iterator(directory.get_path()))
      contents_by_path[entry.path()] = read_file(entry.path());
    return contents_by_path;
  }

  void expect_rejected_unmodified(const std::string& expected_message) {
    const auto before = read_all_files();
    EXPECT_THAT([&] { const PersistedWorld persisted(path); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(expected_message)));
    EXPECT_TRUE(read_all_files() == before);
  }

  TempDirectory directory;
  std::string path = directory / "world.db";
  Random random{1};
};

}  // namespace millwright
