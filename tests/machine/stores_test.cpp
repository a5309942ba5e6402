#include <gmock/gmock.h>

#include "machine/machine_fixture.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;

class StoreTest : public testing::Test, protected MachineFixture {
protected:
  StoreTest() {
    define(SourceKind::item_tag, "c:coals", R"({"values": ["t:coal", "t:charcoal"]})");
    define(SourceKind::fluid_tag, "c:liquids", R"({"values": ["t:water", "t:lava", "t:steam"]})");
    define(SourceKind::resource, "t:steam", R"({"kind": "gas"})");
    define_single_block_machine("oven", R"({"stores": {
      "input": {"role": "input", "capacity": 128, "kind": "item", "slots": 2, "capacity_per_resource": 60},
      "fuel": {"role": "input", "capacity": 64, "accepts": "#c:coals"},
      "output": {"role": "output", "capacity": 64}}})");
    define_block("valve", R"({"store": {"proxy": true}})");
    define_block("tank", R"({"store": {"capacity": {"stat": "volume"}, "kind": "fluid"}})");
    define(SourceKind::multiblock, "t:tank", R"({"layers": ["VTW"], "core": "T", "optional": ["W"],
      "keys": {"V": "valve", "T": "tank", "W": "glass"}, "stats": {"volume": {"per_volume": 100}}})");
    reload();
  }

  std::string get_moved(const std::string& arguments) { return query_field("store " + arguments, "moved"); }
};

TEST_F(StoreTest, AddFillsStoresWithAcceptsFirstAndTakeDrainsOutputsFirst) {
  run("setblock 0 0 0 oven");
  EXPECT_EQ(get_moved("add 0 0 0 t:coal 70"), "70");
  EXPECT_EQ(get_moved("add 0 0 0 t:coal 5 store=output"), "5");
  EXPECT_EQ(get_moved("take 0 0 0 t:coal 4"), "4");
  const Value store = run("store get 0 0 0");
  EXPECT_EQ(get_field(store, "contents"), R"({"t:coal":71})");
  EXPECT_EQ(get_field(store, "stores.fuel.total"), "64");
  EXPECT_EQ(get_field(store, "stores.input.total"), "6");
  EXPECT_EQ(get_field(store, "stores.output.total"), "1");
  EXPECT_EQ(run_for_code("store get 0 0 0 store=fule"), "unknown_store");
}

TEST_F(StoreTest, LimitsApplyToEveryRoute) {
  run_commands(
      {"setblock 0 0 0 oven", "setblock 5 0 0 chest", "store add 5 0 0 t:water 5", "store add 5 0 0 t:c 5"});
  EXPECT_EQ(get_moved("add 0 0 0 t:water 5"), "0");
  EXPECT_EQ(get_moved("add 0 0 0 t:a 99"), "60");
  EXPECT_EQ(get_moved("add 0 0 0 t:b 1"), "1");
  EXPECT_EQ(get_moved("move 5 0 0 0 0 0 t:c 5"), "0");
  EXPECT_EQ(get_moved("move 5 0 0 0 0 0 t:c 5 store=fuel"), "0");
  run_commands({"store link 5 0 0 0 0 0", "tick step 5"});
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:a":60,"t:b":1})");
  run_commands({"store take 0 0 0 t:b 1", "tick step 5"});
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:a":60,"t:c":5})");
}

TEST_F(StoreTest, ASingleBlockFurnaceDoesNotConsumeItsOutput) {
  define_recipe("char", R"("ticks": 2, "inputs": {"t:log": 1}, "outputs": {"t:charcoal": 1})", "t:oven");
  define_recipe("ash", R"("ticks": 2, "inputs": {"#c:coals": 1}, "outputs": {"t:ash": 1})", "t:oven");
  reload();
  run_commands({"setblock 0 0 0 oven", "store add 0 0 0 t:log 3", "tick step 20"});
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:charcoal":3})");
}

