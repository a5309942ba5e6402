// Reads and writes a box as a palette and runs.

#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/edit_reply.hpp"
#include "core/json.hpp"
#include "simulation/region_snapshot.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

constexpr size_t max_runs = size_t{1} << 20U;

Result<Value> describe_block_runs(const World& world, const Box& box) {
  if (const auto status = Editor::check_box(box); !status) return fail(status);
  std::vector<Section::Run> runs;
  const bool exceeds_run_limit = world.any_of_runs(box, [&](StateId state, uint32_t length) {
    const StateId canonical_id = world.get_states()[state].canonical_id;
    if (runs.empty() || runs.back().state != canonical_id) runs.push_back({canonical_id, 0});
    runs.back().length += length;
    return runs.size() > max_runs;
  });
  if (exceeds_run_limit)
    return fail<"too_large.runs", "That box has more than {0} runs of blocks; ask for less">(max_runs);
  Array palette;
  HashMap<StateId, size_t> indices;
  Array encoded_runs = to_array(runs, [&](const Section::Run& run) {
    const auto [entry, inserted] = indices.try_emplace(run.state, palette.size());
    if (inserted) palette.emplace_back(world.get_states()[run.state].name);
    return make_array(entry->second, run.length);
  });
  return Object()
      .with("min", box.min)
      .with("max", box.max)
      .with("palette", std::move(palette))
      .with("runs", std::move(encoded_runs));
}

bool is_long_getblocks(const Call& call) {
  return call.get_box(0).get_volume() > 1U << 18U && Editor::check_box(call.get_box(0));
}

SnapshotRead snapshot_getblocks(Call& call) {
  return [box = call.get_box(0), snapshot = RegionSnapshot(call.simulation, call.get_box(0))] {
    return snapshot.read(
        [&](const World& world, const Multiblocks&) { return describe_block_runs(world, box); });
  };
}

std::vector<std::string> render_block_runs(const Value& data) {
  const Array& palette = *data.find("palette")->get<Array>();
  std::vector<std::string> lines;
  for (const Value& run : *data.find("runs")->get<Array>()) {
    const Array& pair = *run.get<Array>();
    lines.push_back(*pair[1].get_number_text() + " x " +
                    *palette[*pair[0].get<int64_t>()].get<std::string>());
  }
  return lines;
}

Result<Array> parse_list_argument(std::string_view placeholder, std::string_view text) {
  ParsedJson parsed = parse_json(text);
  if (parsed.errors.empty() && parsed.value->get<Array>() != nullptr)
    return std::move(*parsed.value->get<Array>());
  return fail<"invalid_argument.list", "{0} must be a JSON array in one word, as getblocks gives it">(
      placeholder);
}

Result<std::vector<StateId>> parse_block_palette(BlockStates& states, std::string_view text) {
  const auto names = parse_list_argument("PALETTE", text);
  if (!names) return fail(names);
  std::vector<StateId> palette;
  palette.reserve(names->size());
  for (const Value& item : *names) {
    const auto* name = item.get<std::string>();
    if (name == nullptr)
      return fail<"invalid_argument.palette", "Entry {0} of PALETTE is not a string">(palette.size());
    const auto state = states.parse(*name);
    if (!state) return fail(state);
    palette.push_back(*state);
  }
  return palette;
}

/// Returns one state for each of `volume` blocks.
Result<std::vector<StateId>> decode_block_runs(std::string_view text, std::span<const StateId> palette,
                                               int64_t volume) {
  const auto runs = parse_list_argument("RUNS", text);
  if (!runs) return fail(runs);
  std::vector<StateId> states;
  for (size_t run_index = 0; const Value& run : *runs) {
    const Array* pair = run.get<Array>();
    const int64_t* index = pair != nullptr && pair->size() == 2 ? pair->front().get<int64_t>() : nullptr;
    const int64_t* count = index != nullptr ? pair->back().get<int64_t>() : nullptr;
    if (count == nullptr || *count < 1 || *index < 0 || *index >= std::ssize(palette)) {
      return fail<
          "invalid_argument.run",
          "Entry {0} of RUNS must be [index, count], with an index below {1} and a count of 1 or more">(
          run_index, palette.size());
    }
    if (*count > volume - std::ssize(states)) {
      return fail<"invalid_argument.runs_long", "Entry {0} of RUNS ends beyond the {1} blocks of the box">(
          run_index, volume);
    }
    states.insert(states.end(), *count, palette[*index]);
    ++run_index;
  }
  if (std::ssize(states) == volume) return states;
  return fail<"invalid_argument.runs_short", "RUNS covers {0} blocks, and the box holds {1}">(states.size(),
                                                                                              volume);
}

Result<Value> handle_setblocks(Call& call) {
  const Box box = call.get_box(0);
  if (const auto status = Editor::check_box(box); !status) return fail(status);
  const auto palette = parse_block_palette(call.simulation.get_block_states(), call.get_text(2));
  if (!palette) return fail(palette);
  const auto states = decode_block_runs(call.get_text(3), *palette, static_cast<int64_t>(box.get_volume()));
  if (!states) return fail(states);
  return Editor(call.simulation, call.get_text("by")).write_box(box, *states).map(describe_edit);
}

}  // namespace

void add_block_run_commands(Commands& commands) {
  commands.add_placeholder(
      "PALETTE", {Placeholder::Type::word, R"(A JSON array of blocks, such as `["air","stone"]`.)"});
  commands.add_placeholder(
      "RUNS", {Placeholder::Type::word, "A JSON array of `[index,count]` pairs, such as `[[0,5],[1,3]]`."});
  commands.add({.syntax = "getblocks POS POS",
                .help = "Gives a box as a palette and runs of `[index, count]`, along x, then z, then y.",
                .feedback = "From {min} to {max}, along x, then z, then y:",
                .access = Access::read_only,
                .run =
                    [](Call& call) {
                      call.simulation.get_chain_budget().charge_work(
                          std::min<uint64_t>(call.get_box(0).get_volume(), Editor::max_volume));
                      return describe_block_runs(call.simulation.get_world(), call.get_box(0));
                    },
                .is_long_running = is_long_getblocks,
                .take_snapshot = snapshot_getblocks,
                .render_lines = render_block_runs});
  commands.add({.syntax = "setblocks POS POS PALETTE RUNS [by=NAME]",
                .help = "Writes a box in one edit, from the palette and runs that `getblocks` gives.",
                .feedback = "Changed {changed} {changed|block|blocks}",
                .run = handle_setblocks});
}

}  // namespace millwright
