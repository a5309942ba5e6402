#include <gmock/gmock.h>

#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

class MinecraftFormsTest : public testing::Test, public SimulationFixture {
protected:
  /// Sets the blocks from x = 0 to those named by the letters of `row`, where `.` is air.
  void set_row(std::string_view row) {
    for (int x = 0; const char letter : row)
      run(join(std::array<std::string, 4>{"setblock", to_text(x++), "0 0",
                                          letter == '.' ? "air" : std::string(1, letter)},
               " "));
  }
  std::string get_row(int length) {
    std::string row;
    for (int x = 0; x < length; ++x) {
      const std::string_view path =
          get_simulation().get_world().get_block_state({x, 0, 0}).block.id.get_path();
      row += path == "air" ? "." : path;
    }
    return row;
  }
};

TEST_F(MinecraftFormsTest, BlockCommandsAcceptMinecraftsModes) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"setblock 0 0 0 z replace", "z.bccc"},
      {"setblock 0 0 0 z destroy by=bob", "z.bccc"},
      {"setblock 0 0 0 z keep", "a.bccc"},
      {"setblock 1 0 0 z keep", "azbccc"},
      {"fill 0 0 0 2 0 0 z destroy", "zzzccc"},
      {"clone 0 0 0 2 0 0 3 0 0 replace force", "a.ba.b"},
      {"clone 0 0 0 2 0 0 3 0 0 masked", "a.bacb"},
      {"clone 0 0 0 2 0 0 3 0 0 masked move", "...acb"},
      {"clone 0 0 0 2 0 0 3 0 0 filtered b", "a.bccb"},
      {"clone 0 0 0 2 0 0 3 0 0 filtered b move", "a..ccb"},
      {"clone 0 0 0 2 0 0 2 0 0 replace move", "..a.bc"},
  };
  for (const auto& [line, expected] : cases) {
    set_row("a.bccc");
    run(line);
    EXPECT_EQ(get_row(6), expected) << line;
  }
  set_row("a.bccc");
  EXPECT_EQ(query_field("clone 0 0 0 2 0 0 3 0 0 masked move", "changed"), "4");
  for (const char* line : {"clone 0 0 0 1 0 0 3 0 0 filtered", "clone 0 0 0 1 0 0 3 0 0 masked stone",
                           "fill 0 0 0 1 0 0 z destroy stone"})
    EXPECT_EQ(run_for_code(line), "usage") << line;
}

TEST_F(MinecraftFormsTest, ATickCountMayHaveAUnit) {
  EXPECT_EQ(query_field("tick sprint 1d", "tick"), "24000");
  EXPECT_EQ(query_field("tick step 1.5s", "tick"), "24030");
  EXPECT_EQ(query_field("tick step 7t", "tick"), "24037");
  for (const std::string count : {"0.01s", "-1s", "d", "nand", "infs", "1h", "99999999d"})
    EXPECT_EQ(run_for_code("tick step " + count), "invalid_argument") << count;
}

TEST_F(MinecraftFormsTest, ACommentThatEndsInABackslashContinues) {
  define(SourceKind::function, "t:f", "# note \\\nsetblock 0 0 0 a\nsetblock 1 0 0 b").reload();
  run("function t:f");
  EXPECT_EQ(get_row(2), ".b");
}

TEST_F(MinecraftFormsTest, AFunctionTagRunsInOrderAndSkipsForeignFunctionsWhole) {
  define(SourceKind::function, "t:a", "setblock ~ 0 0 a\nsetblock ~1 0 0 a");
  define(SourceKind::function, "t:b", "setblock ~1 0 0 b");
  define(SourceKind::function, "t:foreign", "function t:caller\ngive @a stone");
  define(SourceKind::function, "t:caller", "setblock 0 0 0 z\nfunction t:foreign");
  define(SourceKind::function_tag, "t:all",
         R"({"values": ["t:a", "t:caller", "t:foreign", {"id": "t:absent", "required": false}, "t:b"]})");
  reload();
  run("function #t:all at=1,0,0");
  EXPECT_EQ(get_row(3), ".ab");
  EXPECT_EQ(run_for_code("function #t:none"), "unknown_tag");
}

TEST_F(MinecraftFormsTest, TheTickTagRunsOnEveryTickAndLogsARepeatedFailureOnce) {
  define(SourceKind::function, "t:failing", "expect block == z run getblock 0 0 0");
  define(SourceKind::function, "t:shift", "clone 0 0 0 8 0 0 1 0 0");
  define(SourceKind::function_tag, "minecraft:tick", R"({"values": ["t:failing", "t:shift"]})").reload();
  set_row("a");
  run("tick step 3");
  EXPECT_EQ(get_row(5), "aaaa.");
  EXPECT_THAT(log,
              testing::ElementsAre(testing::HasSubstr("The function t:failing of #minecraft:tick failed")));
}

}  // namespace
}  // namespace millwright
