#include <gmock/gmock.h>

#include "datapack/loader.hpp"
#include "millwright/server/server.hpp"

#include "support/nbt_bytes.hpp"
#include "support/process.hpp"
#include "support/server_fixture.hpp"
#include "support/temp_directory.hpp"
#include "support/zip_archive.hpp"

namespace millwright {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class ForeignPackTest : public testing::Test {
protected:
  using FileList = std::vector<std::pair<std::string, std::string>>;

  void write_files(const FileList& files) const {
    for (const auto& [path, text] : files) write_file(directory / path, text);
  }
  void write_archive(const std::string& name, const FileList& files) const {
    write_zip_archive(directory / name, files);
  }

  void load_packs() {
    Diagnostics diagnostics;
    packs = read_packs(std::vector<std::string>{directory.get_path()}, {}, diagnostics);
    definitions = create_standard_loader().load(packs, diagnostics);
    errors.clear();
    warnings.clear();
    for (const Diagnostic& diagnostic : diagnostics.get_sorted())
      (diagnostic.severity == Severity::error ? errors : warnings).push_back(to_text(diagnostic));
  }
  std::vector<Id> list_tag(const char* id) const {
    return definitions->tags.resolve(Id(id), *definitions->blocks).value()->members;
  }

  TempDirectory directory;
  Packs packs;
  std::shared_ptr<const Definitions> definitions;
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
};

TEST_F(ForeignPackTest, AFileThatNothingUsesGetsAtMostAWarning) {
  write_files({{"p/pack.mcmeta", "{\"pack\": {\"description\": \"Two\nlines\"}}"},
               {"p/data/n/function/test/kit.mcfunction", "give @s stone"},
               {"p/data/n/function/setup copy.mcfunction", "say hi"},
               {"p/data/n/structure/House.nbt", ""},
               {"p/data/n/structure/old.schematic", "?"},
               {"p/data/n/tags/block/syntax.json", "{"},
               {"p/data/n/tags/block/type.json", R"({"values": [1]})"},
               {"p/data/n/tags/function/missing.json", R"({"values": ["n:absent"]})"},
               {"p/assets/n/lang/en_us.json", R"({"a": "1", "a": "2", "b": null})"},
               {"p/assets/n/lang/list.json", "[]"},
               {"q/pack.mcmeta", "{"}});
  load_packs();
  EXPECT_THAT(errors, IsEmpty());
  EXPECT_THAT(warnings,
              ElementsAre(HasSubstr("setup copy.mcfunction:1:1: warning: this file is ignored"),
                          HasSubstr("kit.mcfunction:1:1: warning: unknown command 'give'"),
                          HasSubstr("House.nbt"), HasSubstr("syntax.json:1:2"), HasSubstr("type.json:1:13"),
                          HasSubstr("names n:absent"), HasSubstr("q/pack.mcmeta:1:2")));
  EXPECT_EQ(packs.find("p")->description, "Two lines");
  ASSERT_NE(definitions, nullptr);
  EXPECT_THAT(definitions->tags.resolve(Id("n:type"), *definitions->blocks).error().message(),
              HasSubstr("type.json:1"));
}

TEST_F(ForeignPackTest, AnInvalidTagIsAnErrorOnceADefinitionReachesIt) {
  write_files({{"p/data/n/tags/block/inner.json", R"({"values": [1]})"},
               {"p/data/n/tags/block/outer.json", R"({"values": ["stone", "#n:inner"]})"},
               {"p/data/n/multiblocks/m.json", R"({"layers": ["W"], "keys": {"W": "#n:outer"}})"}});
  load_packs();
  EXPECT_THAT(errors, ElementsAre(HasSubstr("inner.json:1:13: error")));
}

TEST_F(ForeignPackTest, OverlaysOfTheNewestFormatReplaceFilesInOrder) {
  const FileList files{
      {"pack.mcmeta",
       R"({"pack": {"pack_format": 15, "supported_formats": [15, 60]}, "overlays": {"entries": [
         {"directory": "b", "formats": {"min_inclusive": 18, "max_inclusive": 60}},
         {"directory": "a", "min_format": [48, 1], "max_format": 60},
         {"directory": "old", "formats": [15, 47]}, {"directory": "future", "formats": 61}]}})"},
      {"data/n/tags/block/t.json", R"({"values": ["base"]})"},
      {"b/data/n/tags/block/t.json", R"({"values": ["b"]})"},
      {"b/data/n/blocks/added.json", "{}"},
      {"a/data/n/tags/block/t.json", R"({"values": ["a"]})"},
      {"old/data/n/blocks/old.json", "{"},
      {"future/data/n/blocks/future.json", "{"}};
  write_archive("p.zip", files);
  for (const bool is_archive : {true, false}) {
    if (!is_archive) {
      std::filesystem::remove(directory / "p.zip");
      write_files(files);
    }
    load_packs();
    ASSERT_THAT(errors, IsEmpty());
    EXPECT_THAT(warnings, IsEmpty());
    EXPECT_THAT(list_tag("n:t"), ElementsAre(Id("minecraft:a")));
    EXPECT_NE(definitions->blocks->find(Id("n:added")), nullptr);
  }
}

TEST_F(ForeignPackTest, AnOverlayMustBeADirectoryOfThePack) {
  write_files(
      {{"p/pack.mcmeta", R"({"overlays": {"entries": [{"directory": ".."}, {"directory": "a/b"}]}})"}});
  load_packs();
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'directory' must be"), HasSubstr("'directory' must be")));
}

TEST_F(ForeignPackTest, AJarIsAPackEvenWithoutData) {
  write_archive("mod.jar",
                {{"data/c/tags/block/ores.json", R"({"values": ["mod:tin"]})"}, {"mod/Main.class", ""}});
  write_archive("library.jar", {{"a/data/A.class", ""}, {"b/data/B.class", ""}});
  load_packs();
  ASSERT_THAT(errors, IsEmpty());
  EXPECT_THAT(list_tag("c:ores"), ElementsAre(Id("mod:tin")));
  EXPECT_EQ(packs.find("mod.jar")->name, "mod");
}

TEST_F(ForeignPackTest, AnOpenNamespaceAllowsUndefinedBlocks) {
  write_files({{"p/data/create/blocks/shaft.json", "{}"},
               {"p/data/n/multiblocks/m.json", R"({"layers": ["C"], "keys": {"C": "create:cogwheel"}})"}});
  load_packs();
  EXPECT_THAT(errors, ElementsAre(HasSubstr("unknown block create:cogwheel")));
  write_files({{"p/pack.mcmeta", R"({"millwright": {"open_namespaces": ["create"]}})"}});
  load_packs();
  EXPECT_THAT(errors, IsEmpty());
  write_files({{"p/pack.mcmeta", R"({"millwright": {"open_namespaces": ["create", "a:b"]}})"}});
  load_packs();
  EXPECT_THAT(errors, ElementsAre(HasSubstr("pack.mcmeta:1:47: error: 'open_namespaces' must be")));
}

TEST_F(ForeignPackTest, AnUnsupportedStructureIsNamedUnlessAReadableOneExists) {
  write_files({{"p/data/n/multiblocks/m.json", R"({"structure": "n:s"})"}});
  for (const std::string name : {"s.mcstructure", "s.schematic"}) {
    write_files({{"p/data/n/structure/" + name, "?"}});
    load_packs();
    EXPECT_THAT(errors,
                ElementsAre(testing::AllOf(HasSubstr(name), HasSubstr(".nbt, .schem or .litematic"))));
    std::filesystem::remove(directory / ("p/data/n/structure/" + name));
  }
  write_files({{"p/data/n/structure/s.schematic", "?"},
               {"p/data/n/structure/s.litematic", nbt_bytes::encode_litematic(nbt_bytes::encode_region(
                                                      {0, 0, 0}, {1, 1, 1}, {"air", "stone"}, {1}))}});
  load_packs();
  EXPECT_THAT(errors, IsEmpty());
}

TEST_F(ForeignPackTest, SkippedTagFunctionsGiveOneWarningForEachPack) {
  write_files({{"p/data/minecraft/tags/function/load.json", R"({"values": ["p:a", "p:b"]})"},
               {"p/data/minecraft/tags/function/tick.json", R"({"values": ["p:b"]})"},
               {"p/data/p/function/a.mcfunction", "say a\nscoreboard objectives add x dummy"},
               {"p/data/p/function/b.mcfunction", "setblock ^ ^ ^1 stone"},
               {"q/data/minecraft/tags/functions/load.json", R"({"values": ["q:a"]})"},
               {"q/data/q/functions/a.mcfunction", "give @a stone"}});
  load_packs();
  EXPECT_THAT(errors, IsEmpty());
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("a.mcfunction:2:1: warning: function tags skip p:a and 1 more"),
                                    HasSubstr("function tags skip q:a, which Millwright cannot run")));
}

