// Long work must not block the clock or other clients. Each test keeps the work from finishing until the
// others have made progress, so it asserts an order of events and no duration.

#include <csignal>
#include <fstream>
#include <future>

#include <boost/asio/io_context.hpp>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "server/server.hpp"

#include "support/server_fixture.hpp"

namespace millwright {
namespace {

class FairnessTest : public testing::Test, public ServerFixture {
protected:
  ~FairnessTest() override {
    server.get_loop().post([this] { server.stop(); });
  }

  void start_server() {
    serving = std::async(std::launch::async, [this] { server.run(); });
    ASSERT_TRUE(wait_until([&] { return std::filesystem::exists(get_default_socket_path(world)); }));
  }

  /// Expects ticks and another client's commits while `waiting` has no reply.
  void expect_progress_before_reply(const Client& waiting) {
    Client other = connect();
    const int64_t tick = other.query_integer("status", "tick");
    EXPECT_TRUE(wait_until([&] { return other.query_integer("status", "tick") >= tick + 3; }));
    EXPECT_EQ(other.run_for_code("setblock 0 99 0 stone"), "ok");
    EXPECT_FALSE(waiting.has_input());
  }

  /// Runs `action` on the server's thread, and returns its result.
  template <class Action>
  auto run_on_loop(Action action) {
    const auto task = std::make_shared<std::packaged_task<decltype(action())()>>(std::move(action));
    auto result = task->get_future();
    server.get_loop().post([task] { (*task)(); });
    return result.get();
  }

  /// Blocks `worker` until the returned promise is destroyed.
  static std::promise<void> block_worker(Worker& worker) {
    std::promise<void> gate;
    worker.add_job([opened = gate.get_future().share()] { opened.wait(); });
    return gate;
  }
  Worker& get_read_worker() { return server.get_task_scheduler().get_read_worker(); }

  static std::map<int, sighandler_t> get_signal_handlers() {
    std::map<int, sighandler_t> handlers;
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ}) {
      struct sigaction action {};
      sigaction(signal, nullptr, &action);
      handlers[signal] = action.sa_handler;
    }
    return handlers;
  }

  const std::map<int, sighandler_t> initial_handlers = get_signal_handlers();
  ServerRuntime server{{.world = world}};
  std::future<void> serving;
};

TEST_F(FairnessTest, TicksAndOtherClientsProceedInTheMiddleOfALongRead) {
  const std::string fifo = directory / "fifo";
  check_syscall(mkfifo(fifo.c_str(), 0600), "mkfifo");
  const SnapshotRead read_fifo = [fifo] {
    std::string word;
    std::ifstream(fifo) >> word;
    return Value(Object().with("word", word));
  };
  server.commands().add({.syntax = "block_on_fifo",
                         .access = Access::read_only,
                         .run = [=](Call&) { return read_fifo(); },
                         .is_long_running = [](const Call&) { return true; },
                         .take_snapshot = [=](Call&) { return SnapshotRead(read_fifo); }});
  start_server();
  Client reader = connect();
  reader.send_line("block_on_fifo");
  {
    // Opening returns once the handler has opened the other end.
    std::ofstream output(fifo);
    expect_progress_before_reply(reader);
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "there is a child process";
    output << "done\n";
  }
  EXPECT_EQ(get_field(reader.read_reply(), "data.word"), "done");
}

TEST_F(FairnessTest, ReloadsAndBuiltInLongReadsRunOutsideTheLoop) {
  start_server();
  Client client = connect();
  client.run("fill 0 0 0 99 9 99 stone");
  for (const std::string line : {"reload", "multiblock export 0 0 0 99 99 99", "getblocks 0 0 0 99 99 99",
                                 "multiblock instances limit=5000"}) {
    SCOPED_TRACE(line);
    {
      const auto gate = block_worker(line == "reload" ? server.get_worker() : get_read_worker());
      client.send_line(line);
      expect_progress_before_reply(client);
    }
    EXPECT_EQ(get_field(client.read_reply(), "ok"), "true");
  }
}

