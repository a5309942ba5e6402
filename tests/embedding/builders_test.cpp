#include "millwright/builders.hpp"

#include <gmock/gmock.h>

#include "core/json.hpp"
#include "simulation/definitions.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;

std::string collect_diagnostics(const Declarations& declarations) {
  Sources sources;
  Diagnostics diagnostics;
  declarations(sources, diagnostics);
  compile(std::move(sources), diagnostics);
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics.get_sorted()) text += to_text(diagnostic) + '\n';
  return text;
}

void expect_document(const Declaration& declaration, std::string_view expected_json) {
  EXPECT_EQ(to_json(declaration.root), to_json(parse_json(expected_json).value.value()));
}

TEST(Builders, ProduceTheSameDocumentAsJson) {
  expect_document(
      BlockBuilder("a:b").property("lit", {"false", "true"}).producer(0.1).store(5, "input").build(),
      R"({"properties": {"lit": ["false", "true"]},
                      "power": {"nodes": [{"watts": 0.1, "type": "producer"}]},
                      "store": {"capacity": 5, "role": "input"}})");
  expect_document(TagBuilder("a:t").add("a:b").add_optional("#b:c").replace().build(),
                  R"({"values": ["a:b", {"id": "#b:c", "required": false}], "replace": true})");
  expect_document(
      RecipeBuilder("a:r")
          .machine("a:m")
          .ticks(9)
          .watts(Quantity::stat("draw"))
          .input("a:i", 2)
          .output("a:o", 1)
          .build(),
      R"({"machine": "a:m", "ticks": 9, "watts": {"stat": "draw"}, "inputs": {"a:i": 2}, "outputs": {"a:o": 1}})");
  expect_document(
      RecipeBuilder("a:r")
          .machines({"a:m", "a:n"})
          .input("#a:t", 2)
          .input("a:w", 5, Object().with("per_tick", true))
          .catalyst("a:c", 1)
          .requires_min("heat", 9)
          .optional()
          .build(),
      R"({"machine": ["a:m", "a:n"], "inputs": [{"resource": "#a:t", "count": 2}, {"resource": "a:w", "count": 5, "per_tick": true}],
                      "catalysts": {"a:c": 1}, "requires": {"heat": {"min": 9}}, "required": false})");
  expect_document(BlockBuilder("a:b")
                      .named_store("tank", Quantity::stat("volume"), "input", Object().with("kind", "fluid"))
                      .pipe("item")
                      .extract(8, 10)
                      .build(),
                  R"({"stores": {"tank": {"kind": "fluid", "capacity": {"stat": "volume"}, "role": "input"}},
                      "pipe": {"kind": "item", "extract": {"amount": 8, "ticks": 10}}})");
  expect_document(ResourceBuilder("a:w").kind("fluid").name("Water").build(),
                  R"({"kind": "fluid", "name": "Water"})");
}

TEST(Builders, EmitOnlyFieldsThatCompileAccepts) {
  Declarations declarations;
  declarations
      .add(BlockBuilder("a:cell")
               .port()
               .color("#aabbcc")
               .connector()
               .battery(1e6)
               .acceptor(5)
               .consumer(1)
               .build())
      .add(BlockBuilder("a:lamp").load("lighting", 1, 2.5).signal("device").build())
      .add(BlockBuilder("a:apc").apc(100, 10).build())
      .add(TagBuilder("a:parts").add("a:cell").add("a:lamp").build())
      .add(MultiblockBuilder("a:tower")
               .layer({"CX"})
               .layer({"PP"})
               .key("C", "a:apc")
               .key("P", "#a:parts")
               .key("X", "stone")
               .core("C")
               .activation("C")
               .optional("X")
               .rotations(Rotations::all)
               .mirror()
               .formation_mode(FormationMode::wrench)
               .priority(2)
               .wall_sharing()
               .no_wall_sharing("X")
               .require_air_in_empty_positions()
               .formed_property("formed")
               .repeat(1, 1, 4)
               .count("a:cell", 1, 2)
               .stat("power", 1)
               .tier("P", "basic", "a:cell", {{"power", 0.5}})
               .build())
      .add(MultiblockBuilder("a:tank").shapeless({3, 3, 3}, {5, 5, 5}).shell("glass").interior("air").build())
      .add(
          MultiblockBuilder("a:framed").shapeless({3, 3, 3}, {5, 5, 5}).shell("glass").edges("stone").build())
      .add(MultiblockBuilder("a:line")
               .set_json("pattern", R"({"type": "multilib:sphere", "radius": 1, "ingredient": "stone"})")
               .replace("stone", "#a:parts")
               .override_cell({1, 2, 1}, "glass")
               .core_at({0, 1, 1})
               .repeat("x", 1, 1, 4)
               .uniform("stone")
               .count("a:cell", 0, 9, "stone")
               .count_per_layer("a:cell", 0, 2)
               .stat_per_block("burn", 2, "a:cell")
               .stat_per_volume("capacity", 1000)
               .build())
      .add(AssemblyBuilder("a:plant")
               .role("tower", "a:tower")
               .role("tank", "a:tank", 0, 2)
               .connection("tower", "tank", ConnectionType::port_link, false)
               .priority(1)
               .build());
  EXPECT_EQ(collect_diagnostics(declarations), "");
}

TEST(Builders, AreValidatedLikeJsonAndDiagnosticsQuoteTheInvalidField) {
  const std::string diagnostics =
      collect_diagnostics(Declarations()
                              .add(AssemblyBuilder("a:plant").role("core", "a:missing").build())
                              .add(BlockBuilder("a:Not an id").build()));
  EXPECT_THAT(diagnostics, HasSubstr("<C++ assembly a:plant>:"));
  EXPECT_THAT(diagnostics, HasSubstr("error: unknown multiblock a:missing"));
  EXPECT_THAT(diagnostics, HasSubstr(R"("definition": "a:missing")"));
  EXPECT_THAT(diagnostics, HasSubstr("<C++ block a:Not an id>:1:1: error:"));
  EXPECT_THROW(BlockBuilder("a:b").set_json("power", "{"), std::invalid_argument);
}

}  // namespace
}  // namespace millwright
