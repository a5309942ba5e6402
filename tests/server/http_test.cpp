#include <future>
#include <map>

#include <gmock/gmock.h>

#include "server/http/http_server.hpp"
#include "server/server.hpp"

#include "support/http_client.hpp"

// Tests HTTP over raw sockets. The WebSocket and the viewer are tested with real clients in tests/viewer/.

namespace millwright {
namespace {

using testing::HasSubstr;

class HttpTest : public testing::Test, public ServerFixture {
protected:
  uint16_t start_http(const std::string& token = "sesame", std::vector<std::string> options = {}) {
    command_prefix = {"env", "MILLWRIGHT_API_TOKEN=" + token, "MILLWRIGHT_API_TOKENS=" + token_list};
    options.emplace_back("--frozen");
    return start_with_http(*this, std::move(options));
  }

  std::string token_list;
};

TEST_F(HttpTest, RunsRequestsAndLongPolls) {
  const uint16_t port = start_http();
  HttpClient client(port);
  const std::string request = "{\"id\": 1,\n \"commands\": [\"stream create feed\"]}";
  EXPECT_EQ(client.post_command(request).get_json_field("data.results.0.name"), "feed");
  auto poll =
      std::async(std::launch::async, [&] { return client.post_command("stream read feed since=0 wait=60"); });
  HttpClient(port).post_command("say hello");
  EXPECT_EQ(poll.get().get_json_field("data.events.0.text"), "hello");
}

/// Returns the samples keyed by name and labels, and checks that each follows the TYPE line of its metric.
std::map<std::string, double> parse_metric_samples(const std::string& text) {
  std::map<std::string, double> samples;
  std::string metric;
  for (const std::string_view line : split(std::string_view(text).substr(0, text.size() - 1), '\n')) {
    const auto words = split(line, ' ');
    if (line.starts_with("# TYPE ")) metric = words[2];
    if (line.starts_with('#')) continue;
    EXPECT_THAT(std::string(line),
                testing::MatchesRegex(
                    metric + R"((_bucket|_sum|_count)?(\{[a-z]+="[^"]*"(,le="[^"]*")?\})? [-+.e0-9]+)"));
    EXPECT_TRUE(samples.emplace(words[0], std::stod(std::string(words.back()))).second) << line;
  }
  return samples;
}

TEST_F(HttpTest, EachTokenHasItsOwnScope) {
  token_list = "read-only:reader, 1:guest,3:ad:min";
  HttpClient client(start_http());
  const auto run_with_token = [&](const std::string& token, const std::string& command) {
    const HttpTestResponse response =
        client.post_command(command, localhost_headers + "Authorization: Bearer " + token + "\r\n");
    return response.get_json_field("ok") == "true" ? "ok" : response.get_json_field("error.code");
  };
  for (const auto& [token, command, expected] : std::vector<std::array<std::string, 3>>{
           {"reader", "getblock 0 0 0", "ok"},
           {"reader", "setblock 0 0 0 stone", "permission_denied"},
           {"reader", R"({"commands": ["getblock 0 0 0"]})", "ok"},
           {"reader", R"({"commands": ["setblock 0 0 0 stone"]})", "permission_denied"},
           {"reader", R"({"client": "a", "sequence": 1, "commands": []})", "permission_denied"},
           {"guest", "help", "ok"},
           {"guest", "getblock 0 0 0", "permission_denied"},
           {"sesame", "setblock 0 0 0 stone", "ok"},
           {"sesame", "tick step 1", "permission_denied"},
           {"ad:min", "tick step 1", "ok"},
           {"ad:min", "stop", "permission_denied"},
           {"read-only:reader", "help", "bad_token"}}) {
    EXPECT_EQ(run_with_token(token, command), expected) << token << ": " << command;
  }
}

TEST(ApiTokens, AnInvalidEntryIsNamedByItsNumberAndNotItsSecret) {
  for (const char* entry : {"hidden", "5:hidden", "2:", "", "2:hidden 3:other", "3:first", "2:single"}) {
    EXPECT_THAT([&] { parse_api_tokens("single", std::string("2:first,") + entry); },
                testing::ThrowsMessage<std::runtime_error>(
                    testing::AllOf(HasSubstr("entry 2 "), testing::Not(HasSubstr("hidden")))));
  }
}

TEST_F(HttpTest, MetricsAndHealthNeedNoToken) {
  HttpClient client(start_http(""));
  connect().run("fill 0 0 0 2 2 2 stone");
  connect().run("tick step 40");
  EXPECT_EQ(client.send_get("/healthz").get_json_field("ok"), "true");
  HttpTestResponse metrics = client.send_get("/metrics");
  EXPECT_THAT(metrics.headers["content-type"], testing::StartsWith("text/plain; version=0.0.4"));
  ASSERT_TRUE(metrics.body.ends_with('\n'));
  const auto samples = parse_metric_samples(metrics.body);
  EXPECT_EQ(samples.at("millwright_blocks"), 27);
  EXPECT_EQ(samples.at("millwright_assemblies"), 0);
  EXPECT_EQ(samples.at("millwright_tick_duration_seconds_count"), 40);
  EXPECT_EQ(samples.at(R"(millwright_tick_phase_duration_seconds_bucket{phase="power",le="+Inf"})"), 40);
  EXPECT_LE(samples.at(R"(millwright_tick_duration_seconds_bucket{le="0.0001"})"),
            samples.at(R"(millwright_tick_duration_seconds_bucket{le="0.05"})"));
  EXPECT_GE(samples.at("millwright_commit_duration_seconds_count"), 2);
}

TEST_F(HttpTest, ConsoleIsDisabledWithoutApiToken) {
  HttpClient client(start_http(""));
  EXPECT_EQ(client.post_command("status", localhost_headers + "Authorization: Bearer \r\n")
                .get_json_field("error.code"),
            "api_off");
  EXPECT_EQ(client.send_get("/console?token=").get_json_field("error.code"), "api_off");
  EXPECT_EQ(client.send_get("/view?token=").status, 401);
}

TEST_F(HttpTest, APostedCommandRunsAtLevelTwoAndIsSavedBeforeItsReply) {
  HttpClient client(start_http());
  EXPECT_EQ(client.post_command("setblock 1 0 0 dirt", localhost_headers).status, 401);
  EXPECT_EQ(client.post_command("setblock 1 0 0 dirt", localhost_headers + "Authorization: Bearer sesam\r\n")
                .status,
            401);
  EXPECT_EQ(client.post_command("tick step").get_json_field("error.code"), "permission_denied");
  EXPECT_EQ(client.post_command("subscribe").get_json_field("error.code"), "unavailable");
  EXPECT_EQ(client.post_command("say one\nsetblock 1 0 0 dirt").get_json_field("error.code"), "usage");
  EXPECT_EQ(client.send_get("/command", authorized_headers).headers["allow"], "POST");
  EXPECT_EQ(client.post_command("[\n\"setblock\", 0, 0, 0,\n\"stone\"]\r\n").get_json_field("data.changed"),
            "1");
  EXPECT_EQ(start().query_integer("status", "blocks"), 1);
}

TEST_F(HttpTest, AWebSocketSubscriberGetsEveryEventOfABurstInOrder) {
  // 9 MB is more than the socket's buffers hold, and more than pauses a client.
  constexpr int event_count = 150;
  std::string lines;
  for (int index = 0; index < event_count; ++index)
    lines += "say " + to_text(index) + ' ' + std::string(60'000, 'x') + '\n';
  define("t/function/burst.mcfunction", lines);
  HttpClient client(start_http());
  ASSERT_EQ(client.upgrade_to_websocket(), 101);
  // Frames of under 126 bytes, with a masking key of zero.
  for (const std::string line : {"subscribe said", "function t:burst", "status"})
    client.write(std::string{'\x81', static_cast<char>(0x80U | line.size()), 0, 0, 0, 0} + line);
  const auto read_message = [&] {
    const auto read_byte = [&] { return size_t{static_cast<unsigned char>(client.read(1)[0])}; };
    read_byte();
    size_t size = read_byte();
    if (size == 126) {
      size = read_byte() << 8U;
      size |= read_byte();
    }
    return client.read(size);
  };
  EXPECT_THAT(read_message(), HasSubstr("\"ok\":true"));
  for (int index = 0; index < event_count; ++index)
    ASSERT_THAT(read_message().substr(0, 60), HasSubstr("\"text\":\"" + to_text(index) + ' '));
  EXPECT_THAT(read_message(), HasSubstr("\"ok\":true"));
  EXPECT_THAT(read_message(), HasSubstr("late_ticks"));
}

TEST_F(HttpTest, DisallowedHostsAndOriginsAreRejected) {
  HttpClient client(start_http("sesame", {"--http-host", "Mill.example"}));
  const auto get_status = [&](const std::string& host, const std::string& origin = "") {
    return client
        .send_get("/healthz", "Host: " + host + (origin.empty() ? "" : "\r\nOrigin: " + origin) + "\r\n")
        .status;
  };
  for (const char* host : {"localhost:9", "127.0.0.1", "[::1]:80", "MILL.example:443"})
    EXPECT_EQ(get_status(host), 200) << host;
  for (const char* host : {"example.org", "localhost.example.org", "127.0.0.1.example.org", "192.0.2.1"})
    EXPECT_EQ(get_status(host), 403) << host;
  EXPECT_EQ(get_status("localhost:9", "http://localhost:9"), 200);
  EXPECT_EQ(get_status("localhost:9", "https://mill.example"), 200);
  for (const char* origin : {"http://localhost:10", "http://example.org", "null"})
    EXPECT_EQ(get_status("localhost:9", origin), 403) << origin;
  EXPECT_EQ(client.post_command("setblock 0 0 0 stone", authorized_headers + "Origin: http://example.org\r\n")
                .status,
            403);
  EXPECT_EQ(connect().query_integer("status", "blocks"), 0);
}

TEST_F(HttpTest, OversizedOrMalformedRequestsGetSpecificStatusCodes) {
  const uint16_t port = start_http();
  EXPECT_EQ(HttpClient(port).post_command(std::string(1'000'000, 'a')).status, 413);
  EXPECT_EQ(HttpClient(port)
                .send_get("/", localhost_headers + "Cookie: " + std::string(20'000, 'a') + "\r\n")
                .status,
            431);
  EXPECT_EQ(HttpClient(port).send_get("/../world.db").status, 404);
  HttpClient malformed_client(port);
  malformed_client.write("setblock 0 0 0 stone\r\n\r\n");
  EXPECT_THAT(malformed_client.read_to_end(), HasSubstr("400 Bad Request"));
}

TEST_F(HttpTest, HeadAndExpectContinueAreSupported) {
  HttpClient client(start_http());
  client.write("HEAD /healthz HTTP/1.1\r\n" + localhost_headers + "\r\n");
  EXPECT_EQ(client.read_response(false).headers["content-length"], "12");
  client.write("POST /command HTTP/1.1\r\n" + authorized_headers +
               "Expect: 100-continue\r\nContent-Length: 6\r\n\r\n");
  EXPECT_EQ(client.read_response(false).status, 100);
  client.write("status");
  EXPECT_EQ(client.read_response().get_json_field("data.tick"), "0");
}

TEST_F(HttpTest, ConnectionLimitEvictsUnauthenticatedClientsThenRejectsNewOnes) {
  const uint16_t port = start_http();
  HttpClient unauthenticated_client(port);
  std::deque<HttpClient> websocket_clients;
  while (websocket_clients.size() < HttpOptions().max_connections)
    ASSERT_EQ(websocket_clients.emplace_back(port).upgrade_to_websocket(), 101);
  EXPECT_EQ(unauthenticated_client.read_to_end(), "");
  EXPECT_EQ(HttpClient(port).read_to_end(), "");
  EXPECT_EQ(process->terminate(SIGTERM), 0);
}

TEST_F(HttpTest, AnAbandonedLongPollEnds) {
  const uint16_t port = start_http();
  HttpClient(port).post_command("stream create feed");
  const std::string command = "stream read feed wait=300";
  const std::string request = "POST /command HTTP/1.1\r\n" + authorized_headers +
                              "Content-Length: " + to_text(command.size()) + "\r\n\r\n" + command;
  HttpClient half_closed_client(port);
  half_closed_client.write(request);
  shutdown(half_closed_client.get_descriptor(), SHUT_WR);
  EXPECT_EQ(half_closed_client.read_response().get_json_field("data.next"), "0");
  for (size_t index = 0; index <= HttpOptions().max_connections; ++index) {
    HttpClient client(port);
    // The reply shows that the server has accepted the connection.
    ASSERT_EQ(client.post_command("status").status, 200) << index;
    client.write(request);
  }
}

TEST_F(HttpTest, UnresponsiveConnectionsTimeOut) {
  ServerRuntime server({.world = world});
  const HttpServer http_server(server,
                               {.api_tokens = {{"sesame"}}, .timeout = std::chrono::milliseconds(300)});
  HttpClient stalled_client(http_server.get_port());
  HttpClient unresponsive_client(http_server.get_port());
  stalled_client.write("GET /healthz HT");
  // The request is complete before the server runs, so it cannot time out.
  unresponsive_client.send_upgrade_request();
  auto server_future = std::async(std::launch::async, [&] { server.run(); });
  EXPECT_NO_THROW(EXPECT_EQ(unresponsive_client.read_response(false).status, 101);
                  EXPECT_EQ(stalled_client.read_to_end(), ""); unresponsive_client.read_to_end());
  server.get_loop().post([&] { server.stop(); });
  server_future.get();
}

}  // namespace
}  // namespace millwright
