#include <fmt/core.h>
#include <gmock/gmock.h>

#include "server/server.hpp"

#include "support/process.hpp"
#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;

/// A fenced code block of a Markdown page.
struct CodeListing {
  /// The last non-empty line before the block.
  std::string caption;
  std::string language;
  std::vector<std::string> lines;
};

/// Reads `page` up to the first `end_marker`, or all of it if that is empty.
std::vector<CodeListing> parse_listings(const std::string& page, std::string_view end_marker = "") {
  std::string text = read_file(SOURCE_DIR "/docs/" + page);
  if (!end_marker.empty()) text.erase(text.find(end_marker));
  std::vector<CodeListing> listings;
  std::string_view caption;
  for (bool in_fence = false; const std::string_view line : split(text, '\n')) {
    if (line.starts_with("```")) {
      if (!in_fence) listings.push_back({std::string(caption), std::string(line.substr(3))});
      in_fence = !in_fence;
    } else if (in_fence) {
      listings.back().lines.emplace_back(line);
    } else if (!line.empty()) {
      caption = line;
    }
  }
  return listings;
}

/// Executes the listings of a tutorial in a temporary directory.
class TutorialRunner {
public:
  void run_listing(const CodeListing& listing) {
    if (listing.language != "console") {
      ASSERT_TRUE(listing.caption.starts_with('`') && listing.caption.ends_with("`:")) << listing.caption;
      const std::filesystem::path path = directory_ / listing.caption.substr(1, listing.caption.size() - 3);
      const bool is_in_new_pack = std::filesystem::exists(directory_ / "mill/pack.mcmeta");
      EXPECT_TRUE(!is_in_new_pack || std::filesystem::exists(path.parent_path()))
          << "an editor could not save " << path;
      return write_file(path, join(listing.lines, "\n"));
    }
    const auto is_command = [](const std::string& line) {
      return line.starts_with("$ ") || line.starts_with("> ");
    };
    for (auto line = listing.lines.begin(); line != listing.lines.end();) {
      const std::string& command = *line;
      const auto next = std::find_if(++line, listing.lines.end(), is_command);
      const ProcessResult result = run_command(command);
      EXPECT_EQ(result.status, line != next && line->starts_with("Error") ? 1 : 0)
          << command << result.output;
      for (; line != next; ++line) EXPECT_THAT(result.output, HasSubstr(*line)) << command;
    }
  }
  int wait_for_server_exit() { return server_.value().wait(); }

private:
  ProcessResult run_command(const std::string& line) {
    if (line.starts_with('>')) return run_millwright({"console", directory_ / "world", line.substr(2)});
    const std::vector<std::string> shell{"sh", "-c",
                                         R"(cd "$0" && PATH="${1%/*}:$PATH" exec )" + line.substr(2),
                                         directory_.get_path(), get_program_path()};
    if (line.starts_with("$ millwright serve"))
      return {server_.emplace(shell).wait_for_output("Ready") ? 0 : 1};
    Process process(shell);
    return {process.wait(), process.read_output()};
  }

  TempDirectory directory_;
  std::optional<Process> server_;
};

TEST(Docs, TutorialAndScriptingExampleProduceTheDocumentedOutput) {
  for (const char* page : {"tutorial.md", "scripting.md"}) {
    TutorialRunner runner;
    for (const CodeListing& listing : parse_listings(page)) runner.run_listing(listing);
    EXPECT_EQ(runner.wait_for_server_exit(), 0) << page;
  }
}

TEST(Docs, TheOpeningExampleOfEachPageProducesTheDocumentedOutput) {
  for (const std::string page : {"packs", "multiblocks", "shapes", "assemblies", "power", "signals", "stores",
                                 "machines", "functions", "statistics"}) {
    SCOPED_TRACE(page);
    TutorialRunner runner;
    // That page continues with the files of another.
    for (const CodeListing& listing :
         page == "statistics" ? parse_listings("machines.md", "\n## ") : std::vector<CodeListing>()) {
      if (listing.language != "console") runner.run_listing(listing);
    }
    const std::vector<CodeListing> listings = parse_listings(page + ".md", "\n## ");
    EXPECT_FALSE(listings.empty());
    for (const CodeListing& listing : listings) runner.run_listing(listing);
  }
}

TEST(Docs, TheExampleOfACompositeFormsAroundItsCore) {
  const auto listings = parse_listings("shapes.md");
  const auto tank =
      std::ranges::find(listings, "A tank with a controller in its wall:", &CodeListing::caption);
  ASSERT_NE(tank, listings.end());
  SimulationFixture scene;
  scene.define(SourceKind::multiblock, "t:tank", join(tank->lines, "\n")).reload();
  EXPECT_EQ(scene.query_field("multiblock place t:tank 0 0 0", "changed"), to_text(29 * 6 - 13 * 4));
  EXPECT_EQ(scene.query_field("multiblock at 0 0 0", "instances.0.min"), "[-3,-1,0]");
}

std::string escape_table_cell(std::string_view text) {
  return join(split(text, '|'), "\\|");
}

std::string generate_command_reference(const Commands& commands) {
  std::string page = R"(# Commands

<!-- Generated from the commands' declarations. To bring it up to date: UPDATE_DOCS=1 build/test_authoring -->

`help` gives the same in the console. Words in capitals are [arguments](#arguments), and brackets mark what may be
left out. Options, written `key=value`, come last and in any order. `multilib assembly ...` is accepted for
`assembly ...`, and `multilib ...` for `multiblock ...`.

A caller may run the commands up to its permission level: 4 on the console socket, 3 for RCON and pack tests, and 2
for HTTP, hooks and scripts. Read-only commands also work while the world cannot be saved.
)";
  std::map<std::string, std::vector<const RegisteredCommand*>> commands_by_prefix;
  std::map<std::string, std::string> arguments;
  for (const auto& [name, command] : commands.get_all()) {
    commands_by_prefix[name.substr(0, name.find(' '))].push_back(command.get());
    for (const Slot& slot : command->parsed_syntax.slots) {
      if (slot.placeholder != nullptr) arguments[slot.token] = slot.placeholder->help;
    }
  }
  std::map<std::string, std::string> sections;
  for (const auto& [prefix, members] : commands_by_prefix) {
    for (const RegisteredCommand* command : members) {
      sections[members.size() > 2 ? '`' + prefix + '`' : "General"] +=
          "| `" + escape_table_cell(command->syntax) + "` | " + escape_table_cell(command->help) + " | " +
          to_text(command->level) + (command->access == Access::read_only ? ", read-only |\n" : " |\n");
    }
  }
  for (const auto& [title, rows] : sections)
    page += fmt::format("\n## {}\n\n| Command | Does | Level |\n|---|---|---|\n{}", title, rows);
  page += "\n## Arguments\n\n| Argument | Is |\n|---|---|\n";
  for (const auto& [name, help] : arguments)
    page += "| `" + escape_table_cell(name) + "` | " + escape_table_cell(help) + " |\n";
  return page;
}

TEST(Docs, TheCommandReferenceIsUpToDate) {
  const TempDirectory directory;
  ServerRuntime server({.world = directory / "world"});
  const std::string path = SOURCE_DIR "/docs/commands.md";
  const std::string page = generate_command_reference(server.commands());
  if (std::getenv("UPDATE_DOCS") != nullptr) write_file(path, page);
  EXPECT_TRUE(read_file(path) == page) << "docs/commands.md is stale; run UPDATE_DOCS=1 build/test_authoring";
}

}  // namespace
}  // namespace millwright
