#include <cmath>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "machine/machine_fixture.hpp"

#include "support/random.hpp"

namespace millwright {
namespace {

using ResourceTotals = std::map<std::string, int64_t>;

void add_to_totals(ResourceTotals& totals, const Value* contents, int sign) {
  if (contents == nullptr) return;
  for (const Member& stack : contents->get<Object>()->members)
    totals[stack.key] += sign * *stack.value.get<int64_t>();
}

/// Applies random actions to an assembly of two furnaces and a generator. One copy of the world is restarted
/// at random; the reference copy never is.
class RandomizedScenario {
public:
  explicit RandomizedScenario(uint64_t seed) : random_(seed) {
    for_each_fixture([](MachineFixture& fixture) {
      define_assembly(fixture, "partial_hold");
      fixture.reload();
    });
    reference_.record_events("machine");
    reference_.record_events("store.dropped");
    for (const auto& [pos, block] : layout_) run_on_both(fmt::format("setblock {} {}", pos, block));
  }

  void run_random_action() {
    const int choice = random_.next_int(1, 100);
    if (choice <= 30) return void(run_on_both("tick step " + to_text(random_.choose({1, 1, 2, 5, 23}))));
    if (choice <= 55) return add_or_take_resource();
    if (choice <= 75) return edit_blocks();
    if (choice <= 81) return edit_link();
    if (choice <= 86)
      return void(run_on_both("power set 1 1 0 watts=" + to_text(random_.choose({0, 400, 700, 9000}))));
    if (choice <= 89)
      return void(run_on_both(std::string("signal set 1 -1 1 ") + (random_.next_bool(70) ? "on" : "off")));
    if (choice <= 93) return reload_random_definitions();
    if (choice <= 95) return void(run_on_both("machine cancel " + random_.choose(layout_).first));
    restarted_.restart();
  }

  /// Checks conservation: added - taken - dropped + (outputs - inputs of finished jobs) equals the contents
  /// of the stores plus the inputs of jobs in progress.
  void check_invariants() {
    for (const Value& event : std::exchange(reference_.events, {})) {
      if (get_field(event, "event") == "store.dropped") add_to_totals(expected_, event.find("contents"), -1);
      if (get_field(event, "event") != "machine.finished") continue;
      ++finished_counts[get_field(event, "recipe")];
      add_to_totals(expected_, event.find("inputs"), -1);
      add_to_totals(expected_, event.find("outputs"), 1);
    }
    ResourceTotals balance = expected_;
    for (const auto& [pos, block] : layout_) {
      if (const auto store = reference_.try_run("store get " + pos))
        add_to_totals(balance, store->find("contents"), -1);
      const auto info = reference_.try_run("machine info " + pos);
      ASSERT_EQ(restarted_.run_for_reply("machine info " + pos),
                reference_.run_for_reply("machine info " + pos));
      if (!info) continue;
      Array machines = info->find("others") != nullptr ? *info->find("others")->get<Array>() : Array();
      machines.push_back(*info);
      for (const Value& machine : machines) {
        if (get_field(machine, "core") == to_json(Value(parse_pos(pos))))
          add_to_totals(balance, machine.find("inputs"), -1);
        const bool is_wired = get_field(machine, "core") == "[1,0,1]";
        ASSERT_FALSE(!is_wired && get_field(machine, "reason") == "switched_off")
            << "the machine is idle although its inputs are available";
      }
    }
    for (const auto& [resource, amount] : balance) ASSERT_EQ(amount, 0) << resource;
    ASSERT_EQ(restarted_.query_field("digest", "digest"), reference_.query_field("digest", "digest"));
  }

  ResourceTotals finished_counts;

private:
  static Pos parse_pos(const std::string& pos) { return parse_position(split(pos, ' '), {}).value(); }

