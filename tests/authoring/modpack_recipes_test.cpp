#include <filesystem>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "datapack/loader.hpp"

#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

using AmountsByResource = std::map<std::string, int64_t>;

/// Runs the recipes of a pack as their files describe them, each locked on a machine of its own.
class RecipeFileRunner : private SimulationFixture {
public:
  explicit RecipeFileRunner(std::shared_ptr<const Definitions> definitions) {
    get_simulation().apply_definitions(std::move(definitions));
  }

  void start_recipe(const Id& id, const Value& file) {
    const std::string pos = format_position(files_.size());
    files_.emplace_back(id, &file);
    run(fmt::format("setblock {} {}", pos, get_field(file, "machine")));
    run(fmt::format("setblock {} test:source", format_position(files_.size() - 1, 1)));
    run(fmt::format("machine lock {} {}", pos, id.get_text()));
    for (const char* list : {"catalysts", "inputs"}) {
      for (const Value& entry : list_entries(file, list))
        run(fmt::format("store add {} {} {}", pos, get_resource(entry), get_field(entry, "count")));
    }
    ASSERT_EQ(query_field("machine info " + pos, "recipe"), id.get_text());
    last_tick_ = std::max(last_tick_, *file.find("ticks")->get<int64_t>());
  }

  /// Returns the number of recipes that it has checked.
  size_t finish_recipes() {
    AmountsByResource finish_ticks;
    std::map<std::string, Value> finished_jobs;
    record_events("machine.finished");
    while (get_simulation().get_current_tick() < last_tick_) {
      get_simulation().tick();
      for (Value& event : std::exchange(events, {})) {
        if (finish_ticks.emplace(get_field(event, "recipe"), get_simulation().get_current_tick()).second)
          finished_jobs.emplace(get_field(event, "recipe"), event);
      }
    }
    for (const auto& [id, file] : files_) {
      SCOPED_TRACE(id.get_text());
      EXPECT_EQ(finish_ticks[id.get_text()], *file->find("ticks")->get<int64_t>());
      for (const char* list : {"inputs", "outputs"})
        check_amounts(finished_jobs.at(id.get_text()), *file, list);
    }
    return files_.size();
  }

private:
  static std::string format_position(size_t index, int y = 0) {
    return to_text(Pos{static_cast<int>(index % 50 * 2), y, static_cast<int>(index / 50 * 2)});
  }

  static Array list_entries(const Value& file, const char* list) {
    return file.find(list) != nullptr ? *file.find(list)->get<Array>() : Array();
  }

  /// Returns the first member of a tag.
  std::string get_resource(const Value& entry) {
    std::string resource = get_field(entry, "resource");
    if (!resource.starts_with('#')) return resource;
    const Sources& sources = get_simulation().get_definitions()->sources;
    const Document* tag = sources.find(SourceKind::item_tag, Id(resource.substr(1)));
    return get_field(
        (tag != nullptr ? tag : sources.find(SourceKind::fluid_tag, Id(resource.substr(1))))->root,
        "values.0");
  }

  /// An entry with a chance counts in full or not at all.
  void check_amounts(const Value& job, const Value& file, const char* list) {
    std::set<AmountsByResource> outcomes{{}};
    for (const Value& entry : list_entries(file, list)) {
      std::set<AmountsByResource> extended =
          entry.find("chance") != nullptr ? outcomes : std::set<AmountsByResource>();
      for (AmountsByResource outcome : outcomes) {
        outcome[get_resource(entry)] += *entry.find("count")->get<int64_t>();
        extended.insert(outcome);
      }
      // The quarries have dozens of chances, so only the outcomes that the job has not ruled out are kept.
      std::erase_if(extended, [&](const AmountsByResource& outcome) {
        return outcome.contains(get_resource(entry)) && job.find(list)->find(get_resource(entry)) == nullptr;
      });
      outcomes = std::move(extended);
    }
    EXPECT_TRUE(std::ranges::any_of(outcomes, [&](const AmountsByResource& outcome) {
      return to_json(to_object(outcome)) == get_field(job, list);
    })) << get_field(job, list);
  }

  std::vector<std::pair<Id, const Value*>> files_;
  int64_t last_tick_ = 0;
};

TEST(ModpackRecipes, ModernIndustrializationLoadsAndGivesItsExactOutputs) {
  const std::string directory = SOURCE_DIR "/../shared/samples/modern_industrialization";
  if (!std::filesystem::exists(directory)) GTEST_SKIP() << "the samples are absent: " << directory;
  Diagnostics diagnostics;
  const auto loaded =
      create_standard_loader().load(read_packs(std::vector{directory}, {}, diagnostics), diagnostics);
  ASSERT_NE(loaded, nullptr);
  // The mod has recipes with equal inputs, between which its players choose with a lock.
  for (const Diagnostic& diagnostic : diagnostics.get_sorted())
    EXPECT_THAT(diagnostic.message, testing::HasSubstr("only 'machine lock' selects"));

  Sources sources = loaded->sources;
  sources.add(
      SourceKind::block, Id("test:source"),
      read_json("", R"({"power": {"nodes": [{"type": "producer", "watts": 1e12}]}})", diagnostics).value());
  RecipeFileRunner runner(compile(std::move(sources), diagnostics));
  for (const auto& [id, document] : loaded->sources[SourceKind::recipe])
    runner.start_recipe(id, document->root);
  EXPECT_EQ(runner.finish_recipes(), 1901U);
}

}  // namespace
}  // namespace millwright
