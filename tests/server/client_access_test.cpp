// Tests how a client identifies a world, and the second socket.

#include <filesystem>
#include <set>

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "support/server_fixture.hpp"

namespace millwright {
namespace {

class ClientAccess : public testing::Test, public ServerFixture {
protected:
  using Identity = std::pair<std::string, std::string>;

  /// Returns `world_id` and `epoch`.
  static Identity query_identity(Client client) {
    return {client.query_field("status", "world_id"), client.query_field("status", "epoch")};
  }

  std::string shared_path = directory / "shared.sock";
};

TEST_F(ClientAccess, TheIdentitySurvivesAKillAndIsNotInTheDigest) {
  const Identity identity = query_identity(start());
  EXPECT_EQ(query_identity(start()), identity);
  EXPECT_EQ(query_identity(start({"--frozen", "--accept-data-loss"})), identity);
  ServerFixture other;
  EXPECT_NE(query_identity(other.start()).first, identity.first);
  EXPECT_EQ(other.connect().query_field("digest", "digest"), connect().query_field("digest", "digest"));
  EXPECT_EQ(run_millwright({"--version"}).output,
            "millwright " + connect().query_field("status", "version") + '\n');
}

TEST_F(ClientAccess, EachReturnToAnEarlierStateStartsANewEpoch) {
  const std::string backup_path = directory / "backup.db";
  const Identity original = query_identity(start());
  connect().run("backup " + backup_path);
  std::set<std::string> epochs{original.second};
  const auto expect_new_epoch = [&](const std::vector<std::string>& options) {
    const Identity identity = query_identity(start(options));
    EXPECT_EQ(identity.first, original.first);
    EXPECT_TRUE(epochs.insert(identity.second).second);
    EXPECT_EQ(query_identity(start()), identity);
    connect().run("stop");
    EXPECT_EQ(process->wait(), 0);
  };
  for (int attempt = 0; attempt < 2; ++attempt) {
    process.reset();
    ASSERT_EQ(run_millwright({"restore", backup_path, world}).status, 0);
    expect_new_epoch({"--frozen"});
  }
  std::filesystem::copy_file(backup_path, world + "/world.db",
                             std::filesystem::copy_options::overwrite_existing);
  expect_new_epoch({"--frozen"});

  start().run("setblock 0 0 0 stone");
  process.reset();
  std::filesystem::remove(world + "/world.db-wal");
  expect_new_epoch({"--frozen", "--accept-data-loss"});
}

TEST_F(ClientAccess, TheSharedSocketHasItsOwnGroupAndLevel) {
  struct stat file_status {};
  for (const bool has_group : {false, true}) {
    std::vector<std::string> options{"--frozen", "--shared-socket", shared_path};
    if (has_group)
      options.insert(options.end(),
                     {"--shared-socket-group", to_text(getegid()), "--shared-socket-level", "3"});
    start(options);
    ASSERT_EQ(stat(shared_path.c_str(), &file_status), 0);
    EXPECT_EQ(file_status.st_mode & 0777U, has_group ? 0660U : 0600U);
    Client client(connect_unix(shared_path));
    client.run("format json");
    EXPECT_EQ(client.run_for_code("setblock 0 0 0 stone"), "ok");
    EXPECT_EQ(client.run_for_code("tick step 1"), has_group ? "ok" : "permission_denied");
    EXPECT_EQ(client.run_for_code("stop"), "permission_denied");
  }
  ASSERT_EQ(stat(get_default_socket_path(world).c_str(), &file_status), 0);
  EXPECT_EQ(file_status.st_mode & 0777U, 0600U);
  connect().run("stop");
  EXPECT_FALSE(std::filesystem::exists(shared_path));
}

TEST_F(ClientAccess, InvalidSharedSocketOptionsPreventTheStart) {
  for (const auto& [options, message] : std::map<std::vector<std::string>, std::string>{
           {{"--shared-socket-group", "0"}, "no path"},
           {{"--shared-socket", shared_path, "--shared-socket-group", "no such group"}, "there is no group"},
           {{"--shared-socket", world + "/./console.sock"}, "the same path"}}) {
    EXPECT_EQ(launch(options).wait(), 1);
    EXPECT_THAT(read_log(), testing::HasSubstr(message));
  }
}

}  // namespace
}  // namespace millwright
