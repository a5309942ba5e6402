#include <gmock/gmock.h>

#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Events, KeepTheValuesFromWhenTheyWereRaised) {
  SimulationFixture fixture;
  fixture.define(SourceKind::multiblock, "t:m",
                 R"({"layers": ["R"], "keys": {"R": "reactor"}, "hooks": {"on_formed": "t:remove"}})");
  fixture.define(SourceKind::function, "t:remove", "setblock ~ ~ ~ air");
  fixture.reload();
  fixture.run("tick step 2");
  std::vector<Event> events;
  fixture.get_simulation().add_listener(*find_events_by_prefix("multiblock"),
                                        [&](const Event& event) { events.push_back(event); });
  fixture.run("setblock 1 2 3 reactor by=ada");

  ASSERT_EQ(events.size(), 2U);
  EXPECT_EQ(events[0].kind, EventKind::multiblock_formed);
  EXPECT_EQ(events[0].tick, 2);
  EXPECT_EQ(events[0].actor, "ada");
  EXPECT_EQ(events[0].bounds, Box::from_pos({1, 2, 3}));
  EXPECT_EQ(std::get<MultiblockEvent>(events[0].data).instance.state, InstanceState::formed);
  EXPECT_EQ(std::get<MultiblockEvent>(events[1].data).instance.state, InstanceState::unformed);
}

TEST(Events, AreNotBuiltWithoutAListener) {
  Simulation simulation;
  int build_count = 0;
  const auto make_data = [&] { return MessageEvent{to_text(++build_count)}; };
  simulation.add_listener(*find_events_by_prefix("block"), [](const Event&) {});
  const SubscriptionId id = simulation.add_listener(*find_events_by_prefix("said"), [](const Event&) {});
  simulation.raise_event(EventKind::said, world_bounds, make_data);
  simulation.remove_listener(id);
  simulation.raise_event(EventKind::said, world_bounds, make_data);
  EXPECT_EQ(build_count, 1);
}

TEST(Events, TextAndObjectHaveTheSameJson) {
  const Pos pos{-1, 2, INT32_MIN};
  Contents ore;
  ore.add(Id("t:ore"), 3);
  const auto expect_fields = [&](EventKind kind, EventData data, const std::string& expected_fields) {
    const Event event{kind, INT64_MAX, Box::from_pos({}), "a\"b", std::move(data)};
    const std::string expected =
        R"({"event":")" + to_text(kind) + R"(","tick":9223372036854775807,)" + expected_fields + '}';
    std::string text = "prefix";
    write_event_json(event, text);
    EXPECT_EQ(text, "prefix" + expected);
    EXPECT_EQ(to_json(describe_event(event)), expected);
  };
  expect_fields(EventKind::block_changed, BlockEvent{1, "t:b"},
                R"("min":[0,0,0],"max":[0,0,0],"changed":1,"block":"t:b","by":"a\"b")");
  expect_fields(EventKind::multiblock_formed,
                MultiblockEvent{{.id = 1, .definition = Id("t:m")}, Object().with("icon", "t:i")},
                R"("id":1,"definition":"t:m","state":"formed","min":[0,0,0],"max":[0,0,0],"core":[0,0,0],)"
                R"("facing":"north","stats":{},"by":"a\"b","icon":"t:i")");
  expect_fields(EventKind::assembly_state_changed,
                AssemblyEvent{.assembly = {1, Id("t:a"), "running", 2}, .previous_state = "formed"},
                R"("id":1,"definition":"t:a","state":"running","members":2,"pos":[0,0,0],"by":"a\"b",)"
                R"("previous":"formed")");
  expect_fields(EventKind::power_changed, ConsumerEvent{pos, "in", true, 3},
                R"("pos":[-1,2,-2147483648],"node":"in","powered":true,"network":3)");
  expect_fields(EventKind::power_changed, ChannelEvent{"bay", Channel::lighting, false},
                R"("area":"bay","channel":"lighting","powered":false,"min":[0,0,0],"max":[0,0,0])");
  expect_fields(EventKind::signal_changed, SignalEvent{{}, true, "t:b"},
                R"("pos":[0,0,0],"on":true,"block":"t:b")");
  expect_fields(EventKind::store_dropped, StoreEvent{{}, ore},
                R"("pos":[0,0,0],"contents":{"t:ore":3},"by":"a\"b")");
  expect_fields(EventKind::machine_cancelled,
                JobEvent{.machine = Id("t:m"), .recipe = Id("t:r"), .inputs = ore, .returned = ore},
                R"("pos":[0,0,0],"machine":"t:m","multiblock":null,"recipe":"t:r","batch":1,"ticks":1,)"
                R"("inputs":{"t:ore":3},"outputs":{},"returned":{"t:ore":3})");
  expect_fields(EventKind::said, MessageEvent{"x\ny"}, R"("text":"x\ny")");
  expect_fields(EventKind::reloaded, ReloadEvent{{}, {.became_dormant = {4}}},
                R"("formed":[],"slept":[4],"woke":[],"broken":[])");
}

TEST(EventDispatcher, SubscriberMayUnsubscribeItselfAndOthers) {
  EventDispatcher<int> dispatcher;
  std::vector<int> calls;
  SubscriptionId first = 0;
  SubscriptionId second = 0;
  first = dispatcher.subscribe([&](int value) {
    dispatcher.unsubscribe(first);
    dispatcher.unsubscribe(second);
    calls.push_back(10 + value);
  });
  second = dispatcher.subscribe([&](int value) { calls.push_back(20 + value); });
  dispatcher.subscribe([&](int value) { calls.push_back(30 + value); });
  dispatcher.publish(1);
  dispatcher.publish(2);
  EXPECT_THAT(calls, ElementsAre(11, 31, 32));
}

TEST(EventDispatcher, NewSubscriberFirstReceivesTheNextNotification) {
  EventDispatcher<int> dispatcher;
  std::vector<int> calls;
  dispatcher.subscribe([&](int) { dispatcher.subscribe([&](int value) { calls.push_back(value); }); });
  dispatcher.publish(1);
  EXPECT_THAT(calls, IsEmpty());
  dispatcher.publish(2);
  EXPECT_THAT(calls, ElementsAre(2));
}

}  // namespace
}  // namespace millwright
