#include <gmock/gmock.h>

#include "simulation/client_logs.hpp"

#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// A chest with 5 gold at the origin, and a structure whose hook places glass above it.
class Requests : public testing::Test, public SimulationFixture {
protected:
  Requests() {
    define(SourceKind::block, "t:chest", R"({"store": {"capacity": 10}})");
    define(SourceKind::function, "t:mark", "setblock ~ ~1 ~ glass");
    define(SourceKind::function, "t:half",
           "setblock 5 0 0 stone\nsetblock 5 0 0 sand if=air\nexpect total == 9 run store get 0 0 0");
    define(SourceKind::function, "t:wait", "tick step");
    define(SourceKind::multiblock, "t:m",
           R"({"layers": ["D"], "keys": {"D": "dirt"}, "hooks": {"on_formed": "t:mark"}})");
    reload();
    run("setblock 0 0 0 t:chest");
    run("store add 0 0 0 t:gold 5");
    record_events("");
  }

  Value send_request(const std::string& line) {
    const std::string reply = run_for_reply(line);
    EXPECT_EQ(reply.find('\n'), reply.size() - 1) << reply;
    return parse_json(reply).value.value();
  }
  /// Returns the error code of a request that must change nothing, followed by its `index` if it has one.
  std::string send_failing_request(const std::string& line) {
    const Hash digest = get_simulation().digest();
    events.clear();
    const Value reply = send_request(line);
    EXPECT_EQ(get_simulation().digest(), digest) << line;
    EXPECT_THAT(events, IsEmpty()) << line;
    const Value* error = reply.find("error");
    if (error == nullptr) return "ok";
    return get_field(*error, "code") + (error->find("index") ? " " + get_field(*error, "index") : "");
  }
  static std::string format_take_request(int64_t sequence, int amount, const std::string& client = "game") {
    const Array command{"store", "take", 0, 0, 0, "t:gold", amount, "exact=true"};
    return to_json(Object()
                       .with("client", client)
                       .with("sequence", sequence)
                       .with("memo", Object().with("amount", amount))
                       .with("commands", Array{Value(command)}));
  }
};

TEST_F(Requests, CommandsSeeEarlierCommandsAndHooksRunAfterTheLast) {
  const Value reply = send_request(
      R"({"id": [7], "by": "alice", "commands": ["setblock 2 0 0 dirt", ["getblock", 2, 0, 0], "getblock 2 1 0"]})");
  EXPECT_EQ(to_json(reply),
            R"({"id":[7],"ok":true,"data":{"results":[{"changed":1,"previous":"minecraft:air"},)"
            R"({"block":"minecraft:dirt"},{"block":"minecraft:air"}]}})");
  EXPECT_EQ(query_field("getblock 2 1 0", "block"), "minecraft:glass");
  EXPECT_EQ(get_field(events.at(0), "by"), "alice");
  EXPECT_EQ(query_field("multiblock instances", "instances.0.formed_by"), "alice");
}

TEST_F(Requests, AFailureRollsBackEveryCommandAndNamesItsIndex) {
  const auto send_after_changes = [&](const std::string& command) {
    return send_failing_request(
        R"({"commands": ["store take 0 0 0 t:gold 2", "setblock 2 0 0 dirt", "say hello", ")" + command +
        R"("]})");
  };
  EXPECT_EQ(send_after_changes("setblock 2 0 0 stone if=air"), "precondition_failed 3");
  EXPECT_EQ(send_after_changes("store take 0 0 0 t:gold 4 exact=true"), "insufficient 3");
  EXPECT_EQ(send_after_changes("function t:half"), "expectation_failed 3")
      << "if= keeps its meaning in a function";
  EXPECT_EQ(send_after_changes("nonsense"), "unknown_command 3");
  for (const char* command : {"tick step", "tick unfreeze", "function t:wait", "format json"})
    EXPECT_EQ(send_after_changes(command), "not_transactional 3") << command;
  EXPECT_THAT(log, IsEmpty());
}

TEST_F(Requests, ADryRunGivesTheResultsAndChangesNothing) {
  const std::string line =
      R"({"dry_run": true, "commands": ["store take 0 0 0 t:gold 9", "setblock 2 0 0 dirt"]})";
  EXPECT_EQ(send_failing_request(line), "ok");
  EXPECT_EQ(get_field(send_request(line), "data.results.0.moved"), "5");
}

TEST_F(Requests, ExactMovesAllOrNothingOutsideARequestToo) {
  run("setblock 1 0 0 t:chest");
  EXPECT_EQ(run_for_code("store add 0 0 0 t:gold 6 exact=true"), "insufficient");
  EXPECT_EQ(try_run("store move 0 0 0 1 0 0 t:gold 6 exact=true").error().message(),
            "Only 5 of 6 t:gold can be moved, and exact is true");
  EXPECT_EQ(query_field("store move 0 0 0 1 0 0 t:gold 5 exact=true", "moved"), "5");
}

