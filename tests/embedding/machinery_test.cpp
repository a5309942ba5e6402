#include "millwright/simulation/machinery.hpp"

#include <gmock/gmock.h>

#include "machinery/host_interface.hpp"
#include "script/script_fixture.hpp"

#include "support/server_fixture.hpp"

namespace millwright {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

void require_success(const Result<>& result) {
  if (!result) throw std::runtime_error(result.error().message());
}

/// One hub with up to two adjacent pods. Each has a 1 J battery and a store of capacity 10.
Declarations declare_station() {
  Declarations declarations;
  for (const std::string name : {"a:hub", "a:pod"}) {
    declarations.add(BlockBuilder(name).battery(1).store(10).build());
    declarations.add(MultiblockBuilder(name).layer({"X"}).key("X", name).build());
  }
  return declarations.add(
      AssemblyBuilder("a:station").role("hub", "a:hub").role("pod", "a:pod", 1, 2).build());
}

struct Station : testing::Test {
  Station() {
    machinery.simulation().log = [this](LogLevel, std::string_view line) {
      recorded_events.emplace_back(line);
    };
    require_success(machinery.define(declare_station()));
  }
  Controller build_station() {
    require_success(machinery.place("a:hub", {0, 0, 0}));
    require_success(machinery.set_block({1, 0, 0}, "a:pod"));
    require_success(machinery.set_block({-1, 0, 0}, "a:pod"));
    return machinery.controller_at({0, 0, 0}).value();
  }

