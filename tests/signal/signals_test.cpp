#include <gmock/gmock.h>

#include "signal/signal_fixture.hpp"

namespace millwright {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

SignalSections create_pack(const SignalSections& overrides = {}) {
  SignalSections sections = overrides;
  sections.insert({{"wire", R"({"type":"wire"})"},
                   {"blue", R"({"type":"wire","color":"blue"})"},
                   {"constant", R"({"type":"constant"})"},
                   {"lever", R"({"type":"switch"})"},
                   {"button", R"({"type":"button","ticks":3})"},
                   {"lamp", R"({"type":"device"})"},
                   {"not", R"({"type":"gate","op":"not"})"},
                   {"pass", R"({"type":"gate","op":"one_way"})"},
                   {"slow", R"({"type":"gate","op":"one_way","delay":4})"}});
  return sections;
}

/// The block's state now and after each of the next ticks, as `#` for on and `.` for off.
std::string trace_output(SignalFixture& fixture, Pos pos, int tick_count) {
  std::string states(1, fixture.is_on(pos) ? '#' : '.');
  for (; tick_count > 0; --tick_count) {
    fixture.tick();
    states += fixture.is_on(pos) ? '#' : '.';
  }
  return states;
}

TEST(Signals, EachGateHasItsTruthTableInEveryFacing) {
  // For inputs of neither, left, right and both.
  const std::map<std::string, std::string> tables{{"and", "...#"},  {"or", ".###"},  {"xor", ".##."},
                                                  {"nand", "###."}, {"nor", "#..."}, {"xnor", "#..#"}};
  const std::map<Direction, Pos> right_offsets{{Direction::north, {1, 0, 0}}, {Direction::south, {-1, 0, 0}},
                                               {Direction::east, {0, 0, 1}},  {Direction::west, {0, 0, -1}},
                                               {Direction::up, {1, 0, 0}},    {Direction::down, {1, 0, 0}}};
  for (const auto& [op, table] : tables) {
    for (const auto& [facing, right] : right_offsets) {
      SignalFixture fixture(create_pack({{"gate", R"({"type":"gate","op":")" + op + "\"}"}}));
      fixture.place({}, "gate[facing=" + to_text(facing) + "]");
      fixture.place(to_offset(facing), "lamp");
      fixture.place(to_offset(get_opposite(facing)), "constant");
      std::string outputs;
      for (int inputs = 0; inputs < 4; ++inputs) {
        fixture.place(right * -1, inputs % 2 == 1 ? "constant" : "air");
        fixture.place(right, inputs >= 2 ? "constant" : "air");
        outputs += trace_output(fixture, to_offset(facing), 1).back();
      }
      EXPECT_EQ(outputs, table) << op << " facing " << get_enum_name(facing);
    }
  }
}

TEST(Signals, ANewGateIsOffUntilItSamplesAndAChainOfNSettlesInNTicks) {
  SignalFixture fixture(create_pack());
  fixture.place({0, 0, 0}, "not[facing=east]");
  fixture.fill({{1, 0, 0}, {4, 0, 0}}, "pass[facing=east]");
  EXPECT_EQ(trace_output(fixture, {4, 0, 0}, 6), ".....##");
}

TEST(Signals, APulseShorterThanTheDelayIsPreservedAcrossARestart) {
  SignalFixture fixture(create_pack());
  fixture.place({0, 0, 0}, "button");
  fixture.place({1, 0, 0}, "slow[facing=east]");
  ASSERT_TRUE(fixture.signals->press({0, 0, 0}));
  EXPECT_EQ(trace_output(fixture, {0, 0, 0}, 2), "###");
  fixture.restart();
  EXPECT_EQ(trace_output(fixture, {1, 0, 0}, 6), "..###..");
}

TEST(Signals, ShorteningTheDelayLeavesNoStaleGateOutput) {
  SignalFixture fixture(create_pack());
  fixture.place({0, 0, 0}, "constant");
  fixture.place({1, 0, 0}, "slow[facing=east]");
  fixture.tick();
  fixture.reload(create_pack({{"slow", R"({"type":"gate","op":"one_way"})"}}));
  fixture.place({0, 0, 0}, "air");
  EXPECT_EQ(trace_output(fixture, {1, 0, 0}, 5), "......");
  fixture.place({0, 0, 0}, "constant");
  EXPECT_EQ(trace_output(fixture, {1, 0, 0}, 2), ".##");
}

TEST(Signals, AClockCountsFromItsPlacementTickAndWritesNoRowsWhileRunning) {
  SignalFixture fixture(create_pack({{"clock", R"({"type":"clock","period":5,"on_ticks":2})"}}));
  fixture.tick(3);
  fixture.place({}, "clock");
  fixture.restart();
  EXPECT_EQ(trace_output(fixture, {}, 11), "##...##...##");
  EXPECT_EQ(fixture.save.commit(), 0);
}