TEST_F(StoreTest, ATankHasTheCapacityOfItsStatAndKeepsItsContentsWhenItShrinks) {
  run_commands({"setblock 1 0 0 tank"});
  EXPECT_EQ(get_moved("add 1 0 0 t:water 5"), "0");
  run_commands({"setblock 0 0 0 valve", "setblock 2 0 0 glass"});
  EXPECT_EQ(get_moved("add 0 0 0 t:steam 5"), "0");
  EXPECT_EQ(get_moved("add 0 0 0 t:water 999"), "300");
  EXPECT_EQ(query_field("setblock 0 0 0 air", "dropped"), "(absent)");
  restart();
  EXPECT_EQ(query_field("store get 1 0 0", "capacity"), "0");
  EXPECT_EQ(get_contents("1 0 0"), R"({"t:water":300})");
  run_commands(
      {"setblock 9 0 0 chest", "setblock 0 0 0 valve", "store link 0 0 0 9 0 0 amount=7", "tick step 2"});
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:water":286})");
  run_commands({"multiblock unform 1 0 0", "tick step 2"});
  EXPECT_EQ(get_contents("9 0 0"), R"({"t:water":14})");
}

TEST_F(StoreTest, ContentsSurviveAReloadThatRenamesOrMergesStores) {
  run_commands({"setblock 0 0 0 oven", "store add 0 0 0 t:coal 70", "store add 0 0 0 t:ash 5 store=output"});
  for (const char* json :
       {R"({"stores": {"main": {"capacity": 3}}})", R"({"store": {"capacity": 3}})", "{}"}) {
    define_block("oven", json);
    reload();
    restart();
    EXPECT_EQ(get_contents("0 0 0"), R"({"t:ash":5,"t:coal":70})") << json;
  }
  EXPECT_EQ(get_moved("take 0 0 0 t:coal 69"), "69");
  EXPECT_EQ(query_field("setblock 0 0 0 air", "dropped"), R"({"t:ash":5,"t:coal":1})");
}

TEST_F(StoreTest, ASensorHasHysteresisAndFollowsAPerTickFlow) {
  define_block(
      "gauge",
      R"({"signal": {"type": "sensor", "reads": "store", "resource": "t:ore", "on_below": 0.2, "off_above": 0.6}})");
  define_recipe("smelt", R"("ticks": 100, "inputs": [{"resource": "t:ore", "per_tick": true}])");
  reload();
  run_commands({"setblock 0 0 0 input", "setblock 0 0 1 gauge[facing=south]", "setblock 0 0 2 wire"});
  const auto is_on = [&] { return query_field("signal get 0 0 2", "on") == "true"; };
  run_commands({"store add 0 0 0 t:stone 30", "store add 0 0 0 t:ore 60", "tick step"});
  EXPECT_TRUE(is_on());
  run_commands({"store add 0 0 0 t:ore 1", "tick step"});
  EXPECT_FALSE(is_on());
  build_furnace();
  step_ticks(41);
  EXPECT_FALSE(is_on());
  step_ticks(1);
  EXPECT_TRUE(is_on());
}

TEST_F(StoreTest, CheckLocatesStoresThatCanNeverWork) {
  for (const auto& [json, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"({"store": {"capacity": 0}})", "1:24: warning: 'capacity' is 0"},
           {R"({"store": {"capacity": 1, "accepts": "#c:coal"}})", "did you mean"},
           {R"({"store": {"capacity": 1, "kind": "fluid", "accepts": "t:coal"}})",
            "names nothing of the kind 'fluid'"},
           {R"({"store": {"capacity": 1, "kind": "fliud"}})", "did you mean 'fluid'"},
           {R"({"store": {"proxy": true}})", "no multiblock contains minecraft:bad"},
           {R"({"store": {"capacity": 1}, "stores": {"a": {"capacity": 1}}})", "not both"},
           {R"({"stores": {"1": {"capacity": 1}}})", "is not a store name"},
           {R"({"pipe": {"kind": "plasma"}})", "no resource is of the kind 'plasma'"}}) {
    define_block("bad", json);
    EXPECT_THAT(check_definitions(), HasSubstr(message));
  }
}

TEST_F(StoreTest, AnInvalidResourceTagIsAnErrorOnlyWhereItIsUsed) {
  define(SourceKind::item_tag, "t:broken", R"({"values": 7})");
  EXPECT_THAT(check_definitions(), testing::Not(HasSubstr("error")));
  define_recipe("smelt", R"("ticks": 1, "inputs": {"#t:broken": 1})");
  EXPECT_THAT(check_definitions(), HasSubstr("error: the tag #t:broken has an error at t:broken:1"));
}

}  // namespace
}  // namespace millwright