TEST_F(FairnessTest, ALongReadDoesNotWaitForAReloadOrABackup) {
  start_server();
  Client administrator = connect();
  for (const std::string& line : {std::string("reload"), "backup " + (directory / "backup.db")}) {
    SCOPED_TRACE(line);
    {
      const auto gate = block_worker(server.get_worker());
      administrator.send_line(line);
      expect_progress_before_reply(administrator);
      EXPECT_EQ(connect().run_for_code("getblocks 0 0 0 99 99 99"), "ok");
    }
    EXPECT_EQ(get_field(administrator.read_reply(), "ok"), "true");
  }
}

TEST_F(FairnessTest, ALongReadDescribesTheMomentOfItsSnapshot) {
  define(
      "t/multiblocks/tower.json",
      R"({"layers": [["S"], ["D"]], "keys": {"S": "stone", "D": "dirt"}, "repeat": [{"layer": 0, "min": 2, "max": 100}]})");
  start_server();
  Client client = connect();
  Client editor = connect();
  for (const std::string line :
       {"getblocks -9 -9 -9 99 99 99", "multiblock export 0 0 0 60 60 60", "multiblock explain 0 0 0",
        "multiblock explain 5 0 5", "multiblock info t:tower", "multiblock instances limit=5000"}) {
    SCOPED_TRACE(line);
    for (const char* edit : {"fill 0 0 0 0 80 0 stone", "setblock 0 81 0 dirt", "setblock 5 0 5 stone"})
      editor.run(edit);
    std::promise<std::string> expected;
    server.get_loop().post([&] {
      Caller caller(4);
      caller.format = Format::json;
      expected.set_value(to_json(server.commands().run(caller, line).result.value()));
    });
    const std::string expected_json = expected.get_future().get();
    {
      const auto gate = block_worker(get_read_worker());
      client.send_line(line);
      expect_progress_before_reply(client);
      editor.run("fill 0 0 0 9 99 9 air");
    }
    EXPECT_EQ(to_json(*client.read_reply().find("data")), expected_json);
  }
}

TEST_F(FairnessTest, AnEmbeddedServerInstallsNoSignalHandlersAndSurvivesACommandThatThrows) {
  server.commands().add({.syntax = "throw_bad_alloc", .run = [this](Call& call) -> Result<Value> {
                           server.commands().run(call.caller, "setblock 0 0 0 stone");
                           throw std::bad_alloc();
                         }});
  start_server();
  connect().send_line("getblocks 0 0 0 99 99 99");
  Client client = connect();
  EXPECT_EQ(client.run_for_code("throw_bad_alloc"), "out_of_memory");
  EXPECT_EQ(client.query_integer("status", "blocks"), 0);
  EXPECT_EQ(get_signal_handlers(), initial_handlers);
}

TEST_F(FairnessTest, AnEditThatArrivesDuringATickSharesItsCommit) {
  start_server();
  Client client = connect();
  client.run("tick freeze");
  CommitScheduler& commit_scheduler = server.get_commit_scheduler();
  for (const bool is_commit_in_flight : {false, true}) {
    CommitSequence tick_sequence = 0;
    std::promise<void> is_tick_done;
    const auto run_long_tick = [&] {
      server.get_clock().get_tick_control().run_tick();
      tick_sequence = commit_scheduler.request_commit();
      client.send_line("setblock 0 0 0 stone");
      // A commit that is in flight usually ends in this time.
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      is_tick_done.set_value();
    };
    server.get_loop().post([&] {
      if (is_commit_in_flight) {
        server.commands().get_simulation().tick();
        commit_scheduler.request_commit();
      }
      server.get_loop().post(run_long_tick);
    });
    is_tick_done.get_future().wait();
    client.read_reply();
    EXPECT_EQ(run_on_loop([&] { return commit_scheduler.get_last_reply_sequence(); }), tick_sequence);
  }
}

