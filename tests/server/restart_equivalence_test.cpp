#include <set>

#include <gtest/gtest.h>

#include "core/containers.hpp"
#include "millwright/events.hpp"
#include "server/random_workload.hpp"

#include "support/server_fixture.hpp"
#include "support/test_size.hpp"

namespace millwright {
namespace {

struct ServerReplica {
  ServerFixture server;
  std::optional<Client> client;

  void start() {
    client.emplace(server.start());
    client->run("subscribe");
  }
  /// Returns the next reply and its events as JSON, without transient fields.
  std::string read_reply_and_events(bool has_ticked) {
    const Value reply = client->read_reply();
    return to_json(remove_transient_fields(Array{reply, std::exchange(client->events, {})}, has_ticked));
  }
};

/// Checks that every assembly member is an existing multiblock or assembly that belongs to exactly one
/// assembly.
void expect_consistent_assemblies(Client& client) {
  std::map<std::string, std::set<std::string>> members;
  const Value instance_list = client.run("multiblock instances");
  for (const Value& instance : *instance_list.find("instances")->get<Array>()) {
    std::vector<std::string> core;
    for (const Value& coordinate : *instance.find("core")->get<Array>()) core.push_back(to_json(coordinate));
    const Value data = client.run("assembly members " + join(core, " "));
    if (data.find("assembly")->is_null()) continue;
    std::string member = "multiblock " + get_field(instance, "id");
    Array levels = *data.find("assembly")->find("parents")->get<Array>();
    levels.insert(levels.begin(), *data.find("assembly"));
    for (const Value& level : levels) {
      members[get_field(level, "id")].insert(member);
      const auto lists_member = [&](const Member& role) {
        return std::ranges::any_of(*role.value.get<Array>(),
                                   [&](const Value& id) { return member.ends_with(' ' + to_json(id)); });
      };
      EXPECT_TRUE(std::ranges::any_of(level.find("roles")->get<Object>()->members, lists_member)) << member;
      member = "assembly " + get_field(level, "id");
    }
  }
  const Value assemblies = client.run("assembly list");
  for (const Value& assembly : *assemblies.find("assemblies")->get<Array>()) {
    EXPECT_EQ(to_text(members[get_field(assembly, "id")].size()), get_field(assembly, "members"));
  }
}

TEST(RestartEquivalence, RandomlyKilledServerMatchesUninterruptedServer) {
  std::set<std::string> observed_event_kinds;
  for (int seed = 0; seed < select_test_size(4, 100); ++seed) {
    Random random(seed);
    RandomCommandGenerator commands(random);
    std::array<ServerReplica, 2> replicas;
    const auto define_pack_file = [&](const std::string& path, const std::string& text) {
      for (ServerReplica& replica : replicas) replica.server.define("minecraft/" + path, text);
    };
    bool has_ticked = true;
    const auto run_and_compare = [&](const std::string& line) {
      for (ServerReplica& replica : replicas) replica.client->send_line(line);
      const std::array outputs{replicas[0].read_reply_and_events(has_ticked),
                               replicas[1].read_reply_and_events(has_ticked)};
      const size_t mismatch_index = std::ranges::mismatch(outputs[0], outputs[1]).in1 - outputs[0].begin();
      const size_t excerpt_start = mismatch_index - std::min<size_t>(mismatch_index, 200);
      EXPECT_EQ(outputs[0].substr(excerpt_start, 400), outputs[1].substr(excerpt_start, 400))
          << "seed " << seed << ": " << line;
      for (const std::string_view kind : get_enum_names(EventKind{})) {
        if (outputs[0].find(kind) != std::string::npos) observed_event_kinds.emplace(kind);
      }
    };
    for (const auto& [path, versions] : workload_pack_files) define_pack_file(path, versions[0]);
    for (ServerReplica& replica : replicas) replica.start();
    run_and_compare("say begin");

    for (int step = 0; step < select_test_size(500, 1000) && !HasFailure(); ++step) {
      if (random.next_bool(4)) {
        const auto [path, versions] = random.choose(workload_pack_files);
        define_pack_file(path, random.choose(versions));
        run_and_compare("reload");
      }
      if (random.next_bool(20)) {
        const std::string request = commands.generate_failing_request();
        Client& client = *replicas[random.next_int(0, 1)].client;
        EXPECT_NE(client.run_for_code(request), "ok") << request;
        EXPECT_TRUE(client.events.empty()) << request;
      }
      const std::string command = commands.generate_mutation();
      SCOPED_TRACE("step " + to_text(step) + ": " + command);
      run_and_compare(command);
      has_ticked |= command.starts_with("tick");
      if (random.next_bool(4)) {
        replicas[1].start();
        has_ticked = false;
      }
      run_and_compare("digest");
      run_and_compare(commands.generate_query());
      if (has_ticked) run_and_compare(commands.generate_power_query());
      if (step % 25 == 0) expect_consistent_assemblies(*replicas[1].client);
    }
  }
  EXPECT_EQ(observed_event_kinds.size(), get_enum_names(EventKind{}).size())
      << "the workloads emitted only these event kinds: " << join(observed_event_kinds);
}

}  // namespace
}  // namespace millwright
