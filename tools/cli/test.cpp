#include <chrono>
#include <cstdio>

#include <fmt/core.h>

#include "command/function.hpp"
#include "junit.hpp"
#include "millwright/server/server.hpp"
#include "packs.hpp"
#include "simulation/definitions.hpp"
#include "subcommand.hpp"

namespace millwright {
namespace {

struct TestOptions {
  std::vector<std::string> pack_paths;
  std::string junit_path;
  std::string id_filter;
};

/// Returns a failed test case, so that a CI system that reads only the report does not treat invalid packs as
/// a successful empty run.
TimedTestResult report_load_failure(const Diagnostics& diagnostics) {
  const std::vector<Diagnostic> errors = diagnostics.get_sorted(Severity::error);
  const Diagnostic& first_error = errors.front();
  fmt::print("{} in the packs, so no test was run\n", format_count_with_noun(errors.size(), "error"));
  return {
      {Id("millwright:check"),
       {{"invalid_pack", first_error.message, first_error.file, static_cast<int64_t>(first_error.line)}}}};
}

TimedTestResult run_and_print_test(const std::shared_ptr<const Definitions>& definitions, const Id& id) {
  const auto start_time = std::chrono::steady_clock::now();
  TimedTestResult result{run_pack_test(definitions, id)};
  result.duration_seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_time).count();
  fmt::print("{}  {}\n", result.failure ? "FAIL" : "pass", id.get_text());
  for (const std::string& line : result.log) fmt::print("      {}\n", escape_control_characters(line));
  if (const auto& failure = result.failure) {
    fmt::print("      {}\n", escape_control_characters(
                                 fmt::format("{}:{}: {}", failure->file, failure->line, failure->message)));
  }
  std::fflush(stdout);
  return result;
}

int run_test_subcommand(const TestOptions& options) {
  Diagnostics diagnostics;
  const auto definitions =
      create_standard_loader().load(read_required_packs(options.pack_paths, diagnostics), diagnostics);
  for (const Diagnostic& diagnostic : diagnostics.get_sorted()) fmt::print("{}\n", to_text(diagnostic));
  std::vector<TimedTestResult> results;
  if (definitions == nullptr) results.push_back(report_load_failure(diagnostics));
  for (const Id& id :
       definitions != nullptr ? find_test_functions(definitions->sources) : std::vector<Id>()) {
    if (id.get_text().find(options.id_filter) != std::string::npos)
      results.push_back(run_and_print_test(definitions, id));
  }
  if (results.empty() && !options.id_filter.empty())
    throw std::runtime_error("no test id contains " + options.id_filter);

  const auto failed_count =
      std::ranges::count_if(results, [](const auto& result) { return result.failure.has_value(); });
  if (results.empty()) fmt::print("There are no tests; they go in data/NAMESPACE/function/test/\n");
  if (definitions != nullptr)
    fmt::print("{} passed, {} failed\n", std::ssize(results) - failed_count, failed_count);
  if (!options.junit_path.empty()) write_output_file(options.junit_path, to_junit(results));
  return failed_count == 0 ? 0 : 1;
}

}  // namespace

Subcommand create_test_subcommand() {
  const auto options = std::make_shared<TestOptions>();
  return {
      "test",
      "Run the packs' tests, each in a fresh world",
      {
          {"DIR", &options->pack_paths, "A pack (a directory or a zip) or a directory of packs", "", true},
          {"--junit", &options->junit_path, "Also write a report in JUnit's XML", "FILE"},
          {"--only", &options->id_filter, "Run only the tests whose ids contain this text", "TEXT"},
      },
      [options] { return run_test_subcommand(*options); }};
}

}  // namespace millwright