TEST_F(FairnessTest, ADueTickWaitsForAPendingReplyForAtMostHalfAPeriod) {
  start_server();
  Client editor = connect();
  Client reader = connect();
  const Instant start_time = SteadyClock::now();
  editor.run("tick rate 1");
  const int64_t initial_tick = reader.query_integer("status", "tick");
  run_on_loop([&] { server.get_commit_scheduler().set_paused(true); });
  editor.send_line("setblock 0 0 0 stone");
  ASSERT_TRUE(wait_until([&] { return reader.query_integer("status", "blocks") == 1; }));
  const bool was_tick_due_earlier = SteadyClock::now() - start_time >= std::chrono::seconds(1);
  ASSERT_TRUE(wait_until([&] { return reader.query_integer("status", "tick") > initial_tick; }));
  EXPECT_TRUE(was_tick_due_earlier || SteadyClock::now() - start_time >= std::chrono::milliseconds(1500));
  EXPECT_FALSE(editor.has_input());
}

TEST(ClockFairness, ADueTickRunsBeforeTheQueuedTurnsOfAThousandClients) {
  EventLoop loop;
  Simulation simulation;
  CommitScheduler commit_scheduler(loop);
  TickClock clock(loop, simulation, commit_scheduler, false);
  std::vector<int64_t> ticks;
  loop.post([&] {
    clock.set_paused(false);
    for (int client = 0; client < 1000; ++client)
      loop.post([&] { ticks.push_back(simulation.get_current_tick()); });
    loop.post([&] { loop.stop(); });
    // Longer than one period, so that a tick is due.
    std::this_thread::sleep_for(std::chrono::milliseconds(60));
  });
  loop.run();
  ASSERT_EQ(ticks.size(), 1000U);
  EXPECT_GE(ticks.front(), 1);
}

/// A clock whose commits never start, because it has no save.
class ClockCommits : public testing::Test {
protected:
  ClockCommits() {
    simulation.get_change_set().start_saving([](RowWriter&) {}, TableHashes());
  }

  void run_until_tick(int64_t tick) {
    while (simulation.get_current_tick() < tick) loop.get_io_context().run_one();
  }
  void set_blocks(int y, int count) {
    const StateId stone = *simulation.get_block_states().parse("stone");
    for (int x = 0; x < count; ++x) simulation.get_mutable_world().set({x, y, 0}, stone);
  }

  EventLoop loop;
  Simulation simulation;
  CommitScheduler commit_scheduler{loop};
  TickClock clock{loop, simulation, commit_scheduler, false};
};

TEST_F(ClockCommits, ATickRequestsACommitOnceManyChangesAreUnsaved) {
  clock.set_paused(false);
  set_blocks(0, 4000);
  run_until_tick(1);
  EXPECT_FALSE(commit_scheduler.is_commit_starting());
  set_blocks(1, 100);
  run_until_tick(2);
  EXPECT_TRUE(commit_scheduler.is_commit_starting());
}

TEST_F(ClockCommits, ADueTickWaitsForARequestedCommitToStart) {
  clock.get_tick_control().rate = 1;
  clock.set_paused(false);
  commit_scheduler.request_commit();
  // This expires just after the timer of the tick.
  Timer timer(loop);
  std::optional<int64_t> tick_at_timer;
  timer.schedule_after(std::chrono::seconds(1), [&] { tick_at_timer = simulation.get_current_tick(); });
  run_until_tick(1);
  EXPECT_EQ(tick_at_timer, 0);
}

TEST(DurationHistograms, GiveTheMedianOfTheLatestSamples) {
  using std::chrono::milliseconds;
  DurationHistogram histogram;
  EXPECT_EQ(histogram.compute_recent_median(3), milliseconds(0));
  for (size_t count = 1; count < DurationHistogram::max_recent_samples; ++count)
    histogram.add_sample(milliseconds(1));
  for (const int duration : {7, 900, 5}) histogram.add_sample(milliseconds(duration));
  EXPECT_EQ(histogram.compute_recent_median(3), milliseconds(7));
}

}  // namespace
}  // namespace millwright
