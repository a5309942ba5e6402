#include "datapack/pack.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>
#include <zip.h>

#include "datapack/loader.hpp"

#include "support/memory_rows.hpp"
#include "support/random.hpp"
#include "support/temp_directory.hpp"
#include "support/zip_archive.hpp"

namespace millwright {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using Files = std::vector<std::pair<std::string, std::string>>;

class PackTest : public testing::Test {
protected:
  void write_files(const Files& files) const {
    for (const auto& [path, text] : files) write_file(directory / path, text);
  }

  /// The entries are uncompressed, so that a test can edit their bytes.
  void write_zip(const Files& files) const { write_zip_archive(zip_path, files, ZIP_CM_STORE); }

  /// Returns the diagnostics, one per line, with paths relative to `directory`.
  std::string load_packs(std::vector<std::string> search_paths = {""},
                         const std::set<std::string>& disabled = {}) {
    for (std::string& search_path : search_paths) search_path = directory / search_path;
    Diagnostics diagnostics;
    packs = read_packs(search_paths, disabled, diagnostics);
    definitions = loader.load(packs, diagnostics);
    std::string text;
    for (const Diagnostic& diagnostic : diagnostics.get_sorted()) {
      text += split(to_text(diagnostic), '\n')[0].substr(directory.get_path().size() + 1);
      text += '\n';
    }
    return text;
  }

  std::string format_pack_names() const {
    std::string text;
    for (const Pack& pack : packs.all) text += pack.name + ' ';
    return text;
  }
  std::string get_source_path(SourceKind kind, const std::string& id) const {
    return definitions->sources.find(kind, Id(id))->file.substr(directory.get_path().size() + 1);
  }

