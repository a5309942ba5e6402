#include "power/power_model.hpp"
#include "power/power_scene.hpp"
#include "simulation/power_system.hpp"

#include "support/random.hpp"

namespace millwright {
namespace {

constexpr Box test_bounds{{14, 0, 0}, {17, 1, 2}};
constexpr Box area_bounds{{14, 0, 0}, {16, 1, 2}};

// The amounts are small because PowerModel allocates one milliwatt at a time.
void define_small_blocks(PowerScene& scene, int variant) {
  scene.define_node_block("thin", fmt::format(R"({{"type": "connector", "limit": 0.00{}}})", 3 + variant));
  scene.define_node_block("plant", R"({"type": "producer", "watts": 0.009})");
  scene.define_node_block("motor", R"({"type": "consumer", "watts": 0.004, "limit": 0.007})");
  scene.define_node_block("heater",
                          R"({"type": "acceptor", "watts": 0.003, "faces": ["front", "left", "up"]})");
  scene.define_node_block("battery",
                          fmt::format(R"({{"type": "battery", "capacity": 0.00{}, "max_input": 0.005}},
                                        {{"type": "consumer", "watts": 0.001}})",
                                      3 - variant));
  scene.define_block(
      "lamp",
      fmt::format(R"({{"load": {{"channel": "lighting", "idle": 0.00{}, "active": 0.005}}}})", variant + 1));
  scene.define_block("lathe", R"({"load": {"channel": "equipment", "idle": 0.002, "active": 0.009}})");
  scene.define_block("vent", R"({"load": {"channel": "environment", "idle": 0.001}})");
  scene.define_block("apc", R"({"apc": {"capacity": 0.005, "max_input": 0.004}})");
  if (variant == 2) scene.define_block("battery", "");
  scene.reload();
}

std::string generate_random_command(Random& random, bool with_signals) {
  const std::string pos = to_text(random.next_pos(test_bounds));
  const std::string other = to_text(random.next_pos(test_bounds));
  const std::string watts = fmt::format("0.00{}", random.next_int(0, 9));
  const std::string channel(get_enum_name(random.choose(all_channels)));
  std::string block = random.choose({"cable", "cable", "thin", "plant", "plant", "motor", "heater", "battery",
                                     "switch", "lamp", "lathe", "vent", "apc"});
  if (with_signals && random.next_bool(35)) block = random.choose({"wire", "probe", "probe", "gauge"});
  block = fmt::format("t:{}[facing={}]", block, get_enum_name(random.choose(all_directions)));
  switch (random.next_int(0, 19)) {
    case 0: return "setblock " + pos + " air";
    case 1: return "power set " + pos + " watts=" + watts;
    case 2: return fmt::format("power set {} priority={}", pos, random.next_int(-1, 1));
    case 3: return fmt::format("power set {} stored=0.00{:02}", pos, random.next_int(0, 50));
    case 4: return "power set " + pos + " idle=" + watts;
    case 5: return "power mode " + pos + random.choose({" off", " idle", " active"});
    case 6:
    case 7: return "power switch " + pos + random.choose({" on", " on", " off"});
    case 8: return "power link " + pos + " " + other + random.choose({"", " limit=0.002", " one_way=true"});
    case 9: return "power unlink " + pos + " " + other;
    case 10: return "area channel shop " + channel + random.choose({" auto", " auto", " on", " off"});
    case 11: return "area use shop " + channel + " 0.0003";
    case 12: return random.next_bool(20) ? "area remove shop" : "area create shop 14 0 0 16 1 2";
    case 13: return random.next_bool(15) ? "fill " + pos + " " + other + " " + block : "tick query";
    case 14:
      return with_signals ? random.choose({"power feed ", "power drain "}) + pos + " " + watts : "tick query";
    default: return "setblock " + pos + " " + block;
  }
}

// The expected result of a world's next tick, computed from its blocks alone.
class ExpectedTick {
public:
  explicit ExpectedTick(const Power& power) : power_(power) {
    test_bounds.for_each([&](Pos pos) {
      power.get_wiring().for_each_node(pos, [&](const FoundNode& found) { add_node(found); });
    });
    for (size_t a = 0; a < nodes_.size(); ++a) {
      for (size_t b = 0; b < nodes_.size(); ++b) add_edges(a, b);
    }
    if (const Area* area = power.get_areas().find_at(area_bounds.min)) {
      area_ = *area;
      recompute_area_loads();
    }
    model_.tick();
    if (controller_) run_controller();
  }

  void compare_with_actual() const {
    for (size_t node_index = 0; node_index < nodes_.size(); ++node_index) {
      SCOPED_TRACE(to_text(nodes_[node_index].pos) + " " + nodes_[node_index].get_definition().name);
      ASSERT_EQ(power_.get_grid().get_flow(nodes_[node_index].node), model_.nodes[node_index].flow);
      if (model_.nodes[node_index].spec.type != NodeType::battery) continue;
      ASSERT_EQ(power_.get_grid().get_stored(nodes_[node_index].node), model_.nodes[node_index].stored);
    }
    if (!area_) return;
    for (const Channel channel : all_channels) {
      const Area& area = *power_.get_areas().find_at(area_bounds.min);
      ASSERT_TRUE(area[channel].load == (*area_)[channel].load);
      ASSERT_EQ(area.is_on(channel), controller_ && area_->is_on(channel));
    }
  }

private:
  void add_node(const FoundNode& found) {
    nodes_.push_back(found);
    PowerModel::Node node{power_.get_grid().get_spec(found.node), {found.pos, found.get_definition().rank}};
    if (node.spec.type == NodeType::battery) node.stored = power_.get_grid().get_stored(found.node);
    if (found.type->controller == found.index) node.spec.watts = 0;
    model_.nodes.push_back(node);
  }