  /// An empty `policy` removes the assembly definition.
  static void define_assembly(MachineFixture& fixture, const std::string& policy) {
    const std::string roles = R"({"furnace": {"definition": "t:furnace", "max": 2},
                                  "plant": {"definition": "t:generator", "min": 0}})";
    const std::string json =
        R"({"master_role": "furnace", "roles": )" + roles + R"(, "break_policy": ")" + policy + "\"}";
    fixture.define(SourceKind::assembly, "t:works", policy.empty() ? "" : json);
    fixture.define_recipe("press",
                          R"("ticks": 7, "watts": 300, "inputs": {"t:ingot": 2}, "outputs": {"t:fuel": 3})",
                          "t:works");
    if (policy.empty()) fixture.define(SourceKind::recipe, "t:press", "");
  }

  void for_each_fixture(const std::function<void(MachineFixture&)>& action) {
    action(reference_);
    action(restarted_);
  }

  Value run_on_both(const std::string& line) {
    const bool may_end_job = line == "setblock 1 0 2 air" || line.starts_with("machine cancel");
    const int64_t burning_fuel = may_end_job ? count_burning_fuel() : 0;
    Value data = reference_.try_run(line).value_or(Object());
    const Value restarted_data = restarted_.try_run(line).value_or(Object());
    // The last-tick values in `power` replies are not saved, so they may differ.
    EXPECT_TRUE(line.starts_with("power") || to_json(restarted_data) == to_json(data)) << line;
    if (line == "setblock 1 0 2 air" ||
        (line.starts_with("machine cancel") && get_field(data, "recipe") == "t:burn"))
      expected_["t:fuel"] -= burning_fuel;
    return data;
  }

  /// The fuel of a generator job that has delivered energy, which is not refunded.
  int64_t count_burning_fuel() {
    const Value info = reference_.try_run("machine info 1 0 2").value_or(Object());
    return get_field(info, "recipe") == "t:burn" && get_field(info, "progress") != "0" ? 1 : 0;
  }

  std::string pick_store_position() {
    return random_.choose({"0 0 0", "2 0 0", "0 0 1", "2 0 1", "0 0 2", "3 0 0", "9 0 0"});
  }

  void add_or_take_resource() {
    const bool is_add = random_.next_bool(55);
    const std::string resource = is_add ? random_.choose({"t:ore", "t:ore", "t:fuel", "t:ingot"})
                                        : random_.choose({"t:ingot", "t:fuel", "t:ore"});
    const std::string store =
        is_add ? random_.choose({"0 0 0", "0 0 1", "0 0 2", "9 0 0"}) : pick_store_position();
    const Value data = run_on_both((is_add ? "store add " : "store take ") + store + ' ' + resource + ' ' +
                                   to_text(random_.next_int(1, 12)));
    if (const Value* moved = data.find("moved"))
      expected_[resource] += (is_add ? 1 : -1) * *moved->get<int64_t>();
  }

  void edit_blocks() {
    const int choice = random_.next_int(1, 10);
    if (choice <= 2) return void(run_on_both("setblock " + random_.choose(layout_).first + " air"));
    if (choice <= 4)
      return void(
          run_on_both(std::string("setblock 3 0 0 ") + random_.choose({"fast", "wide", "output", "air"})));
    if (choice == 5) return void(run_on_both("multiblock unform " + random_.choose(layout_).first));
    for (const auto& [pos, block] : layout_) run_on_both(fmt::format("setblock {} {} if=air", pos, block));
    run_on_both("multiblock form " + random_.choose(layout_).first);
  }

  void edit_link() {
    const std::string from = pick_store_position();
    const std::string endpoints = from + ' ' + pick_store_position();
    if (random_.next_bool(30)) return void(run_on_both("store unlink " + endpoints));
    const std::string amount = " amount=" + to_text(random_.next_int(1, 4));
    const std::string ticks = " ticks=" + to_text(random_.next_int(1, 4));
    run_on_both("store link " + endpoints + amount + ticks +
                (random_.next_bool(50) ? " resource=t:ingot" : ""));
  }

  void reload_random_definitions() {
    const std::string core = random_.next_bool(80) ? "furnace" : "lamp";
    const std::string capacity = to_text(random_.choose({3, 10, 10, 40}));
    const std::string ticks = to_text(random_.next_int(1, 12));
    const std::string ore = to_text(random_.next_int(1, 3));
    const bool has_chest = random_.next_bool(80);
    const std::string policy = random_.choose({"partial_hold", "partial_hold", "degrade", "break_all", ""});
    for_each_fixture([&](MachineFixture& fixture) {
      define_assembly(fixture, policy);
      fixture.define_furnace(core);
      fixture.define_block("output", R"({"store": {"role": "output", "capacity": )" + capacity + "}}");
      fixture.define_block("chest", has_chest ? R"({"store": {"capacity": 50}})" : "");
      fixture.define_recipe("smelt", R"("watts": 400, "outputs": {"t:ingot": 1}, "ticks": )" + ticks +
                                         R"(, "inputs": {"t:ore": )" + ore + "}");
      fixture.reload();
    });
  }

  const std::vector<std::pair<std::string, std::string>> layout_{
      {"0 0 0", "input"},  {"1 0 0", "furnace"}, {"2 0 0", "output"}, {"3 0 0", "casing"},
      {"0 0 1", "input"},  {"1 0 1", "furnace"}, {"2 0 1", "output"}, {"0 0 2", "input"},
      {"1 0 2", "dynamo"}, {"1 1 0", "source"},  {"1 -1 1", "lever"}, {"9 0 0", "chest"},
      {"1 1 2", "lamp"}};
  Random random_;
  MachineFixture reference_;
  MachineFixture restarted_;
  ResourceTotals expected_;
};

