#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/server_fixture.hpp"

namespace millwright {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class ReloadTest : public testing::Test, public ServerFixture {
protected:
  std::string blocks_directory = world + "/datapacks/pack/data/a/blocks/";
};

TEST_F(ReloadTest, ReloadReportsDifferencesAndDryRunChangesNothing) {
  for (const std::string name : {"same", "edited", "gone"}) define("a/blocks/" + name + ".json", "{}");
  Client client = start();
  client.run("subscribe reloaded");
  define("a/blocks/same.json", "{ } // only a comment").define("a/blocks/edited.json", R"({"port":true})");
  define("a/blocks/new.json", R"({"flavour":1})");
  fs::remove(blocks_directory + "gone.json");
  for (const bool dry_run : {true, false}) {
    const Value data = client.run(dry_run ? "reload dry_run=true" : "reload");
    EXPECT_EQ(get_field(data, "added") + get_field(data, "changed") + get_field(data, "removed"),
              R"(["a:new"]["a:edited"]["a:gone"])");
    EXPECT_THAT(get_field(data, "warnings.0.message"), HasSubstr("flavour"));
    EXPECT_EQ(client.events.size(), dry_run ? 0 : 1);
    EXPECT_EQ(client.run_for_code("setblock 0 0 0 a:new"), dry_run ? "unknown_block" : "ok");
  }
}

TEST_F(ReloadTest, InvalidEditIsRejectedAndLastValidPacksSurviveSigkill) {
  Client client = define("a/blocks/old.json", "{}").start();
  define("a/blocks/good.json", "{}");
  client.run("reload");
  define("a/blocks/new.json", "{}").define("a/blocks/good.json", "{\n\n  oops");
  const Value error_reply = client.try_run("reload");
  EXPECT_EQ(get_field(error_reply, "error.code"), "invalid_pack");
  EXPECT_EQ(get_field(error_reply, "error.diagnostics.0.file"), blocks_directory + "good.json");
  EXPECT_EQ(get_field(error_reply, "error.diagnostics.0.line"), "3");

  Client restarted_client = start();
  EXPECT_THAT(read_log(), HasSubstr("good.json:3:3"));
  EXPECT_EQ(restarted_client.query_field("status", "reload_errors.0.line"), "3");
  EXPECT_EQ(restarted_client.run_for_code("setblock 0 0 0 a:good"), "ok");
  EXPECT_EQ(restarted_client.run_for_code("setblock 0 0 0 a:new"), "unknown_block");

  Client repaired_client = define("a/blocks/good.json", "{}").start();
  EXPECT_EQ(repaired_client.query_field("status", "reload_errors"), "(absent)");
  EXPECT_EQ(repaired_client.run_for_code("setblock 0 0 0 a:new"), "ok");
}

TEST_F(ReloadTest, NonUtf8FunctionIsAnErrorOnlyWhenUsed) {
  Client client = define("a/function/old.mcfunction", "setblock 0 0 0 stone\nsay caf\xe9!").start();
  EXPECT_THAT(get_field(client.try_run("function a:old"), "error.message"),
              HasSubstr("old.mcfunction:2: this is not UTF-8"));
  EXPECT_EQ(client.query_integer("status", "blocks"), 0);
  define("a/blocks/b.json", R"({"signal":{"type":"device"},"hooks":{"on_signal":"a:old"}})");
  const Value error_reply = client.try_run("reload");
  EXPECT_EQ(get_field(error_reply, "error.diagnostics.0.line") + ':' +
                get_field(error_reply, "error.diagnostics.0.column"),
            "2:8");
}

TEST_F(ReloadTest, NewWorldWithInvalidPacksIsNotCreated) {
  EXPECT_EQ(define("a/blocks/b.json", "{").launch().wait(), 1);
  EXPECT_THAT(read_log(), HasSubstr("b.json:1:2"));
  EXPECT_EQ(launch({"--datapacks", directory / "missing"}).wait(), 1);
  EXPECT_FALSE(fs::exists(world + "/world.db"));
}

TEST_F(ReloadTest, DisablingAnInvalidPackSucceedsAndPersists) {
  write_file(world + "/datapacks/pack/pack.mcmeta", R"({"pack":{"description":"Mine"}})");
  Client client = define("a/blocks/b.json", "{}").start();
  define("a/blocks/c.json", "{", "extra");
  EXPECT_EQ(get_field(client.try_run("datapack disable extr"), "error.suggestion"), "extra");
  client.run("datapack disable extra");
  EXPECT_EQ(client.run_for_code("datapack enable extra"), "invalid_pack");

  Client restarted_client = start();
  EXPECT_EQ(
      restarted_client.query_field("datapack list", "packs"),
      R"([{"name":"extra","enabled":false,"description":""},{"name":"pack","enabled":true,"description":"Mine"}])");
  define("a/blocks/c.json", "{}", "extra");
  EXPECT_EQ(restarted_client.query_field("datapack enable extra", "added"), R"(["a:c"])");
}

TEST_F(ReloadTest, ConcurrentReloadsAreSerialized) {
  std::vector<Client> clients;
  for (int i = 0; i < 20; ++i) define("a/blocks/b" + to_text(i) + ".json", "{}", "p" + to_text(i));
  Client first_client = start();
  clients.reserve(20);
  while (clients.size() < 20) clients.push_back(connect());
  for (int i = 0; i < 20; ++i) clients[i].send_line("datapack disable p" + to_text(i));
  for (int i = 0; i < 20; ++i)
    EXPECT_EQ(get_field(clients[i].read_reply(), "data.removed"), "[\"a:b" + to_text(i) + "\"]");
  EXPECT_EQ(first_client.query_field("reload", "definitions"), "0");
}

TEST_F(ReloadTest, DemoAssemblyKeepsIdsAcrossBlockRemovalReloadAndSigkill) {
  fs::create_directory(world);
  fs::copy(SOURCE_DIR "/datapacks", world + "/datapacks", fs::copy_options::recursive);
  Client client = start({"--frozen", "--setup", "demo:build"});
  const int64_t member_count = client.query_integer("/multilib assembly list", "assemblies.0.members");
  const Value instances = client.run("multiblock instances");
  const Value turbine =
      *std::ranges::find(*instances.find("instances")->get<Array>(), "demo:turbine",
                         [](const Value& instance) { return get_field(instance, "definition"); });
  client.run(to_json(Array{"setblock", get_field(turbine, "core.0"), get_field(turbine, "core.1"),
                           get_field(turbine, "core.2"), "air"}));
  EXPECT_EQ(client.query_field("assembly list", "assemblies.0.state"), "formed");
  EXPECT_LT(client.query_integer("assembly list", "assemblies.0.members"), member_count);

  define("demo/multiblocks/turbine.json", R"({"layers":["GG"],"keys":{"G":"gold_block"}})", "override");
  EXPECT_EQ(client.query_field("reload", "changed"), R"(["demo:turbine"])");
  EXPECT_EQ(client.query_field("assembly list", "assemblies.0.state"), "partial");
  const auto capture_state = [](Client& connection) {
    return connection.query_field("assembly list", "") + connection.query_field("multiblock instances", "") +
           connection.query_field("digest", "");
  };
  const std::string state_before_restart = capture_state(client);
  Client restarted_client = start();
  EXPECT_EQ(capture_state(restarted_client), state_before_restart);

  fs::remove_all(world + "/datapacks/override");
  EXPECT_EQ(start().query_field("assembly list", "assemblies.0.state"), "formed");
}

TEST_F(ReloadTest, WatcherDetectsWritesRenamesNewDirectoriesAndErrors) {
  Client client = define("a/blocks/b.json", "{}").start({"--frozen", "--watch"});
  client.run("subscribe reloaded");
  const auto wait_for_reload_event = [&](const char* field_name, const std::string& id) {
    while (get_field(client.read_json_line(), field_name) != "[\"" + id + "\"]") continue;
  };
  define("a/blocks/b.json", R"({"port":true})");
  wait_for_reload_event("changed", "a:b");
  write_file(blocks_directory + ".b.json.tmp", "{}");
  fs::rename(blocks_directory + ".b.json.tmp", blocks_directory + "b.json");
  wait_for_reload_event("changed", "a:b");
  define("z/blocks/deep/er.json", "{}", "later");
  wait_for_reload_event("added", "z:deep/er");
  define("z/blocks/deep/er.json", "{", "later");
  EXPECT_TRUE(wait_until([&] { return connect().query_field("status", "reload_errors.0.line") == "1"; }));
  fs::remove_all(world + "/datapacks/later");
  wait_for_reload_event("removed", "z:deep/er");
}

TEST_F(ReloadTest, WatcherFollowsLinks) {
  for (const std::string release : {"first", "second"})
    write_file(directory / fmt::format("{0}/packs/pack/data/a/blocks/{0}.json", release), "{}");
  write_file(directory / "shared/b.json", "{}");
  fs::create_symlink("../../../../../../shared/b.json", directory / "first/packs/pack/data/a/blocks/b.json");
  fs::create_symlink("first", directory / "current");
  Client client = start({"--frozen", "--watch", "--datapacks", directory / "current/packs"});
  client.run("subscribe reloaded");
  write_file(directory / "shared/b.tmp", R"({"port":true})");
  fs::rename(directory / "shared/b.tmp", directory / "shared/b.json");
  EXPECT_EQ(get_field(client.read_json_line(), "changed"), R"(["a:b"])");
  fs::create_symlink(directory / "second", directory / "next");
  fs::rename(directory / "next", directory / "current");
  EXPECT_EQ(get_field(client.read_json_line(), "added"), R"(["a:second"])");
}

TEST_F(ReloadTest, TextReplyMarksInstanceIds) {
  start().run("fill 0 0 0 1 0 0 stone");
  define("a/multiblocks/m.json", R"({"layers": ["S"], "keys": {"S": "stone"}})");
  EXPECT_THAT(run_millwright({"console", world, "reload"}).output, HasSubstr("id 1, id 2"));
}

}  // namespace
}  // namespace millwright