  Machinery machinery;
  std::vector<std::string> recorded_events;
};

TEST_F(Station, CallbacksRunInOrderPersistAcrossReloadsAndAreIsolatedFromExceptions) {
  const auto make_recorder = [&](const char* label) {
    return [this, label](const AssemblyChange& change) { recorded_events.push_back(label + change.role); };
  };
  machinery.on_assembly_formed("a:station", [](const AssemblyChange&) { throw std::runtime_error("oops"); });
  machinery.on_assembly_formed("a:station", make_recorder("formed"));
  machinery.on_member_joined("a:station", make_recorder("joined "));
  machinery.on_member_left("a:station", make_recorder("left "));
  machinery.on_assembly_broken("a:station", make_recorder("broken"));
  machinery.on_multiblock_formed(
      "a:hub", [&](const Instance& hub) { recorded_events.push_back("hub " + to_text(hub.id)); });
  machinery.on_multiblock_broken(
      "a:hub", [&](const Instance& hub) { require_success(machinery.set_block(hub.core, "fire")); });
  require_success(machinery.define(declare_station()));
  build_station();
  require_success(machinery.set_block({1, 0, 0}, "air"));
  require_success(machinery.set_block({0, 0, 0}, "air"));
  EXPECT_THAT(recorded_events,
              ElementsAre("hub 1", HasSubstr("oops"), "formed", "joined pod", "left pod", "broken"));
  EXPECT_EQ(machinery.get_block_name({0, 0, 0}), "minecraft:fire");
}

TEST_F(Station, ControllerAccessesMembersOldestFirst) {
  const Controller hub = build_station();
  EXPECT_EQ(hub.assembly()->get_state(), "formed");
  EXPECT_THAT(hub.members("pod"), ElementsAre(machinery.get_controller(2), machinery.get_controller(3)));
  EXPECT_EQ(hub.insert_energy(5 * energy_per_joule).value(), 3 * energy_per_joule);
  EXPECT_EQ(hub.extract_energy(energy_per_joule + 1).value(), energy_per_joule + 1);
  EXPECT_EQ(to_text(as_joules(hub.energy().stored)), "1.99995");
  EXPECT_EQ(hub.insert("a:ore", 25, "pod").value(), 20);
  EXPECT_EQ(hub.extract("a:ore", 4).value(), 4);
  EXPECT_EQ(hub.contents().get_amount(Id("a:ore")), 16);
  EXPECT_TRUE(hub.contents("hub").empty());
  EXPECT_FALSE(hub.insert("a:ore", -1));
  EXPECT_FALSE(hub.extract_energy(-1));
}

TEST_F(Station, ControllerCollectsCapabilitiesByRoleAndSide) {
  for (const char* block : {"a:hub", "a:pod"}) {
    machinery.provide<int>(block, [](Pos pos, std::optional<Direction> side) {
      return side == Direction::east && pos.x < 1 ? std::nullopt : std::optional(pos.x);
    });
  }
  const Controller hub = build_station();
  EXPECT_THAT(hub.collect<int>(), ElementsAre(0, 1, -1));
  EXPECT_THAT(hub.collect<int>("pod"), ElementsAre(1, -1));
  EXPECT_THAT(hub.collect<int>({}, Direction::east), ElementsAre(1));
  EXPECT_THAT(hub.collect<double>(), ElementsAre());
}

TEST_F(Station, StaleControllerStaysEmptyAfterRebuild) {
  const Controller hub = build_station();
  require_success(machinery.fill({{-1, 0, 0}, {1, 0, 0}}, "air"));
  EXPECT_NE(build_station(), hub);
  EXPECT_EQ(hub.instance(), nullptr);
  EXPECT_THAT(hub.members(), ElementsAre());
  EXPECT_EQ(hub.insert("a:ore", 1).value() + hub.insert_energy(1).value(), 0);
}

TEST_F(Station, InvalidInputLeavesStateUnchanged) {
  const Controller hub = build_station();
  const auto result =
      machinery.define(Declarations().add(AssemblyBuilder("a:station").role("hub", "a:hub").build()));
  EXPECT_THAT(result.error().message(), HasSubstr("unknown multiblock a:hub"));
  EXPECT_EQ(machinery.set_block({0, 0, 0}, "a:hob").error().suggestion, "a:hub");
  EXPECT_FALSE(machinery.set_block({0, 5000, 0}, "stone"));
  EXPECT_FALSE(machinery.place("a:tower", {0, 0, 0}));
  EXPECT_FALSE(machinery.on_member_left("not an id", {}));
  EXPECT_EQ(hub.assembly()->get_state(), "formed");
}

TEST(Machinery, PowerCallbacksReceiveOfferedAndDrawnPower) {
  Machinery machinery;
  require_success(machinery.define(Declarations()
                                       .add(BlockBuilder("a:sun").producer(100).build())
                                       .add(BlockBuilder("a:sink").acceptor(80).build())));
  std::vector<Milliwatts> recorded_watts;
  machinery.on_offer("a:sink",
                     [&](Pos, Milliwatts offered) { return recorded_watts.emplace_back(offered) / 4; });
  machinery.on_taken("a:sun", [&](Pos, Milliwatts taken) { recorded_watts.push_back(taken); });
  require_success(machinery.set_block({0, 0, 0}, "a:sun"));
  require_success(machinery.set_block({1, 0, 0}, "a:sink"));
  machinery.tick();
  EXPECT_THAT(recorded_watts, ElementsAre(80'000, 20'000));
}

std::string get_sibling_program_path(const std::string& program) {
  return std::filesystem::path(get_program_path()).replace_filename(program);
}

Declarations declare_forge() {
  Declarations declarations;
  declarations.add(BlockBuilder("a:plant").producer(10).build());
  return declarations.add(BlockBuilder("a:forge").acceptor(10).build());
}

TEST_F(Station, RefusesChangesFromInsideAPowerCallback) {
  require_success(machinery.define(declare_forge()));
  require_success(machinery.set_block({0, 0, 0}, "a:plant"));
  require_success(machinery.set_block({1, 0, 0}, "a:forge"));
  machinery.on_offer("a:forge", [&](Pos pos, Milliwatts offered) {
    recorded_events.emplace_back(machinery.set_block(pos, "air").error().code());
    recorded_events.emplace_back(machinery.define({}).error().code());
    EXPECT_FALSE(machinery.tick());
    EXPECT_FALSE(machinery.on_offer("a:forge", {}));
    return offered;
  });
  machinery.tick();
  EXPECT_THAT(recorded_events, ElementsAre("reentrant_call", "reentrant_call", HasSubstr("inside a tick"),
                                           HasSubstr("inside a tick")));
  EXPECT_EQ(machinery.get_block_name({1, 0, 0}), "a:forge");
  EXPECT_TRUE(machinery.set_block({1, 0, 0}, "air"));
}

TEST(PowerCallbacks, OfAHostOutliveThoseOfAScript) {
  ScriptFixture scene;
  scene.define(SourceKind::block, "a:plant", R"({"power": {"nodes": [{"type": "producer", "watts": 10}]}})");
  scene.define(SourceKind::block, "a:forge", R"({"power": {"nodes": [{"type": "acceptor", "watts": 10}]}})")
      .reload();
  scene.run("setblock 0 0 0 a:plant");
  scene.run("setblock 1 0 0 a:forge");
  HostInterface host(scene.get_commands());
  Machinery machinery(host);
  std::vector<Milliwatts> offers;
  machinery.on_offer("a:forge", [&](Pos, Milliwatts offered) { return offers.emplace_back(offered); });
  scene.define_script("millwright.acceptor('a:forge', function() return 3 end)").reload();
  machinery.tick();
  scene.define_script("").reload();
  machinery.tick();
  EXPECT_THAT(offers, ElementsAre(7000, 10'000));
}

/// Removes indentation, so that the manual can quote part of a function.
std::string strip_indentation(std::string_view text) {
  std::string lines;
  for (const std::string_view line : split(trim(text), '\n')) lines += std::string(trim(line)) + '\n';
  return lines;
}

TEST(Examples, SourcesAndOutputMatchTheManualListings) {
  Process game({get_sibling_program_path("example_game")});
  ASSERT_EQ(game.wait(), 0) << game.read_output();
  std::string example_text = strip_indentation(game.read_output());
  for (const std::string file : {"game.cpp", "game_server.cpp", "CMakeLists.txt"}) {
    example_text += strip_indentation(read_file(SOURCE_DIR "/tools/example/" + file));
  }
  example_text += strip_indentation(read_file(SOURCE_DIR "/tests/c_api/plugin.cpp"));
  const std::string page = read_file(SOURCE_DIR "/docs/embedding.md");
  int listing_count = 0;
  for (size_t fence = page.find("```"); fence != std::string::npos; ++listing_count) {
    const size_t start = page.find('\n', fence);
    const size_t end = page.find("```", start);
    EXPECT_THAT(example_text, HasSubstr(strip_indentation(page.substr(start, end - start))));
    fence = page.find("```", end + 3);
  }
  EXPECT_GT(listing_count, 5);
}

TEST(Examples, HostDefinitionsPersistAcrossReloadsAndScriptsCanModifyThem) {
  ServerFixture fixture;
  fixture.define(
      "a/scripts/main.lua",
      "millwright.modify('block', 'game:forge', function(forge) forge.power.nodes[1].watts = 7 end)");
  Process server({get_sibling_program_path("example_game_server"), fixture.world});
  ASSERT_TRUE(server.wait_for_output("Ready")) << server.read_output();
  Client client = fixture.connect();
  client.run("forge 0 0 0");
  EXPECT_EQ(client.query_field("power node 0 0 0", "watts"), "7");
  fixture.define("a/scripts/main.lua", "");
  EXPECT_EQ(client.query_field("reload", "changed"), R"(["game:forge"])");
  EXPECT_EQ(client.query_field("power node 0 0 0", "watts"), "1000");
}

}  // namespace
}  // namespace millwright
