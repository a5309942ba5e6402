#include <gmock/gmock.h>

#include "millwright/simulation/machinery.hpp"

#include "support/temp_directory.hpp"

namespace millwright {
namespace {

using testing::ElementsAre;

constexpr Pos kiln_pos{0, 0, 0};
constexpr Pos lever_pos{5, 0, 0};

/// A one-block kiln that is in no assembly, with a generator next to it.
struct KilnWorld : testing::Test {
  KilnWorld() {
    define_kiln(machinery);
    EXPECT_TRUE(machinery.set_block(kiln_pos, "a:kiln", "alice"));
    EXPECT_TRUE(machinery.set_block({1, 0, 0}, "a:generator"));
    EXPECT_TRUE(machinery.set_block(lever_pos, "a:lever"));
  }
  static void define_kiln(Machinery& target) {
    const auto result =
        target.define(Declarations()
                          .add(BlockBuilder("a:kiln").store(10).consumer(0).build())
                          .add(BlockBuilder("a:generator").producer(100).build())
                          .add(BlockBuilder("a:cell").battery(1).build())
                          .add(BlockBuilder("a:lever").signal("switch").build())
                          .add(MultiblockBuilder("a:oven").layer({"K"}).key("K", "a:kiln").core("K").build())
                          .add(RecipeBuilder("a:fire")
                                   .machine("a:oven")
                                   .ticks(10)
                                   .watts(40)
                                   .input("a:clay", 1)
                                   .output("a:pot", 1)
                                   .build()));
    EXPECT_TRUE(result) << result.error().message();
  }
  static void run_ticks(Machinery& target, int tick_count) {
    for (int index = 0; index < tick_count; ++index) target.tick();
  }
  std::string get_digest() const { return to_text(machinery.simulation().digest()); }

