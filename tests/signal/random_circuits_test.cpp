#include <gtest/gtest.h>

#include "signal/reference_signals.hpp"

#include "support/random.hpp"

namespace millwright {
namespace {

SignalSections create_base_pack() {
  SignalSections pack{
      {"red", R"({"type":"wire","color":"red"})"},
      {"red2", R"({"type":"wire","color":"RED"})"},
      {"square", R"({"type":"wire","color":"red","diagonal":false})"},
      {"blue", R"({"type":"wire","color":"blue"})"},
      {"constant", R"({"type":"constant"})"},
      {"lever", R"({"type":"switch"})"},
      {"button", R"({"type":"button","ticks":7})"},
      {"sticky", R"({"type":"sticky_button"})"},
      {"clock", R"({"type":"clock","period":5,"on_ticks":2})"},
      {"sensor", R"({"type":"sensor","reads":"powered"})"},
      {"lamp", R"({"type":"device"})"},
      {"slow", R"({"type":"gate","op":"not","delay":4})"},
      {"wide", R"({"type":"gate","op":"xor","delay":2,"inputs":["back","up","down","left","right"]})"}};
  for (const std::string_view op : get_enum_names(GateOp{})) {
    pack.emplace(op, R"({"type":"gate","op":")" + std::string(op) + "\"}");
  }
  return pack;
}

/// The base pack with some definitions removed, some modified and some changed to another type.
SignalSections create_modified_pack() {
  SignalSections pack = create_base_pack();
  for (const char* removed_name : {"red2", "button", "slow", "nor"}) pack.erase(removed_name);
  pack["square"] = pack["blue"];
  pack["lever"] = pack["clock"];
  pack["xor"] = pack["red"];
  pack["and"] = pack["nand"];
  pack["clock"] = R"({"type":"clock","period":3,"on_ticks":1})";
  pack["stone"] = pack["lamp"];
  return pack;
}

/// The rows of write_all, or of a save, in order.
struct RowCollector : RowWriter {
  void put(const Table& table, const Row& row) override { rows.emplace(table.name, row.get_bytes()); }
  void erase(const Table&, const Row&) override { ADD_FAILURE() << "write_all erased a row"; }
  std::multiset<std::pair<std::string_view, std::string>> rows;
};

auto dump_rows(const Signals& signals) {
  RowCollector collector;
  signals.write_all(collector);
  return collector.rows;
}

/// Applies the same random actions to a SignalFixture and a ReferenceSignals, and compares all observable
/// state.
class RandomCircuitTrial {
public:
  RandomCircuitTrial(uint64_t seed, const Box& bounds, std::vector<std::string> blocks)
      : random_(seed), bounds_(bounds), blocks_(std::move(blocks)) {
    randomize_blocks(bounds_);
    for (int n = 0; n < 12; ++n) toggle_watch();
  }

  void apply_random_action() {
    const int percentile = random_.next_int(0, 99);
    if (percentile < 30) return randomize_blocks(Box::from_pos(random_.next_pos(bounds_)));
    if (percentile < 33)
      return randomize_blocks(Box::from_pos(random_.next_pos(bounds_)).expand(1).intersect(bounds_));
    if (percentile < 34) return fill_random_box();
    if (percentile < 38) return rotate_random_block();
    if (percentile < 52) return operate_random_source();
    if (percentile < 58) return toggle_link();
    if (percentile < 61) return toggle_watch();
    if (percentile < 64) return restart();
    if (percentile < 66) return reload();
    fixture_.tick();
    reference_.tick();
  }

