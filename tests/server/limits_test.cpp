// Tests each limit at and just past its boundary, on a server with memory and CPU time limits.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/server_fixture.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;

class Limits : public testing::Test, public ServerFixture {
protected:
  Limits() {
    command_prefix = {"prlimit", "--cpu=60"};
    if (!is_sanitized) command_prefix.emplace_back("--data=400000000");
    define("t/blocks/plant.json", R"({"power": {"nodes": [{"type": "producer"}]}})");
    client.emplace(start());
  }

  /// Returns the result code of `line`, and checks that a failed command leaves the digest unchanged.
  std::string run_and_get_code(const std::string& line) {
    const std::string previous_digest = client->query_field("digest", "digest");
    std::string result = client->run_for_code(line);
    EXPECT_TRUE(result == "ok" || client->query_field("digest", "digest") == previous_digest) << line;
    return result;
  }
  /// Writes `text` to `path` and reloads. Returns `ok` or the first error message.
  std::string reload_with_file(const std::string& path, const std::string& text) {
    define("t/" + path, text);
    const Value reply = client->try_run("reload");
    return get_field(reply, "ok") == "true" ? "ok" : get_field(reply, "error.diagnostics.0.message");
  }

  std::optional<Client> client;
};

TEST_F(Limits, PositionsOutsideWorldBoundsAreRejected) {
  for (const Pos corner : {world_bounds.min, world_bounds.max}) {
    EXPECT_EQ(run_and_get_code("setblock " + to_text(corner) + " stone"), "ok");
    for (const Pos axis : {Pos{1, 0, 0}, Pos{0, 1, 0}, Pos{0, 0, 1}}) {
      EXPECT_EQ(run_and_get_code("setblock " + to_text(corner + axis * (corner.x < 0 ? -1 : 1)) + " stone"),
                "out_of_bounds");
    }
  }
  EXPECT_EQ(run_and_get_code("clone 0 0 0 1 0 0 30000000 0 0"), "out_of_bounds");
  EXPECT_EQ(start().query_field("getblock 30000000 2047 30000000", "block"), "minecraft:stone");
}

TEST_F(Limits, CommandLineIsLimitedTo64KiB) {
  const std::string longest_line = "say " + std::string((64U << 10U) - 4, 'a');
  EXPECT_EQ(run_and_get_code(longest_line), "ok");
  EXPECT_EQ(run_and_get_code(longest_line + 'a'), "too_large");
}

TEST_F(Limits, NameInACommandIsLimitedTo255Characters) {
  ASSERT_EQ(reload_with_file("multiblocks/m.json", R"({"keys": {"S": "stone"}, "layers": ["SS"]})"), "ok");
  std::string longest_name;
  for (int count = 0; count < 255; ++count) longest_name += "ö";
  for (const std::string line :
       {"setblock 0 0 0 stone", "fill 0 0 0 1 0 0 stone", "clone 0 0 0 1 0 0 0 5 0",
        "multiblock place t:m 0 9 0", "multiblock form 0 0 0", "assembly form 0 0 0"}) {
    EXPECT_EQ(run_and_get_code(fmt::format("{} by={}x", line, longest_name)), "too_large") << line;
    EXPECT_NE(run_and_get_code(fmt::format("{} by={}", line, longest_name)), "too_large") << line;
  }
  ASSERT_EQ(reload_with_file("function/f.mcfunction", "$setblock 0 0 0 dirt by=x$(role)"), "ok");
  EXPECT_EQ(run_and_get_code("function t:f role=" + longest_name), "too_large");
}

TEST_F(Limits, NameInAPackIsLimitedTo255Characters) {
  const auto make_stat = [](size_t length) {
    return R"({"keys": {"S": "stone"}, "layers": ["SS"], "stats": {")" + std::string(length, 's') +
           R"(": 1}})";
  };
  EXPECT_EQ(reload_with_file("multiblocks/m.json", make_stat(255)), "ok");
  EXPECT_THAT(reload_with_file("multiblocks/m.json", make_stat(256)), HasSubstr("the limit is 255"));
}

TEST_F(Limits, BlockWithoutADefinitionIsLimitedTo1024Characters) {
  std::string prefix = "minecraft:b[";
  for (const char property : {'a', 'b', 'c'}) prefix += property + ('=' + std::string(250, 'v')) + ',';
  prefix += "d=" + std::string(1024 - 3 - prefix.size(), 'v');
  EXPECT_EQ(run_and_get_code("setblock 0 0 0 " + prefix + ']'), "ok");
  EXPECT_EQ(run_and_get_code("setblock 0 0 0 " + prefix + "v]"), "too_large");
}