  Machinery machinery;
};

TEST_F(KilnWorld, ControllerOfALoneMultiblockUsesItsOwnStores) {
  const Controller kiln = machinery.controller_at(kiln_pos).value();
  EXPECT_EQ(kiln.instance()->formed_by, "alice");
  EXPECT_EQ(kiln.insert("a:ore", 25).value(), 10);
  EXPECT_EQ(kiln.extract("a:ore", 4).value(), 4);
  EXPECT_EQ(kiln.extract("a:ore", 4, "role").value(), 0);
  EXPECT_EQ(kiln.contents().get_total(), 6);
  EXPECT_EQ(machinery.replace_blocks({kiln_pos, kiln_pos}, "air").value().dropped.get_total(), 6);
  EXPECT_TRUE(kiln.contents().empty());
}

TEST_F(KilnWorld, JobsAndPowerAreAddressedByPosition) {
  EXPECT_EQ(machinery.insert_resource(kiln_pos, "a:clay", 1).value(), 1);
  run_ticks(machinery, 4);
  EXPECT_EQ(machinery.get_machines(kiln_pos).at(0).job.value().recipe, Id("a:fire"));
  EXPECT_EQ(machinery.get_power(kiln_pos).consumed, 40'000);
  EXPECT_TRUE(machinery.set_watts({1, 0, 0}, 1000));
  EXPECT_FALSE(machinery.set_watts({1, 0, 0}, -1));
  run_ticks(machinery, 2);
  EXPECT_EQ(machinery.get_machines(kiln_pos).at(0).state, MachineState::paused);
  EXPECT_TRUE(machinery.cancel_job(kiln_pos).value());
  EXPECT_FALSE(machinery.get_contents(lever_pos));
  EXPECT_TRUE(machinery.set_block({9, 0, 0}, "a:cell"));
  EXPECT_EQ(machinery.insert_energy({9, 0, 0}, 5 * energy_per_joule).value(), energy_per_joule);
  EXPECT_EQ(machinery.extract_energy({9, 0, 0}, 7).value(), 7);
}

TEST_F(KilnWorld, WrenchFormsWhatWasUnformed) {
  EXPECT_EQ(machinery.unform_multiblocks(kiln_pos).value(), 1);
  EXPECT_FALSE(machinery.controller_at(kiln_pos));
  EXPECT_EQ(machinery.form_multiblocks(kiln_pos, "bob").value().at(0).instance()->formed_by, "bob");
}

TEST_F(KilnWorld, SignalCallbackSurvivesLoadingAndCanRemoveItself) {
  std::vector<std::optional<bool>> inputs;
  CallbackId id{};
  const auto record_input = [&](Pos, std::optional<bool> input) {
    inputs.push_back(input);
    if (inputs.size() == 2) machinery.remove_callback(id);
  };
  id = machinery.on_signal_input({6, 0, 0}, record_input).value();
  const std::string bytes = machinery.save_to_bytes().value();
  EXPECT_TRUE(machinery.set_signal(lever_pos, true));
  EXPECT_THAT(machinery.find_lit_blocks(world_bounds), ElementsAre(lever_pos));
  const uint64_t revision = machinery.get_signal_revision();
  EXPECT_TRUE(machinery.load_from_bytes(bytes));
  EXPECT_GT(machinery.get_signal_revision(), revision);
  EXPECT_TRUE(machinery.press_signal(lever_pos));
  EXPECT_TRUE(machinery.press_signal(lever_pos));
  EXPECT_THAT(inputs, ElementsAre(true, true));
}

TEST_F(KilnWorld, FailedAtomicChangeIsRolledBackWithoutEvents) {
  const std::string digest = get_digest();
  machinery.on_event("", [](const Event&) { ADD_FAILURE(); });
  EXPECT_FALSE(machinery.apply_atomically([&] {
    EXPECT_TRUE(machinery.insert_resource(kiln_pos, "a:clay", 3));
    EXPECT_TRUE(machinery.set_block(kiln_pos, "air"));
    EXPECT_EQ(machinery.save_to_bytes().error().code(), "reentrant_call");
    return machinery.set_block({0, 9999, 0}, "stone");
  }));
  EXPECT_EQ(get_digest(), digest);
}

TEST_F(KilnWorld, LoadedWorldContinuesLikeTheOriginal) {
  EXPECT_TRUE(machinery.fill({{-20, -20, 8}, {20, 3, 9}}, "stone"));
  EXPECT_TRUE(machinery.insert_resource(kiln_pos, "a:clay", 5));
  run_ticks(machinery, 13);
  Machinery copy;
  define_kiln(copy);
  EXPECT_TRUE(copy.set_block({7, 7, 7}, "a:kiln"));
  ASSERT_TRUE(copy.load_from_bytes(machinery.save_to_bytes().value()));
  run_ticks(machinery, 25);
  run_ticks(copy, 25);
  EXPECT_EQ(to_text(copy.simulation().digest()), get_digest());
  EXPECT_EQ(copy.save_to_bytes().value(), machinery.save_to_bytes().value());
}

TEST_F(KilnWorld, DamagedBytesAreRefusedAndChangeNothing) {
  const std::string bytes = machinery.save_to_bytes().value();
  machinery.tick();
  const std::string digest = get_digest();
  for (size_t index = 0; index < bytes.size(); index += 17) {
    std::string damaged = bytes;
    damaged[index] ^= 1;
    EXPECT_EQ(machinery.load_from_bytes(damaged).error().code(), "corrupt_snapshot");
    EXPECT_FALSE(machinery.load_from_bytes(bytes.substr(0, index)));
  }
  EXPECT_EQ(get_digest(), digest);
}

TEST_F(KilnWorld, PackHookRunsAHostCommandBeforeAndAfterLoading) {
  const TempDirectory directory;
  write_file(directory / "p/pack.mcmeta", R"({"pack": {"description": ""}})");
  write_file(directory / "p/data/p/function/ring.mcfunction", "ring ~ ~ ~");
  write_file(directory / "p/data/p/multiblocks/bell.json",
             R"({"layers": ["G"], "keys": {"G": "gold_block"}, "hooks": {"on_formed": "p:ring"}})");
  std::vector<Pos> positions;
  const auto record_position = [&](Call& call) {
    positions.push_back(call.pos(0));
    return Value(Object());
  };
  EXPECT_FALSE(machinery.commands().add({.syntax = "ring UNKNOWN", .run = record_position}));
  EXPECT_TRUE(machinery.commands().add({.syntax = "ring POS", .run = record_position}));
  const auto loaded = machinery.load_packs({directory / "p"});
  ASSERT_TRUE(loaded) << loaded.error().message();
  EXPECT_TRUE(machinery.execute("setblock 0 9 0 gold_block"));
  EXPECT_TRUE(machinery.load_from_bytes(machinery.save_to_bytes().value()));
  EXPECT_TRUE(machinery.set_block({0, 7, 0}, "gold_block"));
  EXPECT_THAT(positions, ElementsAre(Pos{0, 9, 0}, Pos{0, 7, 0}));
  EXPECT_EQ(machinery.controller_at(kiln_pos).value().instance()->state, InstanceState::formed);
}

TEST_F(KilnWorld, ATransactionRefusesTicksAndNamesItsActor) {
  const Hash digest = machinery.simulation().digest();
  const auto place_kiln = [&] { return machinery.set_block({9, 0, 0}, "a:kiln"); };
  const auto failure =
      machinery.run_transaction([&] { return place_kiln().and_then([&] { return machinery.tick(); }); });
  EXPECT_EQ(failure.error().code(), "not_transactional");
  EXPECT_EQ(machinery.simulation().digest(), digest);
  EXPECT_TRUE(machinery.run_transaction(place_kiln, "bob"));
  EXPECT_EQ(machinery.controller_at({9, 0, 0})->instance()->formed_by, "bob");
}

}  // namespace
}  // namespace millwright