  bool has_port_toward(const FoundNode& node, Pos other) const {
    const Orientation orientation =
        Orientation::from_facing(power_.get_world().get_block_state(node.pos).facing);
    return std::ranges::any_of(node.get_definition().faces, [&](Face face) {
      return node.pos + to_offset(orientation.apply(face)) == other;
    });
  }

  void add_edges(size_t a, size_t b) {
    const FoundNode& from = nodes_[a];
    const FoundNode& to = nodes_[b];
    if (a < b && has_port_toward(from, to.pos) && has_port_toward(to, from.pos)) {
      model_.edges.push_back(
          {a,
           b,
           {std::min(from.get_definition().limit.value_or(999), to.get_definition().limit.value_or(999))}});
    }
    if (from.pos == to.pos && from.type->is_list) model_.edges.push_back({a, b});
    for (const EdgeDefinition& edge : from.type->edges) {
      if (from.pos != to.pos || edge.from != from.index || edge.to != to.index) continue;
      model_.edges.push_back({a, b, edge.spec, *power_.queries.get_switch_state(from.pos)});
    }
    for (const PowerLink& link : power_.get_links().get_links_at(from.pos)) {
      if (link.from != NodeName{from.pos, from.get_definition().name}) continue;
      if (link.to == NodeName{to.pos, to.get_definition().name})
        model_.edges.push_back({a, b, {link.limit, link.one_way}});
    }
  }

  void recompute_area_loads() {
    for (Area::ChannelState& state : area_->channels) state.load = 0;
    area_bounds.for_each([&](Pos pos) {
      if (const auto load = power_.queries.get_load_info(pos))
        (*area_)[load->definition.channel].load += load->get_watts();
    });
    for (size_t node_index = 0; node_index < nodes_.size(); ++node_index) {
      if (nodes_[node_index].type->controller != nodes_[node_index].index ||
          !area_bounds.contains(nodes_[node_index].pos))
        continue;
      if (!controller_ || nodes_[node_index].pos < nodes_[*controller_].pos) controller_ = node_index;
    }
    if (controller_) model_.nodes[*controller_].spec.watts = Milliwatts(area_->get_demand());
  }

  // Runs on every tick, whereas the real controller is idle between thresholds.
  void run_controller() {
    PowerModel::Node& cell = model_.nodes[*controller_ + 1];
    if (model_.nodes[*controller_].powered) return area_->run_on_grid();
    cell.stored -= area_->run_on_cell(cell.stored, cell.spec.capacity).cost;
  }

  const Power& power_;
  std::vector<FoundNode> nodes_;
  PowerModel model_;
  std::optional<Area> area_;
  std::optional<size_t> controller_;
};

TEST(PowerWorldModel, BlocksAndAreasMatchTheModelUnderEditsReloadsAndRestarts) {
  for (uint64_t seed = 0; seed < 250; ++seed) {
    Random random(seed);
    PowerScene scene;
    define_small_blocks(scene, 0);
    scene.run("area create shop 14 0 0 16 1 2");
    for (int round = 0; round < 12; ++round) {
      for (int count = round == 0 ? 70 : random.next_int(0, 12); count > 0; --count) {
        scene.try_run(generate_random_command(random, false));
      }
      if (random.next_bool(10)) define_small_blocks(scene, random.next_int(0, 2));
      for (int ticks = random.choose({1, 1, 2, 14}); ticks > 0; --ticks) {
        if (random.next_bool(8)) scene.restart();
        const ExpectedTick expected_tick(scene.get_simulation().get_system<PowerSystem>().power);
        scene.step();
        ASSERT_NO_FATAL_FAILURE(expected_tick.compare_with_actual())
            << "seed " << seed << ", round " << round;
      }
    }
  }
}

TEST(PowerWorldModel, RestartsChangeNoDigestEvenWithSensorsDrivingSwitches) {
  for (uint64_t seed = 0; seed < 120; ++seed) {
    Random random(seed);
    std::array<PowerScene, 2> scenes;
    for (PowerScene& scene : scenes) define_small_blocks(scene, 0);
    for (int count = 0; count < 250; ++count) {
      const std::string line = count > 50 && random.next_bool(30)
                                   ? fmt::format("tick step {}", random.choose({1, 1, 9}))
                                   : generate_random_command(random, true);
      const int variant = random.next_bool(1) ? random.next_int(0, 2) : -1;
      for (PowerScene& scene : scenes) {
        if (variant >= 0) define_small_blocks(scene, variant);
      }
      ASSERT_EQ(scenes[0].run_for_code(line), scenes[1].run_for_code(line)) << line;
      if (random.next_bool(15)) scenes[1].restart();
      ASSERT_EQ(scenes[0].get_digest(), scenes[1].get_digest())
          << "seed " << seed << ", command " << count << ": " << line;
    }
  }
}

}  // namespace
}  // namespace millwright
