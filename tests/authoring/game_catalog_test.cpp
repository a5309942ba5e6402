// The commands from which a game registers its items and draws its blocks.

#include <gtest/gtest.h>

#include "support/server_fixture.hpp"
#include "support/zip_archive.hpp"

namespace millwright {
namespace {

class GameCatalogTest : public testing::Test, protected ServerFixture {
protected:
  GameCatalogTest() {
    define("t/blocks/core.json",
           R"({"store": {"capacity": 9, "accepts": ["#t:ores", "t:ingot", "t:flux"]}})");
    define("t/tags/block/walls.json", R"({"values": ["game:stone", "game:brick"]})");
    define("t/tags/item/ores.json", R"({"values": ["t:ore"]})");
    define("t/resources/oil.json", R"({"kind": "fluid", "name": "Crude Oil", "color": "#101010"})");
    define("t/multiblocks/oven.json", R"({"layers": ["C W"], "keys": {"C": "t:core", "W": "#t:walls"},
      "core": "C", "require_air_in_empty_positions": true})");
    define("t/machine_recipes/smelt.json",
           R"({"machine": "t:oven", "ticks": 1, "inputs": {"#t:ores": 1}, "outputs": {"t:ingot": 1}})");
  }
};

TEST_F(GameCatalogTest, ResourceListHasEachNamedResourceOnce) {
  EXPECT_EQ(to_json(start().run("resource list")),
            R"({"total":4,"resources":[{"id":"t:flux","kind":"item"},{"id":"t:ingot","kind":"item"},)"
            R"({"id":"t:oil","kind":"fluid","name":"Crude Oil","color":"#101010"},)"
            R"({"id":"t:ore","kind":"item","tags":["t:ores"]}]})");
}

TEST_F(GameCatalogTest, IngredientsHaveTagsExpandedAndIncludeAir) {
  EXPECT_EQ(start().query_field("multiblock ingredients", "definitions.0"),
            R"({"id":"t:oven","blocks":["game:brick","game:stone","minecraft:air","t:core"],)"
            R"("cores":["t:core"],"tags":{"t:walls":["game:stone","game:brick"]}})");
}

TEST_F(GameCatalogTest, MembersAreTheBlocksOfFormedStructuresOnly) {
  Client client = start();
  client.run("setblock 0 0 0 t:core");
  client.run("fill 2 0 0 3 0 0 game:brick");
  EXPECT_EQ(to_json(client.run("view members 1 0 0 3 0 0")),
            R"({"palette":[false,true],"runs":[[0,1],[1,1],[0,1]],)"
            R"("structures":[{"definition":"t:oven","min":[0,0,0],"max":[2,0,0]}]})");
  client.run("setblock 1 0 0 game:dirt");
  EXPECT_EQ(to_json(client.run("view members 1 0 0 3 0 0")),
            R"({"palette":[false,true],"runs":[[0,3]],"structures":[]})");
}

TEST_F(GameCatalogTest, TexturesOfLaterEnabledPacksOverrideEarlierOnes) {
  const std::string textures = world + "/datapacks/pack/assets/t/textures/";
  write_file(textures + "block/core.png", "a");
  write_file(textures + "block/core.png.mcmeta", "{}");
  write_file(textures + "item/ore.png", "\xff\xfe");
  write_file(textures + "item/large.png", std::string((1U << 20U) + 1, 'x'));
  write_zip_archive(world + "/datapacks/skin.zip", {{"skin/assets/t/textures/block/core.png", "abc"}});
  Client client = start();
  EXPECT_EQ(
      to_json(client.run("texture list")),
      R"({"total":3,"textures":[{"id":"t:block/core","png":"YWJj"},)"
      R"({"id":"t:item/large","error":"the file is larger than 1 MiB"},{"id":"t:item/ore","png":"//4="}]})");
  EXPECT_EQ(to_json(client.run("texture list t:item/ offset=1")),
            R"({"total":2,"textures":[{"id":"t:item/ore","png":"//4="}]})");
  client.run("datapack disable skin");
  EXPECT_EQ(client.query_field("texture list limit=1", "textures"),
            R"([{"id":"t:block/core","png":"YQ=="}])");
}

}  // namespace
}  // namespace millwright
