#include <set>

#include <gmock/gmock.h>

#include "server/random_workload.hpp"
#include "simulation/history/history.hpp"
#include "simulation/multiblock_system.hpp"

#include "support/test_size.hpp"

namespace millwright {
namespace {

/// The saved rows that an undo must restore, as text, and the resources in stores and jobs.
class RestorableRows final : public RowWriter {
public:
  explicit RestorableRows(const Simulation& simulation) : tick_(simulation.get_current_tick()) {
    simulation.write_all(*this);
    rows.insert("blocks " + to_text(simulation.get_world().get_hash()));
  }

  void put(const Table& table, const Row& row) override {
    const Cells cells = Row::unpack(row.get_bytes());
    const std::string names = std::string(table.key) + ',' + std::string(table.columns);
    std::map<std::string_view, int64_t> numbers;
    std::map<std::string_view, std::string> texts;
    const std::vector<std::string_view> columns = split(names, ',');
    for (size_t index = 0; const Cell& cell : cells) {
      const std::string_view name = columns[index++];
      if (const auto* number = std::get_if<int64_t>(&cell)) numbers[trim(name)] = *number;
      if (const auto* word = std::get_if<std::string_view>(&cell)) texts[trim(name)] = *word;
      if (const auto* blob = std::get_if<Blob>(&cell)) texts[trim(name)] = to_text(Hash(blob->bytes));
    }
    if (!table.is_in_digest || is_derived(table.name, texts["type"])) return;
    if (numbers.contains("since") && !evaluate_quantity(table.name, numbers)) return;
    if (table.name == "stores") resource_count += numbers["amount"];
    if (table.name == "jobs") resource_count += numbers["batch"];
    if (table.name == "pipes" && texts["accepts"].empty() && numbers["priority"] == 0) return;
    for (const auto& [name, number] : numbers) texts[name] = to_text(number);
    // The phase of a link or an extractor starts again, and the next tick decides the others.
    for (const char* name : {"made", "supply", "is_flowing", "shed"}) texts.erase(name);
    std::string text(table.name);
    for (const auto& [name, value] : texts) text.append(" ").append(name).append("=").append(value);
    rows.insert(text);
  }
  void erase(const Table& /*table*/, const Row& /*key*/) override {}

  std::set<std::string> rows;
  int64_t resource_count = 0;

private:
  /// Whether the row is a schedule, a sensor's output or a claim on the next tick.
  static bool is_derived(std::string_view table, std::string_view signal_type) {
    return contains(make_names("counters", "power_progress", "job_flows", "job_shares"), table) ||
           table.ends_with("_turns") || (table == "signal_states" && signal_type == "sensor");
  }

  /// Replaces a base amount and a rate with the current amount. Returns false for an empty store or battery.
  bool evaluate_quantity(std::string_view table, std::map<std::string_view, int64_t>& numbers) const {
    int64_t& amount = numbers[table == "jobs" ? "done" : table == "stores" ? "amount" : "stored"];
    amount += (numbers["rate"] + numbers["rate_mw"]) * (tick_ - numbers["since"]);
    for (const char* name : {"rate", "rate_mw", "since"}) numbers.erase(name);
    return amount != 0 || table == "jobs";
  }