  TempDirectory directory;
  std::string zip_path = directory / "z.zip";
  Loader loader;
  Packs packs;
  std::shared_ptr<const Definitions> definitions;
};

TEST_F(PackTest, PacksLoadInNameOrderAndTheLastFileForAnIdWins) {
  write_files({{"one/b/data/n/blocks/x/y.json", "{}"},
               {"two/a/data/n/blocks/x/y.json", "{}"},
               {"two/b/pack.mcmeta", "{}"}});
  EXPECT_EQ(load_packs({"one", "two", "one/b/"}), "");
  EXPECT_EQ(format_pack_names(), "a b b#2 ");
  EXPECT_EQ(get_source_path(SourceKind::block, "n:x/y"), "one/b/data/n/blocks/x/y.json");
  EXPECT_EQ(load_packs({"one", "two"}, {"b"}), "");
  EXPECT_EQ(get_source_path(SourceKind::block, "n:x/y"), "two/a/data/n/blocks/x/y.json");
}

TEST_F(PackTest, UnknownDirectoriesAndEditorArtifactsAreIgnored) {
  for (const char* path : {"loot_tables/X.json", "tags/biome/x.json", "blocks/.x.json", "blocks/x.json~",
                           "blocks/#x.json", "blocks/x.json.swp", "blocks/README.md", "blocks/.git/x.json"}) {
    write_files({{std::string("p/data/n/") + path, "{"}});
  }
  write_files({{"p/data/n/tags/blocks/t.json", R"({"values":[]})"},
               {"notes.txt", ""},
               {".hidden/data/n/blocks/x.json", "{"}});
  EXPECT_EQ(load_packs(), "");
  EXPECT_THAT(packs.all.at(0).files, ElementsAre(Key("data/n/tags/blocks/t.json")));
}

TEST_F(PackTest, OnePassReportsEveryInvalidPathAndFile) {
  write_files({{"p/data/n/blocks/Big.json", "{}"},
               {"p/data/n/blocks/a b.json", "{}"},
               {"p/data/n/blocks/c.json", "{\n  ,"},
               {"p/data/n/multiblock/m.json", "{}"},
               {"q/inner/data/x", ""}});
  mkfifo((directory / "p/data/n/blocks/pipe.json").c_str(), 0600);
  fs::create_directory_symlink("..", directory / "p/data/n/blocks/loop");
  const std::string text = load_packs({"", "missing"});
  for (const char* line :
       {"p/data/n/blocks/Big.json:1:1: error: the path has a capital letter",
        "p/data/n/blocks/a b.json:1:1: error: the file's path is not a valid id",
        "p/data/n/blocks/c.json:2:3: error:", "p/data/n/blocks/pipe.json:1:1: error: cannot read",
        "missing:1:1: error: cannot read packs",
        "p/data/n/multiblock:1:1: warning: this directory is ignored; did you mean 'multiblocks'?",
        "q:1:1: warning: this directory is not a pack"}) {
    EXPECT_THAT(text, HasSubstr(line));
  }
  EXPECT_EQ(std::ranges::count(text, '\n'), 7) << text;
  EXPECT_EQ(definitions, nullptr);
}

TEST_F(PackTest, ErrorsInDisabledPacksAreIgnored) {
  write_files({{"p/pack.mcmeta", R"({"pack":{"description":[{"text":"A ","extra":["b"]},"!"]}})"},
               {"p/data/n/blocks/X.json", "{"},
               {"z.zip", "junk"}});
  EXPECT_EQ(load_packs({""}, {"p", "z"}), "");
  EXPECT_EQ(packs.find("p")->description, "A b!");
  EXPECT_EQ(packs.find("z.zip")->name, "z");
}

TEST_F(PackTest, ZipLoadsWithAnyWrapperDirectoryOrSeparator) {
  for (const std::string root : {"", "./", "My Pack/", "repo-main/pack/"}) {
    write_zip({{root + "data/n/blocks/a.json", "{}"},
               {root + "data\\n\\blocks\\b.json", "{}"},
               {root + "data/n/blocks/._a.json", "\5"},
               {"__MACOSX/data/n/blocks/c.json", "\5"},
               {"README", ""}});
    EXPECT_EQ(load_packs({"z.zip"}), "") << root;
    EXPECT_THAT(packs.all.at(0).files, ElementsAre(Key("data/n/blocks/a.json"), Key("data/n/blocks/b.json")));
  }
  EXPECT_EQ(get_source_path(SourceKind::block, "n:a"), "z.zip/repo-main/pack/data/n/blocks/a.json");
}

TEST_F(PackTest, CorruptOrPathTraversingZipIsRejected) {
  for (const char* name : {"../x", "data/n/../../../x.json", "/etc/x", "..\\x", "C:\\x"}) {
    write_zip({{"data/n/blocks/a.json", "{}"}, {name, ""}});
    EXPECT_THAT(load_packs(), HasSubstr("lies outside the zip")) << name;
  }
  write_zip({{"a/data/x", ""}, {"b/data/x", ""}});
  EXPECT_THAT(load_packs(), HasSubstr("several packs"));
  write_zip({{"data/n/blocks/a.json", R"({"_note":"good"})"}});
  std::string bytes = read_file(zip_path);
  write_file(zip_path, bytes.substr(0, bytes.size() - 30));
  EXPECT_THAT(load_packs(), HasSubstr("z.zip:1:1: error: cannot open this zip"));
  write_file(zip_path, bytes.replace(bytes.find("good"), 4, "evil"));
  EXPECT_THAT(load_packs(), HasSubstr("a.json:1:1: error: cannot read this file: CRC error"));
}

TEST_F(PackTest, OversizedFilesAreRejectedBeforeExtraction) {
  const auto load_with_declared_size = [&](uint32_t size) {
    write_zip({{"data/n/blocks/a.json", "{}  "}});
    std::string bytes = read_file(zip_path);
    // The unpacked size is 24 bytes into the entry's record in the central directory.
    write_file(zip_path,
               bytes.replace(bytes.find("PK\1\2") + 24, 4, reinterpret_cast<const char*>(&size), 4));
    return load_packs();
  };
  EXPECT_THAT(load_with_declared_size((1U << 30U) + 1), HasSubstr("1 GiB"));
  EXPECT_THAT(load_with_declared_size((16U << 20U) + 1), HasSubstr("16 MiB"));
  EXPECT_THAT(load_with_declared_size(2), HasSubstr("cannot read this file"));
  fs::remove(zip_path);

  write_files({{"p/data/n/blocks/a.json", "{}" + std::string((16U << 20U) - 2, ' ')}});
  EXPECT_EQ(load_packs(), "");
  fs::resize_file(directory / "p/data/n/blocks/a.json", (16U << 20U) + 1);
  EXPECT_THAT(load_packs(), HasSubstr("16 MiB"));
}

TEST_F(PackTest, SourceStepsExtendPacksAndChecksReceiveCompiledDefinitions) {
  write_files({{"p/data/n/blocks/a.json", "{}"}});
  loader.sources.emplace_back([](Sources& sources, Diagnostics&) {
    sources.add(SourceKind::block, Id("n:host"), Document{"host", "", Object()});
  });
  EXPECT_EQ(load_packs(), "");
  EXPECT_EQ(count_definitions(*definitions), 2);
  loader.checks.emplace_back([&](const Sources&, const Definitions* compiled, Diagnostics& diagnostics) {
    diagnostics.report_file_error(directory / "check", "saw " + to_text(count_definitions(*compiled)));
  });
  EXPECT_EQ(load_packs(), "check:1:1: error: saw 2\n");
  EXPECT_EQ(definitions, nullptr);
}

TEST_F(PackTest, SavedPacksRoundTripAfterRandomChanges) {
  Random random(1);
  MemoryRows rows;
  EXPECT_FALSE(read_saved_packs(rows));
  for (int round = 0; round < 200; ++round) {
    Packs next;
    for (const char* name : {"a", "b", "c"}) {
      if (random.next_bool(30)) next.disabled.insert(name);
      if (random.next_bool(30)) continue;
      next.all.push_back({name, random.choose({"/x", "/y"}), random.choose({"", "d"})});
      for (int count = 0; count < 3; ++count)
        next.all.back().files[random.choose({"f", "g", "h"})] = random.choose({"", "1"});
    }
    write_pack_changes(packs, next, rows);
    packs = next;
    ASSERT_TRUE(read_saved_packs(rows) == packs) << round;
  }
}

TEST_F(PackTest, ARealMinecraftPackLoads) {
  const std::string sample = SOURCE_DIR "/../shared/samples/create/pack";
  if (!fs::exists(sample)) GTEST_SKIP() << "sample pack not found: " << sample;
  fs::create_directory_symlink(sample, directory / "create");
  EXPECT_EQ(load_packs(), "");
  EXPECT_EQ(definitions->sources[SourceKind::tag].size(), 56);
}

}  // namespace
}  // namespace millwright
