#include <gmock/gmock.h>

#include "command/completion.hpp"

#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

void define_blocks(SimulationFixture& fixture) {
  fixture.define(SourceKind::block, "t:pipe",
                 R"({"properties": {"axis": ["x", "y"], "open": [false, true]}})");
  fixture.define(SourceKind::tag, "t:soft", R"({"values": ["dirt", "sand"]})").reload();
}

TEST(Console, BlockNameIncludesNamespaceAndOmitsDefaults) {
  SimulationFixture fixture;
  define_blocks(fixture);
  EXPECT_EQ(fixture.query_field("/setblock 1 2 3 t:pipe[axis=x, open=true]", ""),
            R"({"changed":1,"previous":"minecraft:air"})");
  EXPECT_EQ(fixture.query_field("getblock 1 2 3", "block"), "t:pipe[open=true]");
  EXPECT_EQ(fixture.query_field("setblock 1 2 3 t:pipe[open=true,facing=north]", "changed"), "0");
  EXPECT_EQ(fixture.query_field("setblock 1 2 3 stone if=dirt", "changed"), "0");
  EXPECT_EQ(fixture.query_field("setblock 1 2 3 stone if=t:pipe", "changed"), "1");
}

TEST(Console, FillModesChangeOnlySelectedBlocks) {
  SimulationFixture fixture;
  define_blocks(fixture);
  EXPECT_EQ(fixture.query_field("fill 0 0 0 2 2 2 dirt outline", "changed"), "26");
  EXPECT_EQ(fixture.query_field("fill 2 2 2 0 0 0 glass keep", "changed"), "1");
  EXPECT_EQ(fixture.query_field("fill 0 0 0 2 2 2 stone replace #t:soft", "changed"), "26");
  EXPECT_EQ(fixture.query_field("fill 0 0 0 2 2 2 stone hollow", "changed"), "1");
  EXPECT_EQ(fixture.query_field("status", "blocks"), "26");
  EXPECT_EQ(fixture.run_for_code("fill 0 0 0 256 255 255 stone"), "too_large");
}

TEST(Console, CloneDestinationMayOverlapSource) {
  SimulationFixture fixture;
  for (const char* line : {"setblock 15 0 0 a", "setblock 16 0 0 b", "clone 15 0 0 17 0 0 16 0 0"})
    fixture.run(line);
  const Value blocks = fixture.run("getblocks -20 0 0 40 0 0");
  EXPECT_EQ(get_field(blocks, "palette"), R"(["minecraft:air","minecraft:a","minecraft:b"])");
  EXPECT_EQ(get_field(blocks, "runs"), "[[0,35],[1,2],[2,1],[0,23]]");
  EXPECT_EQ(fixture.run_for_code("clone 0 0 0 5 5 5 0 2045 0"), "out_of_bounds");
}

TEST(Console, ErrorsReportTheirCause) {
  SimulationFixture fixture;
  define_blocks(fixture);
  EXPECT_EQ(fixture.run_for_reply("setblok"),
            "Error: Unknown command 'setblok'; did you mean 'setblock'?\n\n");
  EXPECT_EQ(fixture.run_for_reply("getblock"), "Error: POS is missing (usage: getblock POS)\n\n");
  EXPECT_EQ(fixture.run_for_reply("getblock 0 1.5 0"),
            "Error: A coordinate is a whole number, not '1.5'\n\n");
  EXPECT_EQ(fixture.run_for_code("getblock 0 2048 0"), "out_of_bounds");
  EXPECT_EQ(fixture.run_for_code("getblock ~ 0 0"), "invalid_argument");
  EXPECT_EQ(fixture.run_for_code("setblock 0 0 0 stone by=a by=b"), "usage");
  EXPECT_EQ(fixture.run_for_code("say \xff"), "invalid_text");
  EXPECT_EQ(fixture.run_for_code("say " + std::string(max_line_bytes, 'a')), "too_large");
  EXPECT_EQ(fixture.run_for_reply("format json"), "{\"ok\":true,\"data\":{\"format\":\"json\"}}\n");
  EXPECT_THAT(fixture.run_for_reply("setblock 0 0 0 t:pip"),
              HasSubstr(R"({"ok":false,"error":{"code":"unknown_block")"));
}

TEST(Console, NoBreakSpacesAfterTheCommandNameSeparateWords) {
  SimulationFixture fixture;
  EXPECT_EQ(fixture.query_field("setblock\u00a01\u00a00 0 dirt\u00a0", "changed"), "1");
  EXPECT_EQ(fixture.query_field("\u00a0 /getblock\u00a01 0 0", "block"), "minecraft:dirt");
  EXPECT_EQ(fixture.query_field("say a\u00a0b", "text"), "a\u00a0b");
  EXPECT_TRUE(is_blank_or_comment("\u00a0 \u00a0# note"));
}

