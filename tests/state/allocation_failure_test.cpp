#include <cstdlib>
#include <new>

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "script/script_fixture.hpp"
#include "server/random_workload.hpp"

namespace {

/// The allocation that finds this at 1 fails. At 0, none does.
int64_t allocations_until_failure = 0;

}  // namespace

// The array forms of the standard library call these.
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(std::max<size_t>(size, 1));
}

[[gnu::noinline]] void* operator new(size_t size) {
  const bool is_injected = allocations_until_failure > 0 && --allocations_until_failure == 0;
  void* memory = is_injected ? nullptr : operator new(size, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
  std::free(memory);
}

void operator delete(void* memory, size_t /*size*/) noexcept {
  operator delete(memory);
}

namespace millwright {
namespace {

/// The exit status of a process that has run one command with one failed allocation.
enum Outcome : uint8_t {
  exited_without_commit = EXIT_FAILURE,
  not_reached = 20,
  rolled_back,
  completed,
  corrupted
};

void build_factory(ScriptFixture& world) {
  for (const auto& [path, versions] : workload_pack_files) define_workload_file(world, path, versions[0]);
  world.define_script(R"(
    millwright.command('trade', function()
      millwright.run('store take 1 0 0 ore 2')
      millwright.storage.trades = {count = 1, luck = math.random(100)}
      millwright.run('setblock 5 0 5 stone')
      millwright.after(5, 'refill', {0, 0, 0})
      return millwright.run('store add 0 0 2 dust 1')
    end))");
  world.reload();
  for (const char* line :
       {"multiblock place mill 0 0 0", "multiblock place engine 0 0 2", "setblock 0 1 0 panel",
        "store add 1 0 0 ore 9", "store add 0 0 2 dust 3", "store link 1 0 0 0 0 2 ticks=4",
        "setblock 8 0 0 lever", "setblock 9 0 0 wire", "setblock 10 0 0 bell", "tick step 3"}) {
    world.run(line);
  }
}

/// Runs in a copy of the process.
Outcome run_with_failed_allocation(ScriptFixture& world, const std::string& line, int64_t allocation_index,
                                   Hash completed_digest) {
  const Hash initial_digest = world.get_simulation().digest();
  bool has_succeeded = false;
  allocations_until_failure = allocation_index;
  try {
    has_succeeded = world.try_run(line).has_value();
  } catch (const std::bad_alloc&) {
    has_succeeded = false;
  }
  if (std::exchange(allocations_until_failure, 0) > 0) return not_reached;
  if (world.get_simulation().digest() != (has_succeeded ? completed_digest : initial_digest))
    return corrupted;
  // The caches must be intact too, and the saved rows must give the same world.
  if (!has_succeeded && !world.try_run(line)) return corrupted;
  world.restart();
  if (world.get_simulation().digest() != completed_digest) return corrupted;
  return has_succeeded ? completed : rolled_back;
}

int run_in_child_process(const std::function<int()>& run) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit no_core_dump{};
    setrlimit(RLIMIT_CORE, &no_core_dump);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    std::set_terminate([] { std::_Exit(exited_without_commit); });
    std::_Exit(run());
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : corrupted;
}

TEST(AllocationFailure, LeavesTheDigestUnchangedOrEndsTheProcess) {
  std::map<int, int> outcome_counts;
  for (const std::string line :
       {"setblock 3 3 3 cable by=alice", "setblock 0 0 0 air", "fill -1 0 -1 2 1 3 air",
        "clone 0 0 0 1 0 0 0 0 -2", "store take 1 0 0 ore 3", "machine cancel 0 0 0",
        "power link 0 1 0 1 0 2 limit=5", "area create shed 0 0 0 4 4 4", "signal press 8 0 0",
        "expect moved == 1 run store add 1 0 0 dust 1", "inspect 0 0 0", "trade"}) {
    ScriptFixture world;
    ScriptFixture reference;
    build_factory(world);
    build_factory(reference);
    reference.run(line);
    const Hash completed_digest = reference.get_simulation().digest();
    for (int64_t index = 1;; ++index) {
      const int outcome = run_in_child_process(
          [&] { return run_with_failed_allocation(world, line, index, completed_digest); });
      if (outcome == not_reached) break;
      ASSERT_THAT(outcome, testing::AnyOf(rolled_back, completed, exited_without_commit))
          << "at allocation " << index << " of: " << line;
      ++outcome_counts[outcome];
    }
  }
  EXPECT_GT(outcome_counts[rolled_back], 100);
  EXPECT_GT(outcome_counts[exited_without_commit], 100);
  RecordProperty("outcomes", testing::PrintToString(outcome_counts));
}

}  // namespace
}  // namespace millwright