  int64_t tick_;
};

std::vector<std::string> list_differing_rows(const std::set<std::string>& actual,
                                             const std::set<std::string>& expected) {
  std::vector<std::string> rows;
  for (const std::string& row : actual) {
    if (!expected.contains(row)) rows.push_back("unexpected " + row);
  }
  for (const std::string& row : expected) {
    if (!actual.contains(row)) rows.push_back("missing " + row);
  }
  return rows;
}

history::EntryId get_next_entry_id(SimulationFixture& world) {
  return world.get_simulation().get_history().get_log().get_next_id();
}

/// With `random`, each file has any of its versions.
void define_workload(SimulationFixture& world, Random* random = nullptr) {
  for (const auto& [path, texts] : workload_pack_files) {
    if (!path.starts_with("scripts/"))
      define_workload_file(world, path, random != nullptr ? random->choose(texts) : texts.front());
  }
}

/// A button is no setting, so pressing one is not an entry.
bool is_button_command(SimulationFixture& world, std::string_view line) {
  if (!line.starts_with("signal")) return false;
  const std::vector<std::string_view> words = split(line, ' ');
  const Result<Value> block = world.try_run("signal get " + join(std::span(words).subspan(2, 3), " "));
  return block && get_field(*block, "type") == "button";
}

/// Runs random edits, and returns each entry's command with the rows from before it.
std::vector<std::pair<std::string, std::set<std::string>>> run_random_edits(
    SimulationFixture& world, RandomCommandGenerator& generator) {
  std::vector<std::pair<std::string, std::set<std::string>>> edits;
  edits.reserve(120);
  std::set<std::string> rows = RestorableRows(world.get_simulation()).rows;
  for (int step = 0; step < 120; ++step) {
    const std::string line = generator.generate_mutation();
    if (is_outside_history(line) || is_button_command(world, line)) continue;
    const history::EntryId next_id = get_next_entry_id(world);
    world.run_for_code(line);
    std::set<std::string> old_rows = std::exchange(rows, RestorableRows(world.get_simulation()).rows);
    if (get_next_entry_id(world) != next_id) {
      edits.emplace_back(line, std::move(old_rows));
    } else {
      EXPECT_THAT(list_differing_rows(rows, old_rows), testing::IsEmpty()) << "no entry for " << line;
    }
  }
  return edits;
}

TEST(UndoModel, UndoingRandomEditsInReverseOrderRestoresEachState) {
  size_t undo_count = 0;
  for (int seed = 0; seed < select_test_size(12, 2000) && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + to_text(seed));
    Random random(seed);
    RandomCommandGenerator generator(random);
    SimulationFixture world;
    define_workload(world, seed % 2 == 0 ? nullptr : &random);
    world.reload();
    // These give jobs progress, and batteries charge.
    for (int step = 0; step < seed % 3 * 150; ++step) world.run_for_code(generator.generate_mutation());
    world.run("tick step");
    auto edits = run_random_edits(world, generator);
    for (; !edits.empty(); edits.pop_back(), ++undo_count) {
      const auto& [line, expected_rows] = edits.back();
      if (random.next_bool(3)) world.restart();
      if (random.next_bool(5)) world.run("history undo since=0s dry_run=true");
      const std::string conflicts = world.query_field("history undo", "conflicts");
      ASSERT_THAT(list_differing_rows(RestorableRows(world.get_simulation()).rows, expected_rows),
                  testing::IsEmpty())
          << line;
      ASSERT_EQ(conflicts, "[]") << line;
    }
  }
  EXPECT_GT(undo_count, 400U);
}

/// Precondition: the definitions are the initial ones, in which a mill has a formed property.
void expect_current_formed_properties(SimulationFixture& world) {
  const Simulation& simulation = world.get_simulation();
  RandomCommandGenerator::workload_bounds.expand(2).for_each([&](Pos pos) {
    const BlockState& state = simulation.get_world().get_block_state(pos);
    if (state.block.id != Id("minecraft:mill")) return;
    EXPECT_EQ(state.find_property("on") == "true",
              !simulation.get_system<MultiblockSystem>().multiblocks.find_instances_at(pos).empty())
        << to_text(pos);
  });
}

TEST(UndoModel, UndosInAnyOrderGiveTheSameWorldWithOrWithoutRestartsAndDryRuns) {
  int64_t restored_count = 0;
  for (int seed = 0; seed < select_test_size(6, 1000) && !HasFailure(); ++seed) {
    Random random(seed);
    RandomCommandGenerator generator(random);
    std::array<SimulationFixture, 2> twins;
    const bool has_reloads = seed % 2 == 1;
    for (int step = 0; step < 400 && !HasFailure(); ++step) {
      if (step == 0 || (has_reloads && random.next_bool(1))) {
        for (SimulationFixture& world : twins) {
          Random version_random(seed + step);
          define_workload(world, has_reloads ? &version_random : nullptr);
          world.reload();
        }
      }
      const auto next_id = static_cast<int>(get_next_entry_id(twins[0]));
      const std::string undo =
          "history undo id=" + to_text(random.next_int(std::max(next_id - 15, 1), next_id));
      const std::string line = random.next_bool(25) ? undo : generator.generate_mutation();
      SCOPED_TRACE("seed " + to_text(seed) + ", step " + to_text(step) + ": " + line);
      if (random.next_bool(2)) twins[1].restart();
      if (random.next_bool(20)) twins[1].try_run(undo + " dry_run=true");
      const Result<Value> result = twins[0].try_run(line);
      twins[1].try_run(line);
      ASSERT_EQ(twins[0].get_simulation().digest(), twins[1].get_simulation().digest());
      if (line != undo || !result) continue;
      restored_count += *result->find("restored")->get<int64_t>();
      if (!has_reloads) expect_current_formed_properties(twins[0]);
    }
  }
  EXPECT_GT(restored_count, 100);
}

/// Two mills that turn one ore into one dust and back, between three bins, at fixed positions.
std::string generate_factory_command(Random& random, bool is_nested = false) {
  const auto choose_bin = [&] { return std::string(random.choose({"1 0 0", "1 0 2", "5 0 0"})); };
  const std::string core = random.choose({"0 0 0", "0 0 2"});
  const std::string amount = std::string(random.choose({" ore ", " dust "})) + to_text(random.next_int(1, 4));
  switch (random.next_int(0, is_nested ? 7 : 9)) {
    case 0: return "setblock " + core + random.choose({" air", " mill", " mill"});
    case 1: return "setblock " + choose_bin() + random.choose({" air", " bin", " bin"});
    case 2: return "store take " + choose_bin() + amount;
    case 3: return "machine cancel " + core;
    case 4: return "store link " + choose_bin() + ' ' + choose_bin();
    case 5: return "fill 0 0 0 1 0 2 air";
    case 6:
    case 7: return "store move " + choose_bin() + ' ' + choose_bin() + amount;
    default:
      return to_json(Object().with("by", "b").with(
          "commands", Array{generate_factory_command(random, true), generate_factory_command(random, true)}));
  }
}

std::set<history::EntryId> list_undone_entries(SimulationFixture& world) {
  std::set<history::EntryId> ids;
  world.get_simulation().get_history().for_each_entry(
      {}, [&](history::EntryId id, const history::Entry&, bool is_undone) {
        if (is_undone) ids.insert(id);
        return true;
      });
  return ids;
}

TEST(UndoModel, AnUndoReturnsAtMostWhatItsEntriesRemovedAndOnlyOnce) {
  int64_t returned_count = 0;
  for (int seed = 0; seed < select_test_size(12, 2000); ++seed) {
    Random random(seed);
    SimulationFixture world;
    define_workload(world);
    world.define(SourceKind::recipe, "minecraft:grind",
                 R"({"machine": "mill", "ticks": 4, "inputs": {"ore": 1}, "outputs": {"dust": 1}})");
    world.define(SourceKind::recipe, "minecraft:press",
                 R"({"machine": "mill", "ticks": 3, "inputs": {"dust": 1}, "outputs": {"ore": 1}})");
    // It changes the number of resources.
    world.define(SourceKind::recipe, "minecraft:wash", "").reload();
    for (const char* line :
         {"multiblock place mill 0 0 0", "multiblock place mill 0 0 2", "setblock 5 0 0 bin",
          "store add 1 0 0 ore 20", "store add 1 0 2 ore 6", "store add 5 0 0 ore 9"})
      world.run(line);
    const auto first_id = static_cast<int>(get_next_entry_id(world));
    // By entry. It is erased when that entry is undone.
    std::map<history::EntryId, int64_t> removed_counts;
    for (int step = 0; step < 150; ++step) {
      const history::EntryId next_id = get_next_entry_id(world);
      const std::string undo_filter =
          random.choose<std::string>({"actor=b", "actor=b contents=false",
                                      "id=" + to_text(random.next_int(first_id, static_cast<int>(next_id))),
                                      "id=" + to_text(std::max<int64_t>(first_id, next_id - 1)),
                                      "id=" + to_text(std::max<int64_t>(first_id, next_id - 2))});
      const int kind = random.next_int(0, 9);
      const std::string line = kind < 4   ? generate_factory_command(random)
                               : kind < 6 ? "tick step " + to_text(random.next_int(1, 5))
                                          : "history undo " + undo_filter;
      if (random.next_bool(3)) world.restart();
      const int64_t old_count = RestorableRows(world.get_simulation()).resource_count;
      world.run_for_code(line);
      const int64_t increase = RestorableRows(world.get_simulation()).resource_count - old_count;
      int64_t allowed_increase = 0;
      for (const history::EntryId id : list_undone_entries(world))
        allowed_increase += std::exchange(removed_counts[id], 0);
      ASSERT_LE(increase, allowed_increase) << "seed " << seed << ", step " << step << ": " << line;
      ASSERT_LE(old_count + increase, 35) << "seed " << seed << ", step " << step << ": " << line;
      if (get_next_entry_id(world) != next_id) removed_counts[next_id] = std::max<int64_t>(-increase, 0);
      returned_count += std::max<int64_t>(increase, 0);
    }
  }
  EXPECT_GT(returned_count, 100);
}

}  // namespace
}  // namespace millwright