TEST(Accounting, ResourcesAreConservedAndRestartsPreserveState) {
  ResourceTotals finished_counts;
  for (uint64_t seed = 1; seed <= 30; ++seed) {
    RandomizedScenario scenario(seed);
    for (int step = 0; step < 250; ++step) {
      scenario.run_random_action();
      scenario.check_invariants();
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", step " << step;
    }
    for (const auto& [recipe, count] : scenario.finished_counts) finished_counts[recipe] += count;
  }
  for (const char* recipe : {"t:smelt", "t:burn", "t:press"})
    EXPECT_GT(finished_counts[recipe], 100) << recipe;
}

/// Two generators that share their fuel, a battery, a lamp and a tiered furnace on one network. Energy is
/// measured at the nodes on every tick, in watt-ticks.
class EnergyAudit : private MachineFixture {
public:
  explicit EnergyAudit(uint64_t seed) : random_(seed) {
    define_block("battery",
                 R"({"power": {"nodes": [{"type": "battery", "capacity": 400, "max_input": 990}]}})");
    define_block("sensor", R"({"signal": {"type": "sensor", "reads": "powered"}})");
    define(SourceKind::assembly, "t:plant",
           R"({"roles": {"unit": {"definition": "t:generator", "max": 2}}})");
    reload_definitions();
    subscribe();
    rebuild();
  }

  void apply_random_action() {
    const int choice = random_.next_int(1, 100);
    if (choice <= 45) {
      for (int count = random_.choose({1, 1, 3, 9}); count > 0; --count) measure_tick();
    } else if (choice <= 62) {
      execute(random_.choose({"store add 0 1 0 t:fuel 1", "store add 0 1 1 t:fuel 3"}));
    } else if (choice <= 65) {
      execute("store take 0 1 1 t:fuel 2");
    } else if (choice <= 71) {
      execute(random_.choose({"store add 0 0 0 t:ore 5", "store take 2 0 0 t:ingot 9"}));
    } else if (choice <= 76) {
      execute("power set 2 1 0 watts=" + to_text(random_.choose({0, 7, 250, 333, 1500})));
    } else if (choice <= 80) {
      tier_ = random_.choose({"casing", "fast", "wide"});
      execute("setblock 3 0 0 " + tier_);
    } else if (choice <= 83) {
      execute(fmt::format("setblock {} air", random_.choose({"1 0 0", "2 0 0", "0 1 0", "1 1 0", "1 1 1"})));
    } else if (choice <= 90) {
      rebuild();
    } else if (choice <= 93) {
      execute(fmt::format("machine cancel {}", random_.choose({"1 0 0", "1 1 0", "1 1 1"})));
    } else if (choice <= 95) {
      // It follows the lamp, and so switches a core between the grid's tick and the machines'.
      execute(fmt::format("setblock 1 0 -1 {}", random_.choose({"wire", "air"})));
      execute(fmt::format("setblock 1 1 -1 {}", random_.choose({"wire", "air"})));
    } else if (choice <= 97) {
      reload_definitions();
    } else {
      restart();
      subscribe();
    }
  }