TEST_F(ForeignPackTest, AForeignTestFailsAloneAndTheLoadTagRunsBeforeEachTest) {
  write_files({{"p/data/minecraft/tags/function/load.json", R"({"values": ["n:load"]})"},
               {"p/data/n/function/load.mcfunction", "setblock 0 0 0 stone"},
               {"p/data/n/function/test/kit.mcfunction", "give @s stone"},
               {"p/data/n/function/test/own.mcfunction", "expect blocks == 1 run status"}});
  EXPECT_EQ(run_millwright({"check", directory.get_path()}).status, 0);
  const ProcessResult result = run_millwright({"test", directory.get_path()});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.output, HasSubstr("FAIL  n:test/kit"));
  EXPECT_THAT(result.output, HasSubstr("pass  n:test/own"));
}

TEST(LoadTag, RunsOnceAtEachStartAndReload) {
  ServerFixture server;
  server.define("minecraft/tags/function/load.json", R"({"values": ["t:load"]})");
  server.define("t/function/load.mcfunction", "clone 0 0 0 8 0 0 1 0 0\nsetblock 0 0 0 stone");
  const auto expect_block_count = [&](int count) {
    EXPECT_EQ(run_millwright({"console", server.world, "expect blocks == " + to_text(count) + " run status"})
                  .output,
              "As expected\n");
  };
  server.start();
  expect_block_count(1);
  run_millwright({"console", server.world}, "reload dry_run=true\nreload");
  expect_block_count(2);
  server.define("t/blocks/new.json", "{}");
  server.start();
  expect_block_count(3);
}

}  // namespace
}  // namespace millwright
