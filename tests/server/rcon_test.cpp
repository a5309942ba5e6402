#include "server/rcon.hpp"

#include <future>

#include <gmock/gmock.h>

#include "server/server.hpp"

#include "support/rcon_client.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;

class RconTest : public testing::Test, public ServerFixture {
protected:
  uint16_t start_rcon() { return start_with_rcon(*this, {"--frozen"}); }
};

TEST_F(RconTest, TheNpmClientLogsInAndRunsCommandsAtLevelThree) {
  const std::string project_directory = SOURCE_DIR "/tests/server/rcon_client";
  if (!std::filesystem::exists(project_directory + "/node_modules"))
    GTEST_SKIP() << "run `npm ci` in " << project_directory;
  const std::string port = to_text(start_rcon());
  Process node({"node", project_directory + "/session.js", port, "sésame", "setblock 0 0 0 stone",
                "/tick step 3", "say héllo", "stop", "subscribe"});
  EXPECT_EQ(node.wait(), 0);
  EXPECT_THAT(
      node.read_output(),
      testing::MatchesRegex("Changed 1 block.*\nNow at tick 3\nhéllo\n.*level 4.*\n.*cannot carry events\n"));
  Process unauthorized_client({"node", project_directory + "/session.js", port, "sesame", "status"});
  EXPECT_NE(unauthorized_client.wait(), 0);
  EXPECT_THAT(unauthorized_client.read_output(), HasSubstr("Authentication failed"));
}

TEST_F(RconTest, LongReplyIsSplitAtUtf8BoundariesAndEndMarkerIsAnsweredLast) {
  RconClient client(start_rcon());
  ASSERT_TRUE(client.log_in());
  std::string text = "x";
  while (text.size() < 20'000) text += "é€𝄞";
  for (const Packet& packet : {Packet{1, 2, "save"}, Packet{2, 2, "say " + text}, Packet{3, 0, ""}})
    client.send_packet(packet);
  EXPECT_EQ(client.read_packet(), (Packet{1, 0, "Saved at tick 0"}));
  std::string joined;
  Packet response = client.read_packet();
  for (; response.id == 2; response = client.read_packet()) {
    EXPECT_TRUE(is_utf8(response.body));
    joined += response.body;
    EXPECT_LE(response.body.size(), 4099);
    EXPECT_TRUE(response.body.size() >= 4096 || joined == text);
  }
  EXPECT_EQ(joined, text);
  EXPECT_EQ(response, (Packet{3, 0, ""}));
}

TEST_F(RconTest, HelpFitsOnePacket) {
  RconClient client(start_rcon());
  ASSERT_TRUE(client.log_in());
  client.send_packet({1, 2, "help"});
  const std::string body = client.read_packet().body;
  EXPECT_LE(body.size() + 14, 4096);
  EXPECT_THAT(body, testing::AllOf(HasSubstr("area channel|create|"), HasSubstr("`help COMMAND`")));
}

TEST_F(RconTest, CommandsRequireLoginAndEachConnectionGetsOneAttempt) {
  const uint16_t port = start_rcon();
  RconClient unauthenticated_client(port);
  RconClient retrying_client(port);
  RconClient malformed_client(port);
  unauthenticated_client.send_packet({1, 2, "setblock 0 0 0 stone"});
  retrying_client.send_packet({1, 3, ""});
  retrying_client.send_packet({2, 3, "sésame"});
  malformed_client.write("GET / HTTP/1.1\r\n\r\n");
  for (RconClient* client : {&unauthenticated_client, &retrying_client}) {
    EXPECT_EQ(client->read_packet().id, -1);
    EXPECT_EQ(client->read_to_end(), "");
  }
  EXPECT_EQ(malformed_client.read_to_end(), "");
  EXPECT_EQ(connect().query_integer("status", "blocks"), 0);
}

TEST_F(RconTest, RconIsDisabledWithoutPassword) {
  command_prefix = {"env", "MILLWRIGHT_RCON_PASSWORD="};
  const uint16_t port = get_local_port(listen_tcp("127.0.0.1", 0));
  start({"--rcon-port", to_text(port)});
  EXPECT_THAT(read_log(), HasSubstr("RCON is off"));
  EXPECT_NO_THROW(listen_tcp("127.0.0.1", port));
}

TEST_F(RconTest, ConnectionLimitEvictsUnauthenticatedClientsThenRejectsNewOnes) {
  const uint16_t port = start_rcon();
  RconClient unauthenticated_client(port);
  std::deque<RconClient> authenticated_clients;
  while (authenticated_clients.size() < RconOptions().max_connections)
    ASSERT_TRUE(authenticated_clients.emplace_back(port).log_in());
  EXPECT_EQ(unauthenticated_client.read_to_end(), "");
  EXPECT_EQ(RconClient(port).read_to_end(), "");
  authenticated_clients.front().send_packet({1, 2, "say still here"});
  EXPECT_EQ(authenticated_clients.front().read_packet().body, "still here");
}

TEST_F(RconTest, IdleConnectionsAreClosed) {
  using std::chrono::milliseconds;
  ServerRuntime server({.world = world});
  FileDescriptor listener = listen_tcp("127.0.0.1", 0);
  RconClient unauthenticated_client(get_local_port(listener));
  RconClient authenticated_client(get_local_port(listener));
  authenticated_client.send_packet({7, 3, "pw"});
  server.ready_callbacks.emplace_back([&] {
    const RconOptions options{
        .password = "pw", .login_timeout = milliseconds(300), .idle_timeout = milliseconds(10)};
    server.get_loop().add_listener(
        std::move(listener),
        create_rcon_protocol_factory(server.get_loop(), server.get_session_manager(), options));
  });
  auto server_future = std::async(std::launch::async, [&] { server.run(); });
  EXPECT_NO_THROW(EXPECT_EQ(authenticated_client.read_packet().id, 7); authenticated_client.read_to_end();
                  unauthenticated_client.read_to_end());
  server.get_loop().post([&] { server.stop(); });
  server_future.get();
}

}  // namespace
}  // namespace millwright