  /// In milliwatt-ticks.
  int64_t delivered = 0;
  int finished_count = 0;

private:
  static constexpr int64_t fuel_energy = 2000;

  static int64_t get_number(const Value& data, std::string_view path) {
    return std::strtoll(get_field(data, path).c_str(), nullptr, 10);
  }
  /// 0 if the block has been removed.
  double get_flow(const std::string& pos) {
    return std::strtod(get_field(try_run("power node " + pos).value_or(Object()), "flow").c_str(), nullptr);
  }

  void subscribe() {
    record_events("machine");
    record_events("store.dropped");
  }

  void reload_definitions() {
    fast_watts_ = random_.choose({600, 1000});
    const int ticks = random_.choose({1, 2, 4});
    define_tiered_furnace(4, fast_watts_);
    define_recipe(
        "smelt",
        R"("watts": {"stat": "draw"}, "inputs": {"t:ore": 1}, "outputs": {"t:ingot": 1}, "ticks": )" +
            to_text(random_.next_int(3, 15)));
    define_recipe(
        "burn",
        fmt::format(R"("ticks": {}, "generates": {}, "inputs": {{"t:fuel": 1}})", ticks, fuel_energy / ticks),
        "t:generator");
    reload();
    check_events();
  }

  void rebuild() {
    for (const char* block :
         {"0 0 0 input", "1 0 0 furnace", "2 0 0 output", "0 1 0 input", "1 1 0 dynamo", "0 1 1 input",
          "1 1 1 dynamo", "2 1 0 lamp", "2 1 1 battery", "2 1 -1 sensor[facing=north]"}) {
      execute(fmt::format("setblock {} if=air", block));
    }
    execute("setblock 3 0 0 " + tier_);
  }

  void execute(const std::string& line) {
    const Value data = try_run(line).value_or(Object());
    if (line == "setblock 1 0 0 air") pending_batch_ = 0;
    if (line.find("t:fuel") != std::string::npos)
      fuel_count_ += (line.starts_with("store add") ? 1 : -1) * get_number(data, "moved");
    check_events();
  }

  void measure_tick() {
    step_ticks(1);
    delivered += std::llround((get_flow("1 1 0") + get_flow("1 1 1")) * 1000);
    paid_ += std::llround(get_flow("1 0 0"));
    ASSERT_TRUE(pending_batch_ > 0 || get_flow("1 0 0") == 0);
    check_events();
  }

  void check_events() {
    for (const Value& event : std::exchange(events, {})) {
      if (get_field(event, "event") == "store.dropped") fuel_count_ -= get_number(event, "contents.t:fuel");
      if (get_field(event, "recipe") == "t:smelt") check_furnace_event(event);
    }
    int64_t consumed = fuel_count_;
    for (const std::string pos : {"0 1 0", "0 1 1"})
      consumed -= get_number(try_run("store get " + pos).value_or(Object()), "total");
    ASSERT_LE(delivered, consumed * fuel_energy * 1000);
  }

  void check_furnace_event(const Value& event) {
    const int64_t batch = get_number(event, "batch");
    if (get_field(event, "event") == "machine.started") {
      const int64_t watts = tier_ == "fast" ? fast_watts_ : tier_ == "wide" ? 100 : 10;
      expected_cost_ = watts * batch * get_number(event, "ticks");
      pending_batch_ = batch;
      paid_ = 0;
      return;
    }
    pending_batch_ -= batch;
    if (get_field(event, "event") != "machine.finished") return;
    ASSERT_EQ(paid_, expected_cost_);
    ++finished_count;
  }

