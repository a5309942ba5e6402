#include <gmock/gmock.h>

#include "support/server_fixture.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(New, WritesAValidPackAndNeverOverwritesFiles) {
  const TempDirectory directory;
  const std::string pack = directory / "My Mill";
  EXPECT_EQ(run_millwright({"new", pack}).status, 0);
  EXPECT_EQ(run_millwright({"check", pack}).output, "OK: 3 definitions in 1 pack\n");
  EXPECT_EQ(run_millwright({"test", pack}).output, "pass  my_mill:test/boiler\n1 passed, 0 failed\n");

  write_file(pack + "/pack.mcmeta", "{}");
  const ProcessResult second_run = run_millwright({"new", pack});
  EXPECT_EQ(second_run.status, 1);
  EXPECT_THAT(second_run.output, HasSubstr("is not empty"));
  EXPECT_EQ(read_file(pack + "/pack.mcmeta"), "{}");
}

TEST(PackTests, EachTestRunsInANewWorldAtPermissionLevelThree) {
  const TempDirectory directory;
  const std::string test =
      "expect blocks == 0 run status\nsetblock ~ ~ ~ dirt\nreload\nexpect tick == 2 run tick step 2";
  write_file(directory / "data/t/function/test/a.mcfunction", test);
  write_file(directory / "data/t/functions/test/deep/b.mcfunction", test);
  write_file(directory / "data/t/function/not_a_test.mcfunction", "execute run kill @a");
  const ProcessResult result = run_millwright({"test", directory.get_path()});
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.output, "pass  t:test/a\npass  t:test/deep/b\n2 passed, 0 failed\n");
  EXPECT_THAT(run_millwright({"test", directory.get_path(), "--only", "deep"}).output, HasSubstr("1 passed"));
}

TEST(PackTests, FailureIsReportedWithLineNumberAndEscapedInTheReport) {
  const TempDirectory directory;
  const std::string report = directory / "reports/junit.xml";
  write_file(directory / "data/t/function/test/bad.mcfunction",
             "say \x1b[2J]]>\nexpect block == <b>&\" run getblock 0 0 0");
  write_file(directory / "data/t/function/test/good.mcfunction", "status");
  const ProcessResult result = run_millwright({"test", directory.get_path(), "--junit", report});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.output,
              HasSubstr("test/bad.mcfunction:2: Expected block == <b>&\", but it is minecraft:air"));
  EXPECT_THAT(result.output, HasSubstr("1 passed, 1 failed"));
  EXPECT_THAT(read_file(report), HasSubstr(R"(tests="2" failures="1")"));
  EXPECT_THAT(read_file(report), HasSubstr(R"(message="Expected block == &#60;b&#62;&#38;&#34;, but)"));
  EXPECT_THAT(result.output + read_file(report), Not(HasSubstr("\x1b")));

  write_file(directory / "data/t/function/test/good.mcfunction", "statsu");
  const ProcessResult rejected = run_millwright({"test", directory.get_path(), "--junit", report});
  EXPECT_EQ(rejected.status, 1);
  EXPECT_THAT(rejected.output, HasSubstr("good.mcfunction:1:1: error: unknown command 'statsu'"));
  EXPECT_THAT(read_file(report), HasSubstr(R"(<failure type="invalid_pack")"));
}

/// Returns `text` in each common encoding and line-ending style. Precondition: all code points are below
/// U+0800.
std::vector<std::string> create_encoding_variants(const std::string& text) {
  const std::vector<std::string_view> lines = split(text, '\n');
  const std::string crlf_text = join(lines, "\r\n");
  std::string utf16_le = "\xff\xfe";
  std::string utf16_be = "\xfe\xff";
  for (const std::string_view c : split_characters(crlf_text)) {
    const int code_point = c.size() == 1 ? c[0] : (c[0] & 0x1f) << 6 | (c[1] & 0x3f);
    utf16_le += {char(code_point), char(code_point >> 8)};
    utf16_be += {char(code_point >> 8), char(code_point)};
  }
  return {text,     crlf_text, "\xef\xbb\xbf" + crlf_text, join(lines, "\r"), "\t" + join(lines, " \n\n  "),
          utf16_le, utf16_be};
}

TEST(SavedFiles, FunctionsAndLanguagesParseIdenticallyInEveryEncoding) {
  const auto functions = create_encoding_variants(
      "# Schön\nsetblock 0 0 0 dirt\n\u00a0\u00a0setblock\u00a01\u00a00 0 dirt\n"
      "expect blocks == 2 run status\nlocale de_de\nsay Grüße\u00a0!");
  const auto languages = create_encoding_variants(R"({"block.t.x": "Gehäuse", // Minecraft's own
    "millwright.command.tick.freeze": "Hält bei {tick}", "millwright.command.tick.unfreeze": "",
    "millwright.command.tick.freez": "",})");
  for (size_t variant = 0; variant < functions.size(); ++variant) {
    ServerFixture server;
    server.define("t/function/test/a.mcfunction", functions[variant]);
    server.define("../assets/t/lang/de_de.json", languages[variant]);
    const ProcessResult test_result = run_millwright({"test", server.world + "/datapacks"});
    EXPECT_THAT(test_result.output, HasSubstr("Grüße\u00a0!\n1 passed, 0 failed")) << variant;
    EXPECT_THAT(test_result.output,
                HasSubstr("warning: no message has the key 'millwright.command.tick.freez'"));
    server.start();
    const ProcessResult console_result = run_millwright(
        {"console", server.world},
        create_encoding_variants("# Schön\nlocale de_de\ntick freeze\ntick unfreeze")[variant]);
    EXPECT_EQ(console_result.output, "The locale is now de_de\nHält bei 0\nRunning from tick 0\n") << variant;
  }
}

TEST(SavedFiles, UnreadableTagCausesNoErrorsInDependentDefinitions) {
  const TempDirectory directory;
  write_file(directory / "data/t/tags/block/walls.json", "```json");
  write_file(directory / "data/t/multiblocks/m.json", R"({"layers": ["W"], "keys": {"W": "#t:walls"}})");
  const std::string output = run_millwright({"check", directory.get_path()}).output;
  EXPECT_THAT(output, HasSubstr("walls.json:1:1: error"));
  EXPECT_THAT(output, HasSubstr("1 error in 1 pack"));
}

}  // namespace
}  // namespace millwright