TEST(Console, ErrorsShowInvisibleCharacters) {
  SimulationFixture fixture;
  for (const auto& [line, expected] :
       {std::pair("status\u200b", "Unknown command 'status<invisible U+200B>'"),
        std::pair("getblock\u30000 0 0", "Unknown command 'getblock<invisible U+3000>0'"),
        std::pair("multiblock list\u00a0", "Unknown command 'multiblock list<invisible U+00A0>'"),
        std::pair("setblock 0 0 0\u00a0dirt", "not '0<invisible U+00A0>dirt'")}) {
    EXPECT_THAT(fixture.run_for_reply(line), HasSubstr(expected));
    fixture.define(SourceKind::function, "t:f", line).reload();
    EXPECT_THAT(fixture.run_for_reply("function t:f"), HasSubstr(expected));
  }
}

TEST(Console, UserTextIsEscapedAndNotReparsed) {
  SimulationFixture fixture;
  EXPECT_EQ(fixture.query_field(R"(say it's  "odd [)", "text"), R"(it's  "odd [)");
  EXPECT_EQ(fixture.run_for_reply(R"(["say", "a\n\nstop\u001b"])"), "a\\u000a\\u000astop\\u001b\n\n");
  fixture.record_events("block");
  fixture.run(R"(["setblock", 0, 0, 0, "stone", "by=A if=dirt"])");
  fixture.run(R"(setblock 0 0 0 dirt by="B \"b\"")");
  EXPECT_EQ(get_field(fixture.events.at(0), "by"), "A if=dirt");
  EXPECT_EQ(get_field(fixture.events.at(1), "by"), "B \"b\"");
}

TEST(Console, PermissionLevelCanOnlyBeLowered) {
  SimulationFixture fixture;
  fixture.run("level 2");
  EXPECT_EQ(fixture.run_for_code("tick step"), "permission_denied");
  EXPECT_EQ(fixture.run_for_code("level 3"), "permission_denied");
  EXPECT_EQ(fixture.run_for_code("getblock 0 0 0"), "ok");
}

TEST(Console, PackTranslatesFeedbackAndErrors) {
  SimulationFixture fixture;
  fixture.define(SourceKind::language, "t:de_de",
                 R"({"millwright.command.fill": "{changed} {changed|Block|Blöcke}",
      "millwright.error.unknown_command": "Unbekannt: {0}", "block.t.pipe": "Rohr"})");
  fixture.reload();
  fixture.run("locale de_DE");
  EXPECT_EQ(fixture.run_for_reply("fill 0 0 0 1 0 0 stone"), "2 Blöcke\n\n");
  EXPECT_EQ(fixture.run_for_reply("xyzzy"), "Error: Unbekannt: xyzzy\n\n");
  EXPECT_THAT(fixture.query_field("locale template", "text"), HasSubstr("millwright.error.unknown_command"));
}

TEST(Console, CompletionFollowsTheSyntax) {
  SimulationFixture fixture;
  define_blocks(fixture);
  EXPECT_THAT(get_completions(fixture.get_commands(), "/getb"), ElementsAre("getblock", "getblocks"));
  EXPECT_THAT(get_completions(fixture.get_commands(), "help tick s"), ElementsAre("sprint", "step"));
  EXPECT_THAT(get_completions(fixture.get_commands(), "setblock 0 0 0 t"), ElementsAre("t:pipe"));
  EXPECT_THAT(get_completions(fixture.get_commands(), "setblock 0 0 0 t:pipe "),
              ElementsAre("by=", "destroy", "if=", "keep", "replace", "strict"));
}

TEST(Console, RecursiveListenersStopAtChainLimit) {
  SimulationFixture fixture;
  int call_count = 0;
  fixture.get_simulation().add_listener(*find_events_by_prefix("block"),
                                        [](const Event&) { throw std::runtime_error("no"); });
  fixture.get_simulation().add_listener(*find_events_by_prefix("block"), [&](const Event&) {
    fixture.try_run(++call_count % 2 == 0 ? "setblock 0 0 0 stone" : "setblock 0 0 0 dirt");
  });
  fixture.run("setblock 0 0 0 stone");
  // The first call has a limit of its own, and the last is refused.
  EXPECT_EQ(call_count, ChainBudget::max_commands + ChainBudget::credit_per_call + 2);
  EXPECT_THAT(fixture.log.back(), HasSubstr("Stopped after 65536 commands"));
}

TEST(Console, DigestIsStableAcrossRestartAndChangesWithTick) {
  SimulationFixture fixture;
  fixture.run("fill 0 0 0 20 3 3 stone");
  const std::string before = fixture.query_field("digest", "digest");
  EXPECT_EQ(fixture.query_field("tick step 5", "tick"), "5");
  const std::string after = fixture.query_field("digest", "digest");
  fixture.restart();
  EXPECT_NE(before, after);
  EXPECT_EQ(fixture.query_field("digest", "digest"), after);
}

}  // namespace
}  // namespace millwright
