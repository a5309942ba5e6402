#include <gmock/gmock.h>

#include "core/json.hpp"

#include "support/rcon_client.hpp"

namespace millwright {
namespace {

class Streams : public testing::Test, public ServerFixture {};

TEST_F(Streams, NumberTheMatchingEventsOfCommittedChangesAcrossAKill) {
  Client client = start();
  const std::string digest = client.query_field("digest", "digest");
  client.run("stream create feed block from=0,0,0 to=9,9,9");
  EXPECT_EQ(client.query_field("digest", "digest"), digest);
  EXPECT_EQ(client.run_for_code("stream create feed"), "stream_exists");
  for (const char* line : {"setblock 1 0 0 stone", "setblock 20 0 0 stone", "say hello",
                           R"({"commands": ["setblock 3 0 0 sand", "stream remove feed", "nonsense"]})"})
    client.try_run(line);
  client = start();
  client.run("setblock 2 0 0 dirt");
  EXPECT_EQ(to_json(client.run("stream read feed since=1")),
            R"({"events":[{"event":"block.changed","tick":0,"min":[2,0,0],"max":[2,0,0],"changed":1,)"
            R"("block":"minecraft:dirt","sequence":2}],"next":2,"last":2})");
  EXPECT_EQ(client.query_field("stream read feed limit=1", "next"), "1");
  EXPECT_EQ(client.run_for_code("stream read feed since=3"), "resync_required");
  client.run("stream remove feed");
  EXPECT_EQ(start().run_for_code("stream read feed"), "unknown_stream");
}

TEST_F(Streams, AreBoundedInSizeAndNumber) {
  Client client = start();
  client.run("stream create feed max_bytes=100");
  for (const char* text : {"a", "b", "c", "d"}) client.run(std::string("say ") + text);
  client = start();
  EXPECT_EQ(client.query_field("stream read feed", "events.0.text"), "c");
  EXPECT_EQ(client.run_for_code("stream read feed since=1"), "resync_required");
  EXPECT_EQ(client.run_for_code("subscribe stream=feed since=1"), "resync_required");
  Array commands;
  commands.reserve(64);
  for (int index = 0; index < 64; ++index) commands.emplace_back("stream create s" + to_text(index));
  const Value reply = client.try_run(to_json(Object().with("commands", commands)));
  EXPECT_EQ(get_field(reply, "error.code") + get_field(reply, "error.index"), "too_large63");
}

TEST_F(Streams, AWaitingReadEndsAtAnEventATimeoutOrAStop) {
  Client writer = start();
  Client reader = connect();
  writer.run("stream create feed said");
  EXPECT_EQ(reader.query_field("stream read feed wait=0.01", "next"), "0");
  // The reply to the first line shows that the server has received both.
  reader.write("status\nstream read feed since=0 wait=300\n");
  reader.read_reply();
  writer.run("setblock 0 0 0 stone");
  writer.run(R"({"commands": ["say a", "say b"]})");
  EXPECT_EQ(get_field(reader.read_reply(), "data.next"), "2");
  reader.write("status\nstream read feed since=2 wait=300\n");
  reader.read_reply();
  writer.run("stop");
  EXPECT_EQ(get_field(reader.read_reply(), "data.next"), "2");
}

TEST_F(Streams, ASubscriberGetsALongReplayAndThenNewEventsInOrder) {
  Client writer = start();
  writer.run("stream create feed said");
  const std::string line = "say " + std::string(60'000, 'a');
  for (int index = 0; index < 50; ++index) writer.run(line);
  Client reader = connect();
  reader.run("subscribe stream=feed since=2");
  for (int sequence = 3; sequence <= 100; ++sequence) {
    if (sequence < 53) writer.run("say new");
    ASSERT_EQ(get_field(reader.read_json_line(), "sequence"), to_text(sequence));
  }
  writer.run(R"({"commands": ["stream remove feed", "stream create feed"]})");
  EXPECT_EQ(reader.read_line(), R"({"event":"stream.ended","stream":"feed","code":"unknown_stream"})");
}

TEST_F(Streams, KeepThePowerEventOfAnEditThatPrecedesAKill) {
  define("t/blocks/panel.json", R"({"power": {"nodes": [{"type": "producer", "watts": 70}]}})");
  define("t/blocks/lamp.json", R"({"power": {"nodes": [{"type": "consumer", "watts": 25}]}})");
  Client client = start();
  for (const char* line : {"setblock 0 0 0 t:panel", "setblock 1 0 0 t:lamp", "tick step",
                           "stream create feed power", "setblock 0 0 0 air"})
    client.run(line);
  client = start();
  client.run("tick step 2");
  EXPECT_EQ(client.query_field("stream read feed", "last"), "1");
  EXPECT_EQ(client.query_field("stream read feed", "events.0.powered"), "false");
}

TEST(RequestTransports, TheReplyIsOneLineOfJsonInTextModeAndOverRcon) {
  ServerFixture server;
  RconClient rcon(start_with_rcon(server, {"--frozen"}));
  ASSERT_TRUE(rcon.log_in());
  const std::string request = R"({"id": 1, "commands": ["getblock 0 0 0"]})";
  const std::string expected = R"({"id":1,"ok":true,"data":{"results":[{"block":"minecraft:air"}]}})";
  rcon.send_packet({1, 2, request});
  EXPECT_EQ(rcon.read_packet().body, expected);
  Client client = server.connect_raw();
  client.send_line(request);
  EXPECT_EQ(client.read_line(), expected);
  for (const char* command : {"reload", "save", "backup copy.db", "stop", "subscribe", "tick stop"}) {
    EXPECT_EQ(client.run_for_code(to_json(Object().with("commands", Array{Value(command)}))),
              "not_transactional")
        << command;
  }
}

}  // namespace
}  // namespace millwright
