// Any one file of a pack.

#include "command/function.hpp"
#include "command/localizer.hpp"
#include "core/json.hpp"
#include "datapack/layout.hpp"
#include "fuzz/demo_pack.hpp"
#include "fuzz/targets.hpp"
#include "server/in_memory_world.hpp"

#include "support/temp_directory.hpp"

namespace millwright {
namespace {

using PackFiles = std::map<std::string, std::string>;

const PackFiles& get_demo_files() {
  return get_demo_packs().all.front().files;
}

/// Adds the demo's files whose ids `text` names, and those that they name.
void add_referenced_files(std::string_view text, PackFiles& files) {
  static const auto paths_by_id = [] {
    std::multimap<std::string, std::string, std::less<>> paths;
    for (const auto& [path, content] : get_demo_files()) {
      if (const auto entry = classify_path(path)) paths.emplace(entry->id, path);
    }
    return paths;
  }();
  constexpr std::string_view id_characters = "abcdefghijklmnopqrstuvwxyz0123456789_/:";
  for (size_t start = text.find("demo:"); start != std::string_view::npos;
       start = text.find("demo:", start + 1)) {
    const auto [first, end] =
        paths_by_id.equal_range(text.substr(start, text.find_first_not_of(id_characters, start) - start));
    for (const auto& [id, path] : std::ranges::subrange(first, end)) {
      const auto [file, is_new] = files.try_emplace(path, get_demo_files().at(path));
      if (is_new) add_referenced_files(file->second, files);
    }
  }
}

/// Registering the commands takes longer than most inputs, so the checks of all inputs share one registry.
Loader create_loader() {
  const auto check_sources = [](const Sources& sources, const Definitions* definitions,
                                Diagnostics& diagnostics) {
    static InMemoryWorld world;
    static const auto built_in_commands = world.commands.get_all();
    check_scripts(sources, definitions, world.commands, diagnostics);
    check_functions(sources, definitions, world.commands, diagnostics);
    check_languages(sources, world.commands, diagnostics);
    if (world.commands.get_all().size() == built_in_commands.size()) return;
    for (const auto& [name, command] : std::map(world.commands.get_all())) {
      if (!built_in_commands.contains(name)) world.commands.remove(name);
    }
  };
  return {.sources = {load_scripts}, .checks = {check_sources}};
}

void place_and_export(const std::shared_ptr<const Definitions>& definitions, const std::string& id) {
  InMemoryWorld world;
  world.load_definitions(definitions);
  Caller caller;
  for (const std::string& line : {"setblock 0 9 0 " + id, "multiblock place " + id + " 0 0 0",
                                  "multiblock export " + id + " as=cpp", "assembly export " + id + " as=cpp"})
    world.commands.run(caller, line);
  world.simulation.tick();
}

/// The first line of `input` is a path in the demo pack; the remainder is that file's contents. Only the
/// files that it refers to are loaded with it.
bool run_pack(std::string_view input) {
  const std::string path(input.substr(0, input.find('\n')));
  Packs packs{{{"demo", "demo"}}};
  PackFiles& files = packs.all.front().files;
  add_referenced_files(files[path] = input.substr(std::min(input.size(), path.size() + 1)), files);
  Diagnostics diagnostics;
  const auto definitions = create_loader().load(packs, diagnostics);
  require_invariant(definitions != nullptr || !diagnostics.get_sorted(Severity::error).empty(),
                    "a failed load must report an error");
  if (definitions == nullptr) return false;
  if (const auto entry = classify_path(path); entry && !is_used_on_demand(entry->kind))
    place_and_export(definitions, entry->id);
  return true;
}

Seeds create_pack_seeds() {
  Seeds seeds;
  for (const auto& [path, text] : get_demo_files()) seeds.push_back(join(std::array{path, text}, "\n"));
  const ParsedJson schema = parse_json(read_file(SOURCE_DIR "/schemas/multiblock.json"));
  for (const Value& example : *schema.value->find("examples")->get<Array>()) {
    const std::string text = to_json(example);
    if (text.find("example:") == std::string::npos) seeds.push_back("data/t/multiblocks/m.json\n" + text);
  }
  return seeds;
}

}  // namespace

const FuzzTarget packs_target{"packs", run_pack, create_pack_seeds};

}  // namespace millwright
