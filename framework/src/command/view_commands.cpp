#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/multiblock_replies.hpp"
#include "command/snapshot_read.hpp"
#include "command/view_status.hpp"
#include "multiblock/loose_parts.hpp"
#include "simulation/assembly_system.hpp"
#include "simulation/definitions.hpp"
#include "simulation/multiblock_system.hpp"
#include "simulation/power_system.hpp"
#include "simulation/signal_system.hpp"
#include "simulation/simulation.hpp"

// Commands that return the data that a client needs to render a world, one box at a time.

namespace millwright {
namespace {

/// Small enough that a single reply cannot delay a tick.
constexpr uint64_t max_view_volume = 1U << 16U;
constexpr size_t max_unformed_cores = 64;
/// Charge is quantized, so that a slowly charging battery rarely changes a reply.
constexpr int charge_steps = 8;

Result<Box> read_view_box(const Call& call) {
  const Box box = call.get_box(0);
  if (const auto status = check_in_world(box); !status) return fail(status);
  if (box.get_volume() <= max_view_volume) return box;
  return fail<"too_large.view", "That box holds {0} blocks; the limit is {1}">(box.get_volume(),
                                                                               max_view_volume);
}

/// Returns a handler that calls `describe` with the box in the first two arguments.
auto make_box_handler(Value (*describe)(const Call&, const Box&)) {
  return [describe](Call& call) {
    return read_view_box(call).map([&](const Box& box) { return describe(call, box); });
  };
}

bool is_in_formed_structure(const Multiblocks& multiblocks, Pos pos) {
  return std::ranges::any_of(multiblocks.find_instances_at(pos),
                             [](const auto& instance) { return instance->state == InstanceState::formed; });
}

Result<Value> handle_view_sections(Call& call) {
  const auto region = call.get_region();
  if (!region) return fail(region);
  const World& world = call.simulation.get_world();
  Array hashes;
  const auto describe_section = [&](Pos key) {
    hashes.emplace_back(to_text(world.find_section(key)->hash));
    return Section::get_bounds(key).min;
  };
  Object data = region->contains(world_bounds)
                    ? call.paginate("sections", world.get_all_section_keys(), describe_section)
                    : call.paginate("sections", world.get_section_keys(region->intersect(world_bounds)),
                                    describe_section);
  return std::move(data).with("hashes", std::move(hashes));
}

Object describe_signal_appearance(const SignalType& type, const Orientation& orientation) {
  Object appearance = Object().with("type", type.kind);
  if (type.kind == SignalKind::wire) appearance.add("color", type.color).add("diagonal", type.diagonal);
  if (type.kind != SignalKind::gate) return appearance;
  appearance.add("op", type.op).add("output", orientation.get_facing());
  appearance.add("inputs", to_array(type.inputs, [&](Face face) { return orientation.apply(face); }));
  return appearance;
}

bool stores_energy(const PowerType& type) {
  return type.controller || type.find_first_node(NodeType::battery);
}

std::string_view get_power_role(const PowerType& type) {
  if (stores_energy(type)) return "battery";
  if (type.load) return "consumer";
  for (const NodeType node : {NodeType::consumer, NodeType::producer, NodeType::acceptor}) {
    if (type.find_first_node(node)) return get_enum_name(node);
  }
  return type.has_switch() ? "switch" : type.nodes.size() == 1 ? "cable" : "junction";
}

Object describe_power_appearance(const PowerType& type, const Orientation& orientation) {
  Array ports;
  for (size_t face_index = 0; face_index < type.ports.size(); ++face_index) {
    const auto face = static_cast<Face>(face_index);
    if (!type.ports[face].empty()) ports.emplace_back(orientation.apply(face));
  }
  return Object().with("role", get_power_role(type)).with("ports", std::move(ports));
}

/// Builds a temporary BlockState, because interning one in the world would add it permanently.
Result<Value> handle_view_block(Call& call) {
  const auto block = Block::parse(call.get_text(0));
  if (!block) return fail(block);
  const Definitions& definitions = *call.simulation.get_definitions();
  const BlockState state{*block, "", {}, definitions.blocks->find(block->id)};
  const Direction facing = parse_enum<Direction>(*state.find_property("facing")).value_or(Direction::north);
  Object data = Object().with("color", state.type != nullptr ? state.type->color : "").with("facing", facing);
  if (const auto* type = find_or_null(*definitions.signals, block->id))
    data.add("signal", describe_signal_appearance(*type, Orientation::from_facing(facing)));
  if (const auto* type = find_or_null(*definitions.power, block->id))
    data.add("power", describe_power_appearance(*type, Orientation::from_facing(facing)));
  const StoreCatalog& stores = *definitions.machines->stores;
  if (stores.stores.contains(block->id)) data.add("store", true);
  if (const PipeType* pipe = find_or_null(stores.pipes, block->id)) {
    data.add("pipe", Object()
                         .with("kind", pipe->kind)
                         .with("color", pipe->color)
                         .with("extracts", pipe->extract.has_value()));
  }
  return data;
}

/// The dynamic state of a block, which can change without a block edit.
struct BlockActivity {
  std::optional<bool> on;
  std::optional<bool> active;
  std::optional<uint64_t> network;
  std::optional<int> charge;

