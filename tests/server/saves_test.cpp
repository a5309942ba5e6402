// saves/ contains one world per save format. Every later version must open each without data loss.

#include <SQLiteCpp/Database.h>
#include <gmock/gmock.h>

#include "storage/migrations.hpp"

#include "support/server_fixture.hpp"

namespace millwright {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

std::string get_save_fixture_path(int format_version, const std::string& extension) {
  return SOURCE_DIR "/tests/server/saves/format" + to_text(format_version) + extension;
}

/// Serves the fixture, and runs the script beside it.
void expect_fixture_resumes(int format_version, const std::string& variant = "") {
  ServerFixture server;
  fs::create_directory(server.world);
  for (const std::string suffix : {".db", ".db-wal"}) {
    const std::string source = get_save_fixture_path(format_version, variant + suffix);
    if (fs::exists(source)) fs::copy_file(source, server.world + "/world" + suffix);
  }
  EXPECT_EQ(run_millwright({"verify", server.world}).status, 0);
  // The second start reads what the first has migrated.
  server.start();
  server.start();
  const ProcessResult result = run_millwright(
      {"console", server.world}, read_file(get_save_fixture_path(format_version, variant + ".mcfunction")));
  EXPECT_NE(result.output, "");
  EXPECT_EQ(result.status, 0) << "format " << format_version << '\n' << result.output;
}

TEST(Saves, EveryFormatVersionOpensWithoutDataLossAndResumes) {
  for (int format_version = 1; format_version <= get_builtin_migrations().back().version; ++format_version)
    expect_fixture_resumes(format_version);
}

TEST(Saves, AFormat1WorldLeftByAKillOpensWithItsWriteAheadLog) {
  expect_fixture_resumes(1, "_killed");
}

/// Creates a format 1 world that has `files` both in its saved packs and on disk.
void create_format1_world(ServerFixture& server, const std::map<std::string, std::string>& files) {
  fs::create_directory(server.world);
  fs::copy_file(get_save_fixture_path(1, ".db"), server.world + "/world.db");
  const SQLite::Database save(server.world + "/world.db", SQLite::OPEN_READWRITE);
  for (const auto& [path, content] : files) {
    SQLite::Statement insert(
        save, "INSERT INTO pack_files (pack, path, content) SELECT min(name), ?, CAST(? AS BLOB) FROM packs");
    insert.bind(1, "data/" + path);
    insert.bind(2, content);
    insert.exec();
    server.define(path, content);
  }
}

TEST(Saves, AReleasedWorldOpensAlthoughFieldsThatItsReleaseIgnoredAreNowInvalid) {
  ServerFixture server;
  create_format1_world(
      server,
      {{"old/blocks/bin.json", R"({"pipe": true, "store": {"capacity": 9, "slots": "many"}})"},
       {"old/multiblocks/mill.json", R"({"layers": ["B"], "keys": {"B": "old:bin"}, "uniform": [1]})"},
       {"old/machine_recipes/grind.json",
        R"({"machine": "old:mill", "ticks": 1, "requires": "steam", "inputs": {"old:ore": 1}, "outputs": {"old:dust": 1}})"}});
  EXPECT_THAT(run_millwright({"verify", server.world}).output, Not(HasSubstr("do not load")));
  // The second start reads what the first has migrated.
  server.start();
  Client client = server.start();
  for (const std::string name : {"pipe", "slots", "uniform", "requires"})
    EXPECT_THAT(server.read_log(),
                HasSubstr("warning: the field '" + name + "' of the saved pack is ignored"));
  const ProcessResult result =
      run_millwright({"console", server.world}, read_file(get_save_fixture_path(1, ".mcfunction")));
  EXPECT_EQ(result.status, 0) << result.output;
  for (const char* line : {"setblock 500 0 500 old:bin", "store add 500 0 500 old:ore 2", "tick step 5"})
    client.run(line);
  EXPECT_EQ(client.query_field("store get 500 0 500", "contents"), R"({"old:dust":2})");
  EXPECT_EQ(client.run_for_code("reload"), "invalid_pack");
}

TEST(Saves, AReleasedWorldOpensAlthoughItsSavedPackViolatesALaterRule) {
  ServerFixture server;
  create_format1_world(
      server,
      {{"old/blocks/bin.json", R"({"store": {"capacity": 9}})"},
       {"old/multiblocks/mill.json", R"({"layers": ["B"], "keys": {"B": "old:bin"}})"},
       {"old/machine_recipes/free.json",
        R"({"machine": "old:mill", "ticks": 1, "item_inputs": {"old:ore": 1}, "outputs": {"old:gold": 1}})"}});
  Client client = server.start();
  EXPECT_THAT(server.read_log(), HasSubstr("warning: unknown field 'item_inputs'"));
  client.run("setblock 500 0 500 old:bin");
  client.run("tick step 5");
  EXPECT_EQ(client.query_field("multiblock at 500 0 500", "total"), "1");
  EXPECT_EQ(client.query_field("store get 500 0 500", "contents"), "{}");
  EXPECT_NE(client.run_for_code("reload"), "ok");
}

/// Every row of every table but those that depend on the run, as text, in sorted order.
std::vector<std::string> dump_rows(const std::string& path) {
  const SQLite::Database save(path);
  std::vector<std::string> rows;
  for (SQLite::Statement tables(
           save,
           "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('checksums', 'last_run')");
       tables.executeStep();) {
    const std::string table_name = tables.getColumn(0);
    for (SQLite::Statement query(save, "SELECT * FROM " + table_name); query.executeStep();) {
      std::string& row = rows.emplace_back(table_name);
      for (int index = 0; index < query.getColumnCount(); ++index)
        row += '|' + query.getColumn(index).getString();
    }
  }
  std::ranges::sort(rows);
  return rows;
}

TEST(Saves, ARewriteFromMemoryRestoresEveryRow) {
  ServerFixture server;
  const std::string save = server.world + "/world.db";
  fs::create_directory(server.world);
  fs::copy_file(get_save_fixture_path(get_builtin_migrations().back().version, ".db"), save);
  server.start().run("stop");
  ASSERT_EQ(server.process->wait(), 0);
  const std::vector<std::string> expected = dump_rows(save);

  Client client = server.start();
  fs::remove(save);
  client.run("stop");
  ASSERT_EQ(server.process->wait(), 0);
  std::vector<std::string> missing;
  std::ranges::set_difference(expected, dump_rows(save), std::back_inserter(missing));
  EXPECT_EQ(missing, std::vector<std::string>());
}

TEST(Saves, LatestFixtureHasRowsInEveryTable) {
  ServerFixture server;
  server.start();
  const SQLite::Database new_database(server.world + "/world.db");
  const SQLite::Database fixture_database(
      get_save_fixture_path(get_builtin_migrations().back().version, ".db"));
  int table_count = 0;
  for (SQLite::Statement tables(
           new_database,
           "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'checkpoint_progress'");
       tables.executeStep(); ++table_count) {
    const std::string table_name = tables.getColumn(0);
    EXPECT_TRUE(SQLite::Statement(fixture_database, "SELECT * FROM " + table_name).executeStep())
        << table_name;
  }
  EXPECT_GT(table_count, 20);
}

}  // namespace
}  // namespace millwright
