#include "server/pack_tests.hpp"

#include "command/function_run.hpp"
#include "command/localizer.hpp"
#include "command/reload_replies.hpp"
#include "server/in_memory_world.hpp"
#include "simulation/definitions.hpp"

namespace millwright {
namespace {

constexpr size_t max_log_lines = 1000;

/// A test has no save file and its packs never change, so these commands either skip that work or are
/// rejected.
void add_stub_commands(Commands& commands) {
  commands.add({.syntax = "save", .run = [](Call& call) {
                  return Value(Object().with("tick", call.simulation.get_current_tick()));
                }});
  commands.add({.syntax = "reload [dry_run=BOOL]", .level = 3, .run = [](Call& call) {
                  Object reply;
                  for (const char* field_name : {"added", "changed", "removed", "warnings"})
                    reply.add(field_name, Array());
                  if (call.get_flag("dry_run")) return Value(std::move(reply));
                  reply.append(describe_revalidation(
                      call.simulation.apply_definitions(call.simulation.get_definitions(), reply)));
                  call.simulation.run_load_functions();
                  return Value(std::move(reply));
                }});
  const auto reject_command = [](Call&) -> Result<Value> {
    return fail<"unavailable.test", "A test runs with no server, so it cannot use this command">();
  };
  commands.add({.syntax = "datapack [TEXT]", .level = 3, .run = reject_command});
  for (const char* syntax : {"stop", "backup TEXT"})
    commands.add({.syntax = syntax, .level = 4, .run = reject_command});
}

/// The file and line are reported separately, so they are omitted from the message.
PackTestResult::FailureDetails to_failure_details(Error error, const Definitions& definitions) {
  Object details = error.details != nullptr ? *error.details->get<Object>() : Object();
  PackTestResult::FailureDetails failure{.code = std::string(error.code()), .line = 1};
  if (details.find("function") != nullptr) {
    failure.file = *details["file"].get<std::string>();
    failure.line = *details["line"].get<int64_t>();
    std::erase_if(details.members, [](const Member& member) { return member.key == "function"; });
  }
  error.details = std::make_shared<Value>(std::move(details));
  failure.message = Localizer(definitions, "").format_error(error);
  return failure;
}

}  // namespace

PackTestResult run_pack_test(const std::shared_ptr<const Definitions>& definitions, const Id& test_id) {
  PackTestResult test_result{test_id};
  InMemoryWorld world;
  add_stub_commands(world.commands);
  world.simulation.log = [&](LogLevel level, std::string_view line) {
    if (test_result.log.size() == max_log_lines) test_result.log.emplace_back("(log truncated)");
    if (test_result.log.size() > max_log_lines) return;
    test_result.log.push_back((level == LogLevel::error ? "error: " : "") + std::string(line));
  };
  world.load_definitions(definitions);

  Diagnostics diagnostics;
  check_test_function(*definitions, world.commands, test_id, diagnostics);
  if (const auto errors = diagnostics.get_sorted(Severity::error); !errors.empty()) {
    const Diagnostic& error = errors.front();
    test_result.log.emplace_back(split(to_text(error), '\n').front());
    test_result.failure = {"invalid_pack", "The test cannot run: " + error.message, error.file,
                           static_cast<int64_t>(error.line)};
    return test_result;
  }

  world.simulation.run_load_functions();
  Caller caller(max_function_level);
  const Reply reply = world.commands.run(caller, "function " + test_id.get_text());
  if (!reply.result) test_result.failure = to_failure_details(reply.result.error(), *definitions);
  return test_result;
}

}  // namespace millwright