  friend auto operator<=>(const BlockActivity&, const BlockActivity&) = default;
};

Object describe_activity(const BlockActivity& activity) {
  Object data;
  if (activity.on) data.add("on", activity.on);
  if (activity.active) data.add("active", activity.active);
  if (activity.network) data.add("network", activity.network);
  if (activity.charge) data.add("charge", Decimal::from_units(*activity.charge, charge_steps));
  return data;
}

void add_power_activity(const Power& power, const PowerType& type, Pos pos, BlockActivity& activity) {
  const auto nodes = power.get_wiring().get_nodes(pos);
  if (!nodes.empty()) activity.network = power.get_grid().get_network_id(nodes[0]);
  if (stores_energy(type)) {
    const EnergyLevel level = power.queries.get_energy_level(pos, true);
    const Int128 steps =
        level.capacity == 0 ? 0 : (level.stored * charge_steps + level.capacity - 1) / level.capacity;
    activity.charge = static_cast<int>(std::min<Int128>(steps, charge_steps));
  } else if (type.load) {
    const LoadInfo load = *power.queries.get_load_info(pos);
    activity.active = load.is_powered() && load.mode != LoadMode::off;
  } else if (type.has_switch()) {
    activity.active = power.queries.get_switch_state(pos);
  } else if (std::ranges::any_of(type.nodes,
                                 [](const auto& node) { return node.spec.type != NodeType::connector; })) {
    activity.active =
        std::ranges::any_of(nodes, [&](PowerNode node) { return power.get_grid().get_flow(node) != 0; });
  }
}

Array encode_index_runs(const std::vector<uint32_t>& cells) {
  std::vector<std::pair<uint32_t, int64_t>> runs;
  for (auto start = cells.begin(); start != cells.end(); start += runs.back().second) {
    const auto end = std::find_if(start, cells.end(), [&](uint32_t cell) { return cell != *start; });
    runs.emplace_back(*start, end - start);
  }
  return to_array(runs, [](const auto& run) { return make_array(run.first, run.second); });
}

Value describe_block_activity(const Call& call, const Box& box) {
  const Simulation& simulation = call.simulation;
  const World& world = simulation.get_world();
  const Power& power = simulation.get_system<PowerSystem>().power;
  const Signals& signals = simulation.get_system<SignalSystem>().signals;
  const auto has_signal = [&](StateId state) {
    return simulation.get_definitions()->signals->contains(world.get_states()[state].block.id);
  };
  const auto has_activity = [&](StateId state) {
    return power.get_wiring().find_type(state) != nullptr || has_signal(state);
  };
  std::map<BlockActivity, uint32_t> indices{{BlockActivity(), 0}};
  auto entry = indices.begin();
  Array palette{Object()};
  std::map<uint64_t, Pos> networks;
  std::vector<uint32_t> cells(box.get_volume());
  world.for_each_matching_block(box, has_activity, [&](Pos pos, StateId state) {
    BlockActivity activity;
    if (has_signal(state)) activity.on = signals.is_on(pos);
    if (const PowerType* type = power.get_wiring().find_type(state))
      add_power_activity(power, *type, pos, activity);
    // Consecutive blocks are often of one cable or wire.
    if (activity != entry->first) entry = indices.try_emplace(activity, palette.size()).first;
    cells[box.get_index(pos)] = entry->second;
    if (entry->second < palette.size()) return;
    palette.emplace_back(describe_activity(activity));
    if (activity.network) networks.emplace(*activity.network, pos);
  });
  const auto describe_network = [](const auto& network) {
    return Object().with("id", network.first).with("pos", network.second);
  };
  return Object()
      .with("palette", std::move(palette))
      .with("runs", encode_index_runs(cells))
      .with("networks", to_array(networks, describe_network));
}

/// Describes instances with the assemblies that enclose them. It finds the status of each assembly once.
class OutlineWriter {
public:
  explicit OutlineWriter(const Simulation& simulation) : reader_(simulation) {}

