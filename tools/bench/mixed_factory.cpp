#include "mixed_factory.hpp"

#include <fmt/core.h>

namespace millwright {
namespace {

struct ProcessingStage {
  const char* name;
  int ticks;
  int watts;
  const char* input;
  const char* output;
};

constexpr std::array<ProcessingStage, 3> processing_stages{{{"crusher", 60, 100, "ore", "dust"},
                                                            {"smelter", 100, 200, "dust", "ingot"},
                                                            {"press", 140, 150, "ingot", "plate"}}};
constexpr int line_machine_count = 10;
constexpr int row_line_count = 50;

void define_machine(ServerFixture& server, const std::string& name, std::string_view node_type,
                    std::string_view recipe_fields) {
  server.define("t/blocks/" + name + ".json",
                fmt::format(R"({{"power":{{"nodes":[{{"type":"{}"}}]}}}})", node_type));
  server.define("t/multiblocks/" + name + ".json",
                R"({"layers":[["C","C","C"],["I","K","O"]],"core":"K",
                    "keys":{"C":"t:casing","I":"t:in","O":"t:out","K":"t:)" +
                    name + "\"}}");
  server.define("t/machine_recipes/" + name + ".json",
                fmt::format(R"({{"machine":"t:{}",{}}})", name, recipe_fields));
}

void define_mixed_factory_pack(ServerFixture& server) {
  const std::initializer_list<std::pair<std::string, const char*>> block_definitions{
      {"casing", "{}"},
      {"cable", R"({"power":{"nodes":[{"type":"connector"}]}})"},
      {"in", R"({"store":{"capacity":64,"role":"input"}})"},
      {"out", R"({"store":{"capacity":64,"role":"output"}})"},
      {"crate", R"({"store":{"capacity":1000000000}})"},
      {"backup", R"({"power":{"nodes":[{"type":"producer","watts":300,"priority":-1}]}})"},
      {"battery",
       R"({"power":{"nodes":[{"type":"battery","capacity":3000,"max_input":600,"max_output":1000}]}})"},
      {"sensor", R"({"signal":{"type":"sensor","reads":"charge","on_below":0.2,"off_above":0.9}})"},
      {"wire", R"({"signal":{"type":"wire"}})"},
      {"breaker", R"({"power":{"nodes":{"in":{"type":"connector","faces":["back"]},
                                        "out":{"type":"connector","faces":["front"]}},
                               "edges":[{"from":"in","to":"out","switch":true}]}})"},
      {"indicator", R"({"properties":{"lit":[false,true]},"signal":{"type":"device"},
                        "hooks":{"on_signal":"t:on","off_signal":"t:off"}})"},
      {"apc", R"({"apc":{"capacity":500,"max_input":50}})"},
      {"lamp", R"({"load":{"channel":"lighting","idle":20}})"}};
  for (const auto& [name, definition] : block_definitions)
    server.define("t/blocks/" + name + ".json", definition);
  server.define("t/function/on.mcfunction", "setblock ~ ~ ~ t:indicator[lit=true]");
  server.define("t/function/off.mcfunction", "setblock ~ ~ ~ t:indicator");
  define_machine(server, "generator", "producer", R"("ticks":50,"generates":2000,"inputs":{"t:fuel":1})");
  for (const auto& [name, ticks, watts, input, output] : processing_stages) {
    define_machine(server, name, "consumer",
                   fmt::format(R"("ticks":{},"watts":{},"inputs":{{"t:{}":1}},"outputs":{{"t:{}":1}})", ticks,
                               watts, input, output));
  }
}

/// Each stage's own recipe gets a tag as its input and a by-product. The others are for absent resources.
void define_modded_recipes(ServerFixture& server) {
  server.define("t/blocks/pipe.json", R"({"pipe":{}})");
  server.define("t/blocks/extractor.json", R"({"pipe":{"extract":{"amount":8,"ticks":10}}})");
  for (const auto& [name, ticks, watts, input, output] : processing_stages) {
    server.define(fmt::format("t/tags/item/{}.json", input),
                  fmt::format(R"({{"values":["t:{0}","u:{0}","v:{0}"]}})", input));
    define_machine(server, name, "consumer",
                   fmt::format(R"("ticks":{0},"watts":{1},"inputs":[{{"resource":"#t:{2}"}}],
                                  "outputs":[{{"resource":"t:{3}"}},{{"resource":"u:{3}","chance":0.1}}])",
                               ticks, watts, input, output));
    for (int index = 1; index < 300; ++index) {
      server.define(fmt::format("t/machine_recipes/{}_{}.json", name, index),
                    fmt::format(R"({{"machine":"t:{0}","ticks":{1},"watts":{2},
                                    "inputs":{{"t:{3}_{5}":1}},"outputs":{{"t:{4}_{5}":1}}}})",
                                name, ticks, watts, input, output, index));
    }
  }
}

