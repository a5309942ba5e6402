#include <fmt/core.h>

#include "command/reload_replies.hpp"
#include "core/json.hpp"
#include "datapack/loader.hpp"
#include "millwright/server/server.hpp"
#include "packs.hpp"
#include "subcommand.hpp"

namespace millwright {
namespace {

struct CheckOptions {
  std::vector<std::string> pack_paths;
  bool json = false;
};

int run_check_subcommand(const CheckOptions& options) {
  Diagnostics diagnostics;
  const Packs packs = read_required_packs(options.pack_paths, diagnostics);
  const auto definitions = create_standard_loader().load(packs, diagnostics);
  const size_t definition_count = definitions ? count_definitions(*definitions) : 0;
  const auto sorted_diagnostics = diagnostics.get_sorted();
  const auto error_count =
      static_cast<size_t>(std::ranges::count(sorted_diagnostics, Severity::error, &Diagnostic::severity));
  if (options.json) {
    fmt::print(
        "{}\n",
        to_json(Object()
                    .with("ok", error_count == 0)
                    .with("packs", to_array(packs.all, [](const Pack& pack) { return pack.name; }))
                    .with("definitions", definition_count)
                    .with("diagnostics", describe_diagnostics(diagnostics.get_sorted(Severity::error)))
                    .with("warnings", describe_diagnostics(diagnostics.get_sorted(Severity::warning)))));
    return error_count == 0 ? 0 : 1;
  }
  for (const Diagnostic& diagnostic : sorted_diagnostics) fmt::print("{}\n", to_text(diagnostic));
  fmt::print("{} in {}{}\n",
             error_count == 0 ? "OK: " + format_count_with_noun(definition_count, "definition")
                              : format_count_with_noun(error_count, "error"),
             format_count_with_noun(packs.all.size(), "pack"),
             sorted_diagnostics.size() == error_count
                 ? ""
                 : ", with " + format_count_with_noun(sorted_diagnostics.size() - error_count, "warning"));
  return error_count == 0 ? 0 : 1;
}

}  // namespace

Subcommand create_check_subcommand() {
  const auto options = std::make_shared<CheckOptions>();
  return {
      "check",
      "Validate packs, with no server",
      {
          {"DIR", &options->pack_paths, "A pack (a directory or a zip) or a directory of packs", "", true},
          {"--json", &options->json, "Print one line of JSON"},
      },
      [options] { return run_check_subcommand(*options); }};
}

}  // namespace millwright