  Object describe_instance_outline(const Instance& instance, const Assembly* assembly) {
    Object data = reader_.describe_subject(ViewSubject(instance));
    data.add("min", instance.bounds.min).add("max", instance.bounds.max).add("core", instance.core);
    if (assembly != nullptr) data.add("assembly", describe_assembly_outline(*assembly));
    return data;
  }

private:
  Object describe_assembly_outline(const Assembly& assembly) {
    if (const Object* cached = find_or_null(assemblies_, assembly.id)) return *cached;
    const Instance& master = assembly.get_master();
    Object data = reader_.describe_subject(ViewSubject(assembly)).with("members", assembly.size());
    data.add("master",
             Object().with("id", master.id).with("min", master.bounds.min).with("max", master.bounds.max));
    if (assembly.get_parent() != nullptr)
      data.add("parent", describe_assembly_outline(*assembly.get_parent()));
    assemblies_.emplace(assembly.id, data);
    return data;
  }

  ViewStatusReader reader_;
  std::map<AssemblyId, Object> assemblies_;
};

Value describe_formed_members(const Call& call, const Box& box) {
  const Multiblocks& multiblocks = call.simulation.get_system<MultiblockSystem>().multiblocks;
  std::map<int64_t, const Instance*> instances;
  multiblocks.for_each_overlapping(box, [&](const auto& instance) {
    if (instance->state == InstanceState::formed) instances.emplace(instance->id, instance.get());
  });
  std::vector<uint32_t> cells(box.get_volume());
  call.simulation.get_world().for_each_matching_block(
      box, [&](StateId state) { return state != air && !instances.empty(); },
      [&](Pos pos, StateId) {
        cells[box.get_index(pos)] = is_in_formed_structure(multiblocks, pos) ? 1 : 0;
      });
  const auto describe_bounds = [](const auto& entry) {
    const Instance& instance = *entry.second;
    return Object()
        .with("definition", instance.definition)
        .with("min", instance.bounds.min)
        .with("max", instance.bounds.max);
  };
  return Object()
      .with("palette", Array{false, true})
      .with("runs", encode_index_runs(cells))
      .with("structures", to_array(instances, describe_bounds));
}

/// Returns the core blocks in `box` that belong to no formed structure.
std::vector<Pos> find_unformed_cores(const World& world, const Multiblocks& multiblocks, const Box& box) {
  HashMap<StateId, bool> is_core_cache;
  const auto is_core = [&](StateId state) {
    const BlockState& block = world.get_states()[state];
    const auto [entry, inserted] = is_core_cache.try_emplace(state);
    if (inserted) {
      entry->second =
          std::ranges::any_of(multiblocks.get_catalog().find_definitions_using(block.block.id),
                              [&](const auto* definition) { return is_core_block(*definition, block); });
    }
    return entry->second;
  };
  std::vector<Pos> positions;
  world.for_each_matching_block(box, is_core, [&](Pos pos, StateId) {
    if (!is_in_formed_structure(multiblocks, pos)) positions.push_back(pos);
  });
  std::ranges::sort(positions);
  positions.resize(std::min<size_t>(positions.size(), max_unformed_cores));
  return positions;
}

Value describe_structures(const Call& call, const Box& box) {
  const Multiblocks& multiblocks = call.simulation.get_system<MultiblockSystem>().multiblocks;
  const Assemblies& assemblies = call.simulation.get_system<AssemblySystem>().assemblies;
  std::vector<const Instance*> instances;
  multiblocks.for_each_overlapping(box, [&](const auto& instance) {
    if (box.contains(instance->core)) instances.push_back(instance.get());
  });
  std::ranges::sort(instances, {}, &Instance::id);
  OutlineWriter writer(call.simulation);
  return call
      .paginate("structures", instances,
                [&](const Instance* instance) {
                  return writer.describe_instance_outline(*instance, assemblies.find_by_member(instance->id));
                })
      .with("unformed", to_array(find_unformed_cores(call.simulation.get_world(), multiblocks, box)));
}

Result<Value> handle_view_assemblies(Call& call) {
  return call.paginate("definitions", call.simulation.get_definitions()->assemblies->by_id,
                       [](const auto& entry) { return entry.first; });
}

Value describe_loose_parts(const Call& call, const Box& box) {
  const Multiblocks& multiblocks = call.simulation.get_system<MultiblockSystem>().multiblocks;
  return call.paginate("parts", find_loose_parts(call.simulation.get_world(), multiblocks, box),
                       [](Pos pos) { return pos; });
}

SnapshotRead snapshot_view_shape(Call& call) {
  return [definitions = call.simulation.get_definitions(), id = call.get<Id>(0),
          variant = call.find<int64_t>("variant").value_or(0),
          growth = call.find<int64_t>("growth").value_or(0)]() -> Result<Value> {
    const auto definition = definitions->multiblocks->require_definition(id);
    if (!definition) return fail(definition);
    const int64_t variant_count = std::max<int64_t>(1, std::ssize((*definition)->patterns));
    if (variant >= variant_count) {
      return fail<"invalid_argument.variant", "{0} has the variants 0 to {1}, but 'variant' is {2}">(
          id, variant_count - 1, variant);
    }
    return describe_multiblock_shape(
        **definition, static_cast<uint32_t>(variant),
        static_cast<int>(std::min<int64_t>(growth, (*definition)->max_side_length)));
  };
}

}  // namespace

void add_view_commands(Commands& commands) {
  const auto add_command = [&](const char* syntax, const char* help,
                               std::function<Result<Value>(Call&)> run) {
    commands.add({.syntax = syntax, .help = help, .access = Access::read_only, .run = std::move(run)});
  };
  add_command("view sections [from=X,Y,Z] [to=X,Y,Z] [limit=N] [offset=N]",
              "Lists the cubes of 16 blocks a side that hold anything but air, by their lowest corners, with "
              "a hash of each.",
              handle_view_sections);
  add_command("view block BLOCK",
              "Says how to draw a block: its colour, and its part in signals, power and pipes.",
              handle_view_block);
  add_command("view states POS POS", "Gives what is on, active or charged in a box, as a palette and runs.",
              make_box_handler(describe_block_activity));
  add_command("view members POS POS",
              "Gives which blocks of a box are in a formed structure, as a palette and runs, and those "
              "structures' bounds.",
              make_box_handler(describe_formed_members));
  add_command("view structures POS POS [limit=N] [offset=N]",
              "Lists the structures whose cores are in a box, and the cores there that have not formed.",
              make_box_handler(describe_structures));
  add_command("view assemblies [limit=N] [offset=N]", "Lists the ids of the assembly definitions.",
              handle_view_assemblies);
  add_command("view parts POS POS [limit=N] [offset=N]",
              "Lists a block of each group in a box that could belong to an incomplete structure, smallest "
              "group first.",
              make_box_handler(describe_loose_parts));
  commands.add({.syntax = "view shape MULTIBLOCK [variant=N] [growth=N]",
                .help = "Gives the layers and legend of a definition's variant, counted from 0. `growth` is "
                        "added to each repeat or side, up to its maximum.",
                .access = Access::read_only,
                .run = run_snapshot_now<snapshot_view_shape>,
                .is_long_running =
                    [](const Call& call) {
                      return call.simulation.get_definitions()->multiblocks->get_max_side_length() > 32;
                    },
                .take_snapshot = snapshot_view_shape});
}

}  // namespace millwright