std::vector<std::string> make_production_line_commands(int line_index, FactoryVariant variant) {
  const auto format_pos = [origin = Pos{line_index / row_line_count * 32, 0,
                                        line_index % row_line_count * 8}](int x, int y, int z) {
    return to_text(origin + Pos{x, y, z});
  };
  std::vector<std::string> commands;
  const auto add_block = [&](const std::string& pos, std::string_view block) {
    commands.push_back(fmt::format("setblock {} t:{}", pos, block));
  };
  const auto add_link = [&](const std::string& from, const std::string& to, int ticks,
                            std::string_view filter = "") {
    commands.push_back(fmt::format("store link {} {} ticks={}{}", from, to, ticks, filter));
  };
  const std::string source = format_pos(0, 4, 0);
  const bool is_modded = variant == FactoryVariant::modded;
  const std::string sink = is_modded ? format_pos(5, 1, 4) : format_pos(1, 4, 0);
  if (is_modded)
    commands.push_back(fmt::format("fill {} {} t:pipe", format_pos(6, 1, 4), format_pos(18, 1, 4)));
  commands.push_back(fmt::format("fill {} {} t:cable", format_pos(0, 0, 1), format_pos(22, 0, 1)));
  add_block(source, "crate");
  add_block(sink, "crate");
  for (const char* resource : {"ore", "fuel"})
    commands.push_back(fmt::format("store add {} t:{} 1000000", source, resource));
  commands.push_back("multiblock place t:generator " + format_pos(0, 1, 1));
  add_link(source, format_pos(0, 1, 0), line_index % 3 == 0 ? 150 + line_index % 50 : 20, " resource=t:fuel");
  for (int index = 0; index < line_machine_count - 1; ++index) {
    const int x = 2 * index + 2;
    commands.push_back(
        fmt::format("multiblock place t:{} {}", processing_stages[index % 3].name, format_pos(x, 1, 1)));
    if (index % 3 == 0) {
      add_link(source, format_pos(x, 1, 0), 10 + line_index % 11, " resource=t:ore");
    } else {
      add_link(format_pos(x - 2, 1, 2), format_pos(x, 1, 0), 5 + line_index % 7);
    }
    if (index % 3 == 2 && is_modded) add_block(format_pos(x, 1, 3), "extractor[facing=south]");
    if (index % 3 == 2 && !is_modded) add_link(format_pos(x, 1, 2), sink, 10);
  }
  add_block(format_pos(20, -1, 1), "battery");
  add_block(format_pos(20, -1, 2), "sensor[facing=south]");
  add_block(format_pos(22, 0, 2), "breaker");
  add_block(format_pos(22, 0, 3), "backup");
  for (const int x : {21, 22}) add_block(format_pos(x, -1, 2), "wire");
  add_block(format_pos(22, -2, 2), "indicator");
  commands.push_back(
      fmt::format("area create a{} {} {}", line_index, format_pos(21, 1, 0), format_pos(23, 3, 2)));
  add_block(format_pos(22, 1, 1), "apc");
  add_block(format_pos(22, 3, 1), "lamp");
  if (variant != FactoryVariant::grid && variant != FactoryVariant::limited) return commands;
  commands.push_back(fmt::format("fill {} {} t:cable", format_pos(25, 0, 0), format_pos(25, 0, 7)));
  commands.push_back(fmt::format("power link {} {}{}", format_pos(22, 0, 1), format_pos(25, 0, 1),
                                 variant == FactoryVariant::limited ? " limit=500" : ""));
  if (line_index > 0 && line_index % row_line_count == 0)
    commands.push_back(fmt::format("power link {} {}", format_pos(25, 0, 0), format_pos(-7, 0, 0)));
  return commands;
}

}  // namespace

Client start_mixed_factory(ServerFixture& server, int machine_count, FactoryVariant variant) {
  define_mixed_factory_pack(server);
  if (variant == FactoryVariant::modded) define_modded_recipes(server);
  Client client = server.start();
  const int line_count = machine_count / line_machine_count;
  // Ticks run between groups of lines, so that the lines are out of phase.
  const int group_size = std::max(line_count / 20, 1);
  constexpr size_t max_commands_in_flight = 1000;
  std::vector<std::string> commands;
  for (int line_index = 0; line_index < line_count; ++line_index) {
    std::ranges::move(make_production_line_commands(line_index, variant), std::back_inserter(commands));
    if ((line_index + 1) % group_size == 0) commands.emplace_back("tick step 3");
    if (commands.size() < max_commands_in_flight && line_index + 1 < line_count) continue;
    client.send_line(join(commands, "\n"));
    for (const std::string& command : std::exchange(commands, {})) {
      const Value reply = client.read_reply();
      if (reply.find("error") != nullptr) throw std::runtime_error(command + ": " + to_json(reply));
    }
  }
  for (int step = 0; step < 6; ++step) client.run("tick step 50");
  client.run("save");
  return client;
}

}  // namespace millwright