  Random random_;
  std::string tier_ = "casing";
  int fast_watts_ = 0;
  /// Added, minus taken and dropped.
  int64_t fuel_count_ = 0;
  int64_t pending_batch_ = 0;
  int64_t expected_cost_ = 0;
  int64_t paid_ = 0;
};

TEST(Accounting, GeneratorsDeliverAtMostTheirFuelAndJobsPayExactlyTheirWatts) {
  int finished_count = 0;
  int64_t delivered = 0;
  for (uint64_t seed = 1; seed <= 30; ++seed) {
    EnergyAudit audit(seed);
    for (int step = 0; step < 400; ++step) {
      audit.apply_random_action();
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", step " << step;
    }
    finished_count += audit.finished_count;
    delivered += audit.delivered;
  }
  EXPECT_GT(finished_count, 200);
  EXPECT_GT(delivered, 1'000'000'000);
}

/// Reference model: each link attempts a transfer every period, in turn, even when it is blocked.
struct PollingLinks {
  struct Link {
    int amount;
    int ticks;
    int creation_tick;
    int turn = 0;
  };
  /// The source, the destination, and whether it has a filter.
  using Key = std::tuple<int, int, bool>;
  static constexpr int capacity = 10;

  void tick() {
    ++current_tick;
    std::set<std::pair<int, Key>> order;
    for (const auto& [key, link] : links) {
      if ((current_tick - link.creation_tick) % link.ticks == 0) order.emplace(link.turn, key);
    }
    while (true) {
      const auto moved =
          std::ranges::find_if(order, [&](const auto& entry) { return run_link(entry.second); });
      if (moved == order.end()) return;
      order.erase(moved);
    }
  }

  bool run_link(const Key& key) {
    const auto& [source, destination, has_filter] = key;
    Link& link = links.at(key);
    const int moved = std::min({link.amount, amounts[source], capacity - amounts[destination]});
    amounts[source] -= moved;
    amounts[destination] += moved;
    if (moved > 0) link.turn = ++last_turn;
    return moved > 0;
  }

  std::array<int, 6> amounts{};
  std::map<Key, Link> links;
  int last_turn = 0;
  int current_tick = 0;
};

TEST(Accounting, EventDrivenLinksMatchPollingModel) {
  for (uint64_t seed = 1; seed <= 30; ++seed) {
    Random random(seed);
    MachineFixture fixture;
    PollingLinks model;
    fixture.run("fill 0 0 0 5 0 0 output");
    const auto format_position = [](int x) { return to_text(Pos{x, 0, 0}); };
    for (int step = 0; step < 200; ++step) {
      const int source = random.next_int(0, 5);
      const int destination = (source + random.next_int(1, 5)) % 6;
      if (random.next_bool(6)) {
        const bool has_filter = random.next_bool(50);
        const auto link = model.links[{source, destination, has_filter}] = {
            random.next_int(1, 4), random.next_int(1, 3), model.current_tick};
        fixture.run("store link " + format_position(source) + ' ' + format_position(destination) +
                    " amount=" + to_text(link.amount) + " ticks=" + to_text(link.ticks) +
                    (has_filter ? " resource=t:ore" : ""));
      } else if (random.next_bool(25)) {
        const bool is_fill = random.next_bool(50);
        fixture.run((is_fill ? "store add " : "store take ") + format_position(source) + " t:ore 99");
        model.amounts.at(source) = is_fill ? PollingLinks::capacity : 0;
      }
      if (random.next_bool(3)) fixture.restart();
      fixture.step_ticks(1);
      model.tick();
      for (int x = 0; x < 6; ++x) {
        ASSERT_EQ(fixture.query_field("store get " + format_position(x), "total"),
                  to_text(model.amounts.at(x)))
            << seed << ' ' << step;
      }
    }
  }
}

}  // namespace
}  // namespace millwright