TEST_F(Requests, AMalformedRequestIsRefusedBeforeAnyCommandRuns) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"commands": ["setblock 2 0 0 dirt")", "invalid_json"},
      {R"({"commands": [], "commands": []})", "invalid_json"},
      {"{}", "invalid_request"},
      {R"({"commands": "status"})", "invalid_request"},
      {R"({"commands": ["setblock 2 0 0 dirt", 5]})", "invalid_request 1"},
      {R"({"commands": [["say", null]]})", "invalid_json 0"},
      {R"({"commands": ["setblock 2 0 0 dirt"], "dryrun": true})", "invalid_request"},
      {R"({"commands": [], "dry_run": 1})", "invalid_request"},
      {R"({"commands": [], "client": "game"})", "invalid_request"},
      {R"({"commands": [], "client": "game", "sequence": 0})", "invalid_request"},
      {R"({"commands": [], "by": ")" + std::string(256, 'a') + R"("})", "too_large"},
      {R"({"commands": [], "memo": ")" + std::string(max_line_bytes, 'a') + R"("})", "too_large"}};
  for (const auto& [line, expected] : cases)
    EXPECT_EQ(send_failing_request(line), expected) << line.substr(0, 80);
  EXPECT_EQ(get_field(send_request(R"({"id": "a"})"), "id"), "a");
}

TEST_F(Requests, EachCommandNeedsItsPermission) {
  caller.is_read_only = true;
  EXPECT_EQ(send_failing_request(R"({"commands": ["getblock 0 0 0", "say hello"]})"), "permission_denied 1");
  EXPECT_EQ(send_failing_request(format_take_request(1, 1)), "permission_denied");
  caller = Caller(1);
  EXPECT_EQ(send_failing_request(format_take_request(1, 1)), "permission_denied");
}

TEST_F(Requests, ARepeatedSequenceNumberReplaysItsReplyAfterARestart) {
  const Value success = send_request(format_take_request(1, 3));
  const Value failure = send_request(format_take_request(2, 3));
  run("store add 0 0 0 t:gold 5");
  restart();
  EXPECT_EQ(to_json(send_request(format_take_request(1, 3))),
            to_json(Object(*success.get<Object>()).with("replayed", true)));
  EXPECT_EQ(to_json(send_request(format_take_request(2, 3))),
            to_json(Object(*failure.get<Object>()).with("replayed", true)));
  EXPECT_EQ(query_field("store get 0 0 0", "total"), "7");
  EXPECT_EQ(send_failing_request(format_take_request(2, 1)), "sequence_conflict");
  EXPECT_EQ(send_failing_request(format_take_request(4, 1)), "sequence_gap");
  EXPECT_EQ(query_field("client info game", "sequence"), "2");
  EXPECT_EQ(query_field("client info other", "sequence"), "0");
  EXPECT_EQ(
      to_json(*run("client log game since=1").find("requests")),
      to_json(Array{Value(
          Object().with("sequence", 2).with("memo", Object().with("amount", 3)).with("reply", failure))}));
}

TEST_F(Requests, AnAcknowledgementFreesTheLogAndRollsBackWithItsRequest) {
  for (int sequence = 1; sequence <= 3; ++sequence)
    EXPECT_EQ(send_failing_request(format_take_request(sequence, 9)), "insufficient 0");
  EXPECT_EQ(send_failing_request(R"({"commands": ["client ack game 3", "client ack game 4"]})"),
            "sequence_gap 1");
  run("client ack game 2");
  restart();
  EXPECT_EQ(send_failing_request(format_take_request(2, 9)), "sequence_expired");
  EXPECT_EQ(query_field("client log game", "requests.0.sequence"), "3");
  send_request(R"({"client": "game", "sequence": 4, "dry_run": true, "commands": []})");
  send_request(R"({"client": "game", "sequence": 4, "commands": ["client ack game 3"]})");
  EXPECT_THAT((std::vector{query_field("client info game", "sequence"),
                           query_field("client info game", "acknowledged")}),
              ElementsAre("4", "3"));
  run("client remove game");
  restart();
  EXPECT_EQ(query_field("client list", "total"), "0");
}

TEST_F(Requests, NewRequestsAreRefusedAtEachLimitOfTheLogs) {
  ClientLogs& logs = get_simulation().get_system<ClientLogs>();
  for (int64_t index = 0; index < ClientLogs::max_requests_per_client; ++index)
    logs.append_request("game", {"", "null", "{}"});
  const std::string next = format_take_request(ClientLogs::max_requests_per_client + 1, 1);
  EXPECT_EQ(send_failing_request(next), "log_full");
  run("client ack game 1");
  EXPECT_EQ(get_field(send_request(next), "ok"), "true");

  logs.append_request("large", {"", std::string(ClientLogs::max_bytes_per_client, ' '), "{}"});
  EXPECT_EQ(send_failing_request(format_take_request(2, 1, "large")), "log_full");
  while (logs.get_clients().size() < ClientLogs::max_client_count)
    logs.append_request(to_text(logs.get_clients().size()), {});
  EXPECT_EQ(send_failing_request(format_take_request(1, 1, "new")), "too_large");
}

TEST_F(Requests, NoRequestCanMakeItsOwnLogUnreadable) {
  const auto send_logged = [&](int sequence, const char* command) {
    return send_failing_request(to_json(
        Object().with("client", "game").with("sequence", sequence).with("commands", Array{Value(command)})));
  };
  // Each reply holds the previous one.
  int sequence = 1;
  while (sequence < 20 && send_logged(sequence, "client log game") == "ok") ++sequence;
  EXPECT_EQ(send_logged(sequence, "client log game"), "too_large");
  EXPECT_EQ(send_logged(++sequence, "client remove game"), "not_transactional 0");
  restart();
  EXPECT_EQ(query_field("client info game", "sequence"), to_text(sequence));
}

}  // namespace
}  // namespace millwright