  void compare_with_reference() {
    SignalChanges expected;
    std::vector<Pos> active_blocks;
    std::set<std::pair<Pos, Id>> devices_on;
    bounds_.for_each([&](Pos pos) {
      const bool on = reference_.is_on(pos);
      ASSERT_EQ(fixture_.is_on(pos), on)
          << fixture_.world.get_block_state(pos).name << " at " << to_text(pos);
      if (on) active_blocks.push_back(pos);
      if (!reference_.is_kind(pos, SignalKind::device)) return;
      const std::pair device(pos, fixture_.world.get_block_state(pos).block.id);
      if (on) devices_on.insert(device);
      if (devices_on_.contains(device) != on) expected.devices.emplace_back(pos, on);
    });
    devices_on_ = devices_on;
    for (auto& [pos, reported_control] : watched_) {
      if (std::exchange(reported_control, reference_.get_control(pos)) != reference_.get_control(pos))
        expected.controls.emplace_back(pos, reported_control);
    }
    std::ranges::sort(active_blocks);
    std::ranges::sort(expected.devices);
    Signals& signals = *fixture_.signals;
    ASSERT_TRUE(signals.find_active_blocks(bounds_) == active_blocks);
    if (std::exchange(revision_, signals.get_revision()) == signals.get_revision()) {
      ASSERT_TRUE(active_blocks == previous_active_blocks_);
    }
    previous_active_blocks_ = active_blocks;
    const SignalChanges changes = signals.has_changes() ? signals.take_changes() : SignalChanges{};
    ASSERT_TRUE(changes.devices == expected.devices);
    ASSERT_TRUE(changes.controls == expected.controls);
  }

private:
  StateId pick_random_state() {
    return fixture_.parse_state(random_.choose(blocks_) + "[facing=" + to_text(random_.choose(facings_)) +
                                "]");
  }
  void randomize_blocks(const Box& box) {
    fixture_.apply_edit(box, [&](Pos) { return random_.next_bool(20) ? air : pick_random_state(); });
    reference_.sync_with_world();
  }
  void fill_random_box() {
    fixture_.apply_edit(Box::from_corners(random_.next_pos(bounds_), random_.next_pos(bounds_)),
                        [block = pick_random_state()](Pos) { return block; });
    reference_.sync_with_world();
  }
  void rotate_random_block() {
    const Pos pos = random_.next_pos(bounds_);
    if (fixture_.world.get(pos) == air) return;
    fixture_.place(pos, fixture_.world.get_block_state(pos).block.id.get_text() +
                            "[facing=" + to_text(random_.choose(facings_)) + "]");
    reference_.sync_with_world();
  }

  std::optional<Pos> find_random_block(std::initializer_list<SignalKind> kinds) {
    for (int attempt = 0; attempt < 40; ++attempt) {
      const Pos pos = random_.next_pos(bounds_);
      if (std::ranges::any_of(kinds, [&](SignalKind kind) { return reference_.is_kind(pos, kind); }))
        return pos;
    }
    return std::nullopt;
  }

  void operate_random_source() {
    using enum SignalKind;
    const auto pos = find_random_block({toggle, button, sticky_button, sensor});
    if (!pos) return;
    const bool on = random_.next_bool(50);
    if (reference_.is_kind(*pos, sensor)) {
      fixture_.signals->set_sensor_output(*pos, on);
    } else if (random_.next_bool(60)) {
      ASSERT_TRUE(fixture_.signals->press(*pos));
      return reference_.press(*pos);
    } else {
      ASSERT_TRUE(fixture_.signals->set(*pos, on));
    }
    reference_.set(*pos, on);
  }

  void toggle_link() {
    const auto a = find_random_block({SignalKind::wire});
    const auto b = find_random_block({SignalKind::wire});
    if (!reference_.links.empty() && random_.next_bool(30)) {
      const auto link = random_.choose(reference_.links);
      reference_.links.erase(link);
      ASSERT_TRUE(fixture_.signals->unlink(link.second, link.first));
    } else if (a && b && a != b) {
      ASSERT_EQ(fixture_.signals->link(*a, *b).value(), reference_.links.emplace(std::minmax(*a, *b)).second);
    }
    reference_.flood_fill();
  }

  void toggle_watch() {
    const Pos pos = random_.next_pos(bounds_);
    if (watched_.erase(pos) > 0) return fixture_.signals->unwatch(pos);
    fixture_.signals->watch(pos);
    watched_[pos] = reference_.get_control(pos);
  }