TEST(Signals, AGateBetweenTwoDiagonalWiresDisconnectsThem) {
  SignalFixture fixture(create_pack());
  fixture.place({-1, 0, 0}, "constant");
  fixture.place({0, 0, 0}, "wire");
  fixture.place({1, 0, 1}, "wire");
  EXPECT_TRUE(fixture.is_on({1, 0, 1}));
  fixture.place({1, 0, 0}, "pass");
  EXPECT_FALSE(fixture.is_on({1, 0, 1}));
  fixture.place({1, 0, 0}, "lamp");
  EXPECT_TRUE(fixture.is_on({1, 0, 1}));
}

TEST(Signals, ALargeFillAdjacentToAnActiveWireTurnsOnAndTogglesInOneFlip) {
  SignalFixture fixture(create_pack());
  fixture.place({-2, 0, 0}, "lever");
  fixture.place({-1, 0, 0}, "wire");
  ASSERT_TRUE(fixture.signals->set({-2, 0, 0}, true));
  fixture.fill({{0, 0, 0}, {63, 63, 63}}, "wire");
  EXPECT_TRUE(fixture.is_on({63, 63, 63}));
  ASSERT_TRUE(fixture.signals->press({-2, 0, 0}));
  EXPECT_FALSE(fixture.is_on({63, 63, 63}));
  EXPECT_EQ(fixture.signals->get_flip_count(), 2U);
}

TEST(Signals, ASecondSourceOnAnActiveNetChangesNoDevice) {
  SignalFixture fixture(create_pack());
  fixture.place({0, 0, 0}, "constant");
  fixture.fill({{1, 0, 0}, {5, 0, 0}}, "wire");
  fixture.place({6, 0, 0}, "lamp");
  EXPECT_THAT(fixture.signals->take_changes().devices, ElementsAre(std::pair(Pos{6, 0, 0}, true)));
  fixture.place({3, 1, 0}, "constant");
  fixture.place({0, 0, 0}, "air");
  EXPECT_FALSE(fixture.signals->has_changes());
}

TEST(Signals, RejectedCommandsReturnSpecificErrorCodes) {
  SignalFixture fixture(create_pack());
  fixture.place({0, 0, 0}, "wire");
  fixture.place({0, 9, 0}, "blue");
  EXPECT_EQ(fixture.signals->press({5, 5, 5}).error().code(), "no_signal");
  EXPECT_EQ(fixture.signals->set({0, 0, 0}, true).error().code(), "not_operable");
  EXPECT_EQ(fixture.signals->link({0, 0, 0}, {5, 5, 5}).error().code(), "not_a_wire");
  EXPECT_EQ(fixture.signals->link({0, 0, 0}, {0, 0, 0}).error().code(), "self_link");
  EXPECT_EQ(fixture.signals->unlink({0, 0, 0}, {0, 9, 0}).error().code(), "no_link");
}

TEST(Signals, ASaveWithUnorderedTimersIsRejected) {
  SignalFixture fixture(create_pack());
  fixture.save.rows.put({"signal_states", "x,y,z,type"},
                        Row::from_values(Pos{}, "gate", false, std::optional<int>(), "9 4"));
  EXPECT_THROW(fixture.restart(), CorruptSave);
}

std::string collect_diagnostics(std::string_view json) {
  Diagnostics diagnostics;
  const Document document = read_json("block.json", json, diagnostics).value();
  read_signal_type(Field(document, diagnostics)["signal"]);
  std::string messages;
  for (const Diagnostic& diagnostic : diagnostics.get_sorted()) messages += diagnostic.message + '\n';
  return messages;
}

TEST(SignalType, InvalidSectionsProduceActionableDiagnostics) {
  const std::map<std::string, std::string> invalid_sections{
      {R"("wire")", "'signal' must be an object"},
      {R"({})", "'type' is missing"},
      {R"({"type":"wier"})", "did you mean 'wire'?"},
      {R"({"type":"wire","colour":"red"})", "did you mean 'color'?"},
      {R"({"type":"button","ticks":0})", "from 1 to"},
      {R"({"type":"clock"})", "'period' is missing"},
      {R"({"type":"clock","period":4,"on_ticks":5})", "from 0 to 4"},
      {R"({"type":"gate"})", "'op' is missing"},
      {R"({"type":"gate","op":"and","delay":0})", "from 1 to"},
      {R"({"type":"gate","op":"and","inputs":[]})", "at least one face"},
      {R"({"type":"gate","op":"and","inputs":["front"]})", "is its output"},
      {R"({"type":"gate","op":"and","inputs":["up","up"]})", "'up' is listed twice"},
      {R"({"type":"sensor","reads":"charge"})", "needs 'on_below', 'off_above' or both"},
      {R"({"type":"sensor","reads":"charge","on_below":20})", "a fraction from 0 to 1"},
      {R"({"type":"sensor","reads":"charge","on_below":0.5,"off_above":0.4})", "at least 'on_below'"}};
  for (const auto& [section, expected_message] : invalid_sections) {
    EXPECT_THAT(collect_diagnostics(R"({"signal":)" + section + "}"), HasSubstr(expected_message));
  }
  EXPECT_THAT(collect_diagnostics("{}"), IsEmpty());
  EXPECT_THAT(collect_diagnostics(R"({"signal":{"type":"GATE","op":"Xor","delay":2.0}})"), IsEmpty());
}

}  // namespace
}  // namespace millwright
