#include <map>
#include <set>

#include <gmock/gmock.h>

#include "server/random_workload.hpp"
#include "simulation/signal_system.hpp"

#include "support/test_size.hpp"

namespace millwright {
namespace {

void load_workload_without_scripts(SimulationFixture& world) {
  for (const auto& [path, versions] : workload_pack_files) {
    if (!path.starts_with("scripts")) define_workload_file(world, path, versions[0]);
  }
  world.reload();
}

/// The state that a client can derive from events alone.
struct EventMirror {
  void apply_event(const Event& event) {
    if (const auto* change = std::get_if<LitEvent>(&event.data)) {
      for (const Pos pos : change->positions) is_lit[pos] = change->on;
    } else if (const auto* link = std::get_if<LinkEvent>(&event.data)) {
      link_counts[link->type] += event.kind == EventKind::link_added ? 1 : -1;
    }
  }

  std::map<Pos, bool> is_lit;
  std::map<LinkType, int> link_counts;
};

/// Counts the rows of each table.
struct TableRowCounter : RowWriter {
  void put(const Table& table, const Row& /*row*/) override { ++counts[std::string(table.name)]; }
  void erase(const Table& /*table*/, const Row& /*key*/) override {}
  std::map<std::string, int> counts;
};

void expect_mirror_matches(EventMirror& mirror, const Simulation& simulation) {
  const Signals& signals = simulation.get_system<SignalSystem>().signals;
  RandomCommandGenerator::workload_bounds.expand(3).for_each([&](Pos pos) {
    const SignalType* type = signals.find_type(pos);
    if (type == nullptr || type->kind == SignalKind::device) {
      mirror.is_lit.erase(pos);
    } else {
      EXPECT_EQ(mirror.is_lit[pos], signals.is_on(pos)) << to_text(pos);
    }
  });
  TableRowCounter rows;
  simulation.write_all(rows);
  for (const LinkType type : {LinkType::power, LinkType::signal, LinkType::store})
    EXPECT_EQ(mirror.link_counts[type], rows.counts[to_text(type) + "_links"]) << to_text(type);
}

TEST(MirrorEvents, TrackLitBlocksAndLinksThroughRandomCommands) {
  size_t lit_event_count = 0;
  for (int seed = 0; seed < select_test_size(4, 100); ++seed) {
    SimulationFixture world;
    load_workload_without_scripts(world);
    EventMirror mirror;
    world.get_simulation().add_listener(EventKinds().set(), [&](const Event& event) {
      mirror.apply_event(event);
      lit_event_count += event.kind == EventKind::lit_changed ? 1 : 0;
    });
    Random random(seed);
    RandomCommandGenerator commands(random);
    for (int step = 0; step < 400 && !HasFailure(); ++step) {
      const std::string wire =
          "setblock " + to_text(random.next_pos(RandomCommandGenerator::workload_bounds)) + " wire";
      const std::string line = random.next_bool(15)   ? commands.generate_failing_request()
                               : random.next_bool(15) ? wire
                                                      : commands.generate_mutation();
      SCOPED_TRACE("seed " + to_text(seed) + ": " + line);
      world.try_run(line);
      expect_mirror_matches(mirror, world.get_simulation());
    }
  }
  EXPECT_GT(lit_event_count, 100U);
}

TEST(MirrorEvents, ReportLeversSwitchesAndTheJobOfARemovedCore) {
  SimulationFixture world;
  load_workload_without_scripts(world);
  for (const char* line :
       {"setblock 0 0 0 lever", "setblock 1 0 0 wire", "setblock 2 0 0 breaker",
        "multiblock place mill 0 0 9", "setblock 0 1 9 panel", "store add 1 0 9 ore 1", "tick step 2"})
    world.run(line);
  world.record_events("");
  world.run("signal set 0 0 0 on");
  EXPECT_EQ(
      to_json(std::exchange(world.events, {})),
      R"([{"event":"lever.changed","tick":2,"pos":[0,0,0],"on":true,"block":"minecraft:lever"},)"
      R"({"event":"lit.changed","tick":2,"min":[0,0,0],"max":[1,0,0],"on":true,"positions":[[0,0,0],[1,0,0]]},)"
      R"({"event":"switch.changed","tick":2,"pos":[2,0,0],"on":true,"block":"minecraft:breaker"}])");
  world.run("setblock 0 0 9 air");
  EXPECT_THAT(to_json(world.events),
              testing::HasSubstr(R"({"event":"machine.cancelled","tick":2,"pos":[0,0,9],)"));
}

/// The rows of settings and areas, each under the event subject that must report its changes.
struct SettingRows : RowWriter {
  void put(const Table& table, const Row& row) override {
    const Cells cells = Row::unpack(row.get_bytes());
    if (table.name == "power_areas" || table.name == "power_channels") {
      by_subject[std::string(std::get<std::string_view>(cells[0]))] += row.get_bytes();
    } else if (contains(make_names("power_nodes", "power_loads", "power_cells", "pipes", "machine_locks"),
                        table.name)) {
      const auto get_coordinate = [&](size_t axis) {
        return static_cast<int32_t>(std::get<int64_t>(cells[axis]));
      };
      by_subject[to_text(Pos{get_coordinate(0), get_coordinate(1), get_coordinate(2)})] += row.get_bytes();
    }
  }
  void erase(const Table& /*table*/, const Row& /*key*/) override {}
  std::map<std::string, std::string> by_subject;
};

TEST(MirrorEvents, ReportEachChangeOfASettingOrAnArea) {
  std::set<std::string> reported_kinds;
  for (int seed = 0; seed < select_test_size(3, 100); ++seed) {
    SimulationFixture world;
    load_workload_without_scripts(world);
    std::set<std::string> subjects;
    world.get_simulation().add_listener(EventKinds().set(), [&](const Event& event) {
      if (const auto* setting = std::get_if<SettingEvent>(&event.data)) {
        subjects.insert(to_text(setting->pos));
        reported_kinds.insert(to_text(setting->type));
      } else if (const auto* area = std::get_if<AreaEvent>(&event.data)) {
        subjects.insert(area->area);
        reported_kinds.insert(to_text(event.kind));
      } else if (event.kind == EventKind::block_changed) {
        event.bounds.for_each([&](Pos pos) { subjects.insert(to_text(pos)); });
      }
    });
    Random random(seed);
    RandomCommandGenerator commands(random);
    SettingRows before;
    for (int step = 0; step < 600; ++step) {
      const std::string line = random.next_bool(10) ? "history undo" : commands.generate_mutation();
      if (is_outside_history(line)) continue;
      subjects.clear();
      world.try_run(line);
      SettingRows after;
      world.get_simulation().write_all(after);
      for (const auto& [subject, rows] : before.by_subject) after.by_subject.try_emplace(subject);
      for (const auto& [subject, rows] : after.by_subject)
        ASSERT_TRUE(rows == before.by_subject[subject] || subjects.contains(subject))
            << "seed " << seed << ": " << line;
      before.by_subject = std::move(after.by_subject);
    }
  }
  EXPECT_THAT(reported_kinds, testing::UnorderedElementsAre("power", "pipe", "lock", "area.created",
                                                            "area.changed", "area.removed"));
}

}  // namespace
}  // namespace millwright
