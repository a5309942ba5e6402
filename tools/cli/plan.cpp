#include <fmt/core.h>

#include "command/render.hpp"
#include "machinery/standalone_world.hpp"
#include "millwright/server/server.hpp"
#include "packs.hpp"
#include "planning/plan_commands.hpp"
#include "simulation/definitions.hpp"
#include "subcommand.hpp"

namespace millwright {
namespace {

struct PlanOptions {
  /// Pack paths, and then the words of `recipe plan`.
  std::vector<std::string> arguments;
  std::vector<std::string> pack_paths;
  std::vector<std::string> raw_filters;
  std::vector<std::string> excluded_recipes;
  bool json = false;
};

/// Moves the arguments that are written as the command's option `prefix` to `values`.
void extract_option_values(std::vector<std::string>& arguments, std::string_view prefix,
                           std::vector<std::string>& values) {
  for (const std::string& argument : arguments) {
    if (argument.starts_with(prefix)) values.push_back(argument.substr(prefix.size()));
  }
  std::erase_if(arguments, [&](const std::string& argument) { return argument.starts_with(prefix); });
}

int run_plan_subcommand(PlanOptions& options) {
  std::vector<std::string>& arguments = options.arguments;
  extract_option_values(arguments, "raw=", options.raw_filters);
  extract_option_values(arguments, "exclude=", options.excluded_recipes);
  if (arguments.size() < (options.pack_paths.empty() ? 3U : 2U))
    throw std::runtime_error("expected DIR... RESOURCE RATE; see millwright plan --help");
  options.pack_paths.insert(options.pack_paths.end(), arguments.begin(), arguments.end() - 2);
  Array words{"recipe", "plan", arguments[arguments.size() - 2], arguments.back()};
  if (!options.raw_filters.empty()) words.emplace_back("raw=" + join(options.raw_filters, ","));
  if (!options.excluded_recipes.empty()) words.emplace_back("exclude=" + join(options.excluded_recipes, ","));

  Diagnostics diagnostics;
  const auto definitions =
      create_standard_loader().load(read_required_packs(options.pack_paths, diagnostics), diagnostics);
  if (definitions == nullptr) {
    const std::vector<Diagnostic> errors = diagnostics.get_sorted(Severity::error);
    for (const Diagnostic& error : errors) fmt::print(stderr, "{}\n", to_text(error));
    throw std::runtime_error(format_count_with_noun(errors.size(), "error") + " in the packs");
  }
  // Scripts and hooks cannot affect a plan, so the world has none.
  StandaloneWorld world;
  add_plan_commands(world.commands);
  world.load_definitions(definitions);
  Caller caller;
  caller.format = options.json ? Format::json : Format::text;
  const Reply reply = world.commands.run(caller, to_json(std::move(words)));
  std::string text;
  render_reply(reply, caller, *definitions, text);
  fmt::print(reply.result || options.json ? stdout : stderr, "{}\n", trim(text));
  return reply.result ? 0 : 1;
}

}  // namespace

Subcommand create_plan_subcommand() {
  const auto options = std::make_shared<PlanOptions>();
  return {
      "plan",
      "Find the recipes and machines that make a resource, with no server",
      {
          {"ARGUMENTS", &options->arguments,
           "DIR... RESOURCE RATE: the packs, the resource to make, and its amount per second", "", true},
          {"--datapacks", &options->pack_paths, "Packs, in place of DIR", "DIR"},
          {"--raw", &options->raw_filters, "Resources or #tags that are supplied instead of made", "FILTER"},
          {"--exclude", &options->excluded_recipes, "Recipes not to use", "RECIPE,..."},
          {"--json", &options->json, "Print one line of JSON"},
      },
      [options] { return run_plan_subcommand(*options); }};
}

}  // namespace millwright
