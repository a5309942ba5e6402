#include <fmt/core.h>
#include <gmock/gmock.h>

#include "datapack/loader.hpp"
#include "datapack/pack.hpp"
#include "machine/catalog.hpp"
#include "simulation/definitions.hpp"

namespace millwright {
namespace {

TEST(SavedPacks, LoadDespiteRulesThatTheirReleaseDidNotHave) {
  Packs packs;
  Pack& pack = packs.all.emplace_back(Pack{"t", "t"});
  pack.files["data/t/blocks/bin.json"] = R"({"store": {"capacity": 9}})";
  pack.files["data/t/multiblocks/mill.json"] =
      R"({"layers": ["B"], "keys": {"B": "t:bin"}, "stats": {")" + std::string(300, 'x') + R"(": 1}})";
  pack.files["data/t/machine_recipes/free.json"] =
      R"({"machine": "t:mill", "ticks": 1, "item_inputs": {"t:ore": 1}, "outputs": {"t:gold": 1}})";

  Diagnostics from_disk;
  EXPECT_EQ(Loader().load(packs, from_disk), nullptr);
  EXPECT_EQ(from_disk.get_error_count(), 2);

  Diagnostics from_save;
  from_save.is_saved_copy = true;
  const auto definitions = Loader().load(packs, from_save);
  ASSERT_NE(definitions, nullptr);
  EXPECT_EQ(from_save.get_sorted(Severity::warning).size(), 2);
  EXPECT_EQ(definitions->machines->find_recipe_index(MachineScope::multiblock, Id("t:mill")), nullptr)
      << "the recipe would make gold from nothing";
}

TEST(SavedPacks, LoseOnlyTheInnermostFieldsThatHaveErrors) {
  const std::string shape = R"("layers":[["S"],["S"]],"keys":{"S":"stone"})";
  for (const auto& [fields, expected_fields] : std::vector<std::pair<std::string, std::string>>{
           {R"(,"uniforms":1)", ""},
           {R"(,"uniform":["S",2],"edges":"dirt")", ""},
           {R"(,"counts":[{"ingredient":"stone","per":1,"min":1}])",
            R"(,"counts":[{"ingredient":"stone","min":1}])"},
           {R"(,"repeat":[{"layer":0,"axis":"x","index":0}])", R"(,"repeat":[{"layer":0}])"}}) {
    Packs packs{.is_from_earlier_format = true};
    packs.all.emplace_back(Pack{"t", "t"}).files["data/t/multiblocks/m.json"] =
        fmt::format("{{{}{}}}", shape, fields);
    Diagnostics diagnostics;
    const auto definitions = load_without_invalid_fields(Loader(), packs, diagnostics);
    ASSERT_NE(definitions, nullptr) << fields;
    EXPECT_EQ(to_json(definitions->sources.find(SourceKind::multiblock, Id("t:m"))->root),
              fmt::format("{{{}{}}}", shape, expected_fields));
  }
}

TEST(SavedPacks, OfTheCurrentFormatLoseNoField) {
  Packs packs;
  packs.all.emplace_back(Pack{"t", "t"}).files["data/t/blocks/b.json"] = R"({"pipe": true})";
  Diagnostics diagnostics;
  EXPECT_EQ(load_without_invalid_fields(Loader(), packs, diagnostics), nullptr);
}

TEST(SavedPacks, DoNotLoadIfNoRemovalOfFieldsMakesThemValid) {
  Packs packs{.is_from_earlier_format = true};
  packs.all.emplace_back(Pack{"t", "t"}).files["data/t/machine_recipes/r.json"] =
      R"({"machine": "t:absent", "ticks": 1})";
  Diagnostics diagnostics;
  EXPECT_EQ(load_without_invalid_fields(Loader(), packs, diagnostics), nullptr);
}

}  // namespace
}  // namespace millwright