TEST_F(Limits, RegionVolumeIsLimitedTo16777216Blocks) {
  // 97 x 257 x 673 is 2^24 + 1.
  for (const std::string line :
       {"fill 1 1 1 97 257 673 stone", "clone 1 1 1 97 257 673 0 0 0", "getblocks 1 1 1 97 257 673",
        "fill -30000000 -2048 -30000000 30000000 2047 30000000 air"}) {
    EXPECT_EQ(run_and_get_code(line), "too_large") << line;
  }
  EXPECT_EQ(client->query_integer("fill 0 0 0 255 255 255 stone", "changed"), 1 << 24);
}

TEST_F(Limits, JsonFileIsLimitedTo16MiBAnd64NestingLevels) {
  const std::string largest_document = "{}" + std::string((16U << 20U) - 2, ' ');
  EXPECT_EQ(reload_with_file("blocks/b.json", largest_document), "ok");
  EXPECT_THAT(reload_with_file("blocks/b.json", largest_document + ' '), HasSubstr("16 MiB"));
  const auto create_nested_json = [](size_t depth) {
    return R"({"_note":)" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + '}';
  };
  EXPECT_EQ(reload_with_file("blocks/b.json", create_nested_json(64)), "ok");
  for (const size_t depth : {65, 8'000'000})
    EXPECT_THAT(reload_with_file("blocks/b.json", create_nested_json(depth)), HasSubstr("64 levels"));
}

TEST_F(Limits, PackIsLimitedTo1GiB) {
  // The files are sparse, and the pack must be rejected without reading them.
  for (int index = 0; index < 65; ++index) {
    const std::string path = "t/function/f" + to_text(index) + ".mcfunction";
    define(path, "");
    std::filesystem::resize_file(world + "/datapacks/pack/data/" + path, index < 64 ? 16U << 20U : 1);
  }
  EXPECT_THAT(to_json(client->try_run("reload")), HasSubstr("1 GiB"));
}

TEST_F(Limits, MultiblockIsLimitedTo128BlocksPerAxis) {
  const auto create_row_multiblock = [](size_t length) {
    return R"({"keys": {"S": "stone"}, "layers": [")" + std::string(length, 'S') + "\"]}";
  };
  EXPECT_THAT(reload_with_file("multiblocks/m.json", create_row_multiblock(129)), HasSubstr("128"));
  EXPECT_EQ(reload_with_file("multiblocks/m.json", create_row_multiblock(128)), "ok");
  EXPECT_EQ(client->query_field("multiblock place t:m 0 0 0", "instances.0.max"), "[127,0,0]");
  for (const std::string radius : {"64", "2000000000"}) {
    EXPECT_THAT(
        reload_with_file(
            "multiblocks/m.json",
            R"({"pattern": {"type": "multilib:sphere", "ingredient": "stone", "radius": )" + radius + "}}"),
        testing::AnyOf(HasSubstr("128"), HasSubstr("63")));
  }
}

TEST_F(Limits, CommandChainIsLimitedTo65536Commands) {
  std::string lines;
  for (int count = 0; count < 65'535; ++count) lines += "getblock 0 0 0\n";
  define("t/function/inner.mcfunction", lines);
  define("t/function/longest.mcfunction", "function t:inner");
  ASSERT_EQ(reload_with_file("function/longer.mcfunction", "function t:longest"), "ok");
  EXPECT_EQ(run_and_get_code("function t:longest"), "ok");
  EXPECT_EQ(run_and_get_code("function t:longer"), "chain_too_long");
}

TEST_F(Limits, PowerAndEnergyAboveMaximumAreRejected) {
  client->run("setblock 0 0 0 t:plant");
  EXPECT_EQ(run_and_get_code("power set 0 0 0 watts=1000000000000"), "ok");
  EXPECT_EQ(run_and_get_code("power set 0 0 0 watts=1000000000000.001"), "invalid_value");
  const auto create_battery_block = [](const std::string& joules) {
    return R"({"power": {"nodes": [{"type": "battery", "capacity": )" + joules + "}]}}";
  };
  EXPECT_THAT(reload_with_file("blocks/cell.json", create_battery_block("100000000000000.05")),
              HasSubstr("100000000000000"));
  EXPECT_EQ(reload_with_file("blocks/cell.json", create_battery_block("1e14")), "ok");
  client->run("setblock 1 0 0 t:cell");
  client->run("tick step 2001");
  EXPECT_EQ(client->query_field("power node 1 0 0", "stored"), "100000000000000");
}

}  // namespace
}  // namespace millwright