  void restart() {
    compare_with_reference();
    const auto before = dump_rows(*fixture_.signals);
    fixture_.restart();
    ASSERT_TRUE(dump_rows(*fixture_.signals) == before);
    for (const auto& [pos, reported_control] : watched_) fixture_.signals->watch(pos);
  }

  void reload() {
    uses_modified_pack_ = !uses_modified_pack_;
    fixture_.reload(uses_modified_pack_ ? create_modified_pack() : create_base_pack());
    reference_.sync_with_world();
  }

  Random random_;
  Box bounds_;
  std::vector<std::string> blocks_;
  std::vector<Direction> facings_{all_directions.begin(),
                                  all_directions.end() - (bounds_.size().y > 1 ? 0 : 2)};
  SignalFixture fixture_{create_base_pack()};
  ReferenceSignals reference_{fixture_, bounds_};
  bool uses_modified_pack_ = false;
  std::map<Pos, Control> watched_;
  std::set<std::pair<Pos, Id>> devices_on_;
  uint64_t revision_ = 0;
  std::vector<Pos> previous_active_blocks_;
};

// Both boxes cross section and region boundaries.
constexpr Box flat_bounds{{-5, 0, -5}, {5, 0, 5}};
constexpr Box cube_bounds{{-2, -2, 14}, {2, 2, 18}};

void run_trials(int count, const std::vector<std::string>& blocks) {
  for (int seed = 0; seed < count; ++seed) {
    RandomCircuitTrial trial(seed, seed % 2 == 0 ? flat_bounds : cube_bounds, blocks);
    for (int round = 0; round < 500; ++round) {
      trial.apply_random_action();
      trial.compare_with_reference();
      ASSERT_FALSE(testing::Test::HasFailure()) << "seed " << seed << ", round " << round;
    }
  }
}

TEST(Signals, RandomCircuitsMatchTheReferenceThroughEditsRestartsAndReloads) {
  std::vector<std::string> blocks{"stone", "red", "red", "blue", "square", "lamp", "not", "not"};
  for (const auto& [name, section] : create_base_pack()) blocks.push_back(name);
  run_trials(30, blocks);
}

TEST(Signals, RandomWireLayoutsMatchAFloodFill) {
  std::vector<std::string> blocks{"lever"};
  for (int n = 0; n < 4; ++n)
    blocks.insert(blocks.end(), {"red", "red2", "square", "blue", "or", "or", "stone"});
  run_trials(30, blocks);
}

TEST(Signals, SavedRowsAreIndependentOfBuildOrderAndRestarts) {
  for (int seed = 0; seed < 10; ++seed) {
    Random random(seed);
    const SignalSections pack = create_base_pack();
    SignalFixture single_edit(pack);
    SignalFixture incremental(pack);
    std::vector<Pos> order;
    single_edit.apply_edit(flat_bounds, [&](Pos pos) {
      order.push_back(pos);
      const std::string name = random.next_bool(40) ? "red" : random.choose(pack).first;
      return single_edit.parse_state(name + "[facing=" + to_text(all_directions[random.next_int(0, 3)]) +
                                     "]");
    });
    random.shuffle(order);
    for (const Pos pos : order) incremental.place(pos, single_edit.world.get_block_state(pos).name);
    for (int tick = 0; tick < 60; ++tick) {
      if (random.next_bool(20)) incremental.restart();
      ASSERT_TRUE(single_edit.signals->find_active_blocks(flat_bounds) ==
                  incremental.signals->find_active_blocks(flat_bounds))
          << "seed " << seed;
      ASSERT_TRUE(dump_rows(*single_edit.signals) == dump_rows(*incremental.signals)) << "seed " << seed;
      single_edit.tick();
      incremental.tick();
    }
    EXPECT_GT(single_edit.signals->get_flip_count(), 0U);
  }
}

}  // namespace
}  // namespace millwright
