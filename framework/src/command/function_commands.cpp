#include <fmt/core.h>

#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/expectation.hpp"
#include "command/function_run.hpp"
#include "command/function_tags.hpp"
#include "command/localizer.hpp"
#include "simulation/definitions.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

/// Evaluates an expectation when a long-running command finishes.
class ExpectationTask : public Task {
public:
  ExpectationTask(Expectation expectation, std::unique_ptr<Task> task)
      : expectation_(std::move(expectation)), task_(std::move(task)) {}

  std::function<void()> get_background_work() override { return task_->get_background_work(); }
  std::optional<Result<Value>> run_step() override {
    const auto result = task_->run_step();
    return result ? std::optional(expectation_.evaluate(*result)) : std::nullopt;
  }
  std::optional<double> get_progress() const override { return task_->get_progress(); }
  bool is_exclusive() const override { return task_->is_exclusive(); }

private:
  Expectation expectation_;
  std::unique_ptr<Task> task_;
};

/// Implements hooks and the commands that run other commands.
class FunctionExecutor {
public:
  explicit FunctionExecutor(Commands& commands) : commands_(commands) {}

  Result<Value> handle_function(Call& call) {
    const auto functions = find_called_functions(call.get_text(0));
    if (!functions) return fail(functions);
    const auto* parent = dynamic_cast<const FunctionRun::FunctionCaller*>(&call.caller);
    FunctionRun::FunctionCaller caller{call.caller, parent != nullptr ? parent->arguments : no_arguments_};
    caller.level = std::min(caller.level, max_function_level);
    caller.origin = call.find<Pos>("at").value_or(caller.origin.value_or(Pos{}));
    if (call.has("role"))
      caller.arguments = std::make_shared<Object>(Object().with("role", call.get_text("role")));
    const auto push_frames = [&](FunctionRun& run) {
      for (size_t index = functions->size(); index-- > 0;) run.push_frame((*functions)[index], caller);
    };
    if (parent != nullptr && parent->run != nullptr) {
      push_frames(*parent->run);
      return Object();
    }
    return run_nested([&]() -> Result<Value> {
      auto run = std::make_unique<FunctionRun>(commands_, true);
      push_frames(*run);
      const auto result = run->run_commands();
      if (!result) call.task = std::move(run);
      return result.value_or(Object());
    });
  }

  Result<Value> handle_expect(Call& call) {
    const auto comparison = parse_enum<Comparison>(call.get_text(1));
    if (!comparison) {
      return fail<"invalid_argument.comparison", "Compare with one of {0}, not '{1}'">(
          join(get_enum_names(Comparison{}), " "), call.get_text(1));
    }
    Expectation expectation{std::string(call.get_text(0)), *comparison, std::string(call.get_text(2))};
    return run_nested([&]() -> Result<Value> {
      Words words(call.get<WordSpan>(4));
      Reply reply = commands_.start(call.caller, words);
      if (reply.task == nullptr) return expectation.evaluate(reply.result);
      call.task = std::make_unique<ExpectationTask>(std::move(expectation), std::move(reply.task));
      return Object();
    });
  }

  void run_hook(const HookCall& hook) {
    if (hook.is_tag) return run_function_tag(hook.function);
    const Result<Value> result = run_hook_to_completion(hook);
    // Once a chain exceeds its limit, every queued hook fails with the same error, so only the first is
    // logged.
    const bool chain_limit_exceeded = !result && result.error().code() == "chain_too_long";
    if (std::exchange(chain_limit_exceeded_, chain_limit_exceeded) && chain_limit_exceeded) return;
    if (!result)
      log_failure("The hook " + hook.function.get_text() + " failed at " + to_text(hook.origin),
                  result.error());
  }

  void add_status_fields(Object& status) const {
    if (!tag_state_ || tag_state_->definitions.lock() != commands_.get_simulation().get_definitions()) return;
    Array suspended;
    for (const auto& [function, count] : tag_state_->overrun_counts) {
      if (count == ChainBudget::max_overruns) suspended.emplace_back(function);
    }
    if (!suspended.empty()) status.add("suspended_functions", std::move(suspended));
  }

private:
  /// Calls through `expect` or a script's command recurse on the native stack.
  static constexpr int max_nesting_depth = 64;

  /// What is known about the function tags of one set of definitions.
  struct TagState {
    TagState(const std::shared_ptr<const Definitions>& current, const Commands& commands)
        : definitions(current), resolver(*current, commands) {}

    std::weak_ptr<const Definitions> definitions;
    FunctionTagResolver resolver;
    /// The functions whose last run failed. `#minecraft:tick` would otherwise log an error on every tick.
    HashSet<Id> failing_functions;
    /// By function: the number of consecutive runs that the ChainBudget has stopped.
    std::map<Id, int> overrun_counts;
  };

  Result<std::vector<Id>> select_tag_functions(const Id& tag_id) {
    const auto& definitions = commands_.get_simulation().get_definitions();
    if (!tag_state_ || tag_state_->definitions.lock() != definitions)
      tag_state_.emplace(definitions, commands_);
    return tag_state_->resolver.select_functions(tag_id).map(
        [](const auto& selection) { return selection.runnable; });
  }

  Result<SmallVector<std::shared_ptr<Function>, 1>> find_called_functions(std::string_view word) {
    const auto reference = FunctionReference::parse(word);
    if (!reference) return fail(reference);
    const auto ids = reference->is_tag ? select_tag_functions(reference->id) : std::vector{reference->id};
    if (!ids) return fail(ids);
    SmallVector<std::shared_ptr<Function>, 1> functions;
    functions.reserve(ids->size());
    for (const Id& id : *ids) {
      auto function = cache_.get_or_parse(commands_.get_simulation().get_definitions(), id);
      if (!function) return fail(function);
      functions.push_back(std::move(*function));
    }
    return functions;
  }

  /// A failure does not stop the later functions. An invalid tag was reported when it was loaded.
  void run_function_tag(const Id& tag_id) {
    for (const Id& id : select_tag_functions(tag_id).value_or(std::vector<Id>())) {
      const int* overrun_count = find_or_null(tag_state_->overrun_counts, id);
      if (overrun_count != nullptr && *overrun_count == ChainBudget::max_overruns) continue;
      // A function must not be blamed for the work of an earlier one.
      const bool has_budget = !commands_.get_simulation().get_chain_budget().is_work_exhausted();
      const Result<Value> result = run_hook_to_completion({id});
      if (has_budget) count_overrun(id, !result && result.error().code() == "chain_too_long");
      if (result) {
        tag_state_->failing_functions.erase(id);
      } else if (tag_state_->failing_functions.insert(id).second) {
        log_failure(fmt::format("The function {} of #{} failed", id.get_text(), tag_id.get_text()),
                    result.error());
      }
    }
  }

  void count_overrun(const Id& function, bool has_overrun) {
    if (!has_overrun) {
      tag_state_->overrun_counts.erase(function);
    } else if (++tag_state_->overrun_counts[function] == ChainBudget::max_overruns) {
      commands_.get_simulation().log(LogLevel::error,
                                     fmt::format("The function {} is suspended until the next reload, "
                                                 "because it exceeded its limits {} times in a row",
                                                 function.get_text(), ChainBudget::max_overruns));
    }
  }

  void log_failure(const std::string& summary, const Error& error) const {
    const Simulation& simulation = commands_.get_simulation();
    simulation.log(LogLevel::error,
                   escape_control_characters(
                       summary + ": " + Localizer(*simulation.get_definitions(), "").format_error(error)));
  }

  Result<Value> run_nested(const std::function<Result<Value>()>& action) {
    if (nesting_depth_ == max_nesting_depth) {
      return fail<"chain_too_long.nesting", "Stopped at {0} commands that run inside each other">(
          max_nesting_depth);
    }
    const ScopedValue depth(nesting_depth_, nesting_depth_ + 1);
    return action();
  }

  Result<Value> run_hook_to_completion(const HookCall& hook) {
    const auto function = cache_.get_or_parse(commands_.get_simulation().get_definitions(), hook.function);
    if (!function) return fail(function);
    FunctionRun::FunctionCaller caller{Caller(hook_level), std::make_shared<Object>(hook.arguments)};
    caller.origin = hook.origin;
    auto run = std::make_unique<FunctionRun>(commands_, false);
    run->push_frame(*function, std::move(caller));
    const auto result = run->run_commands();
    return result ? *result : Commands::run_to_completion({.task = std::move(run)}).result;
  }

  Commands& commands_;
  FunctionCache cache_;
  std::optional<TagState> tag_state_;
  std::shared_ptr<const Object> no_arguments_ = std::make_shared<Object>();
  int nesting_depth_ = 0;
  bool chain_limit_exceeded_ = false;
};

std::vector<std::string> list_function_names(const Commands& commands) {
  const Sources& sources = commands.get_simulation().get_definitions()->sources;
  std::vector<std::string> names;
  names.reserve(sources[SourceKind::function].size() + sources[SourceKind::function_tag].size());
  for (const auto& [id, document] : sources[SourceKind::function]) names.push_back(id.get_text());
  for (const auto& [id, document] : sources[SourceKind::function_tag]) names.push_back('#' + id.get_text());
  sort_unique(names);
  return names;
}

}  // namespace

void add_function_commands(Commands& commands) {
  using Type = Placeholder::Type;
  const auto executor = std::make_shared<FunctionExecutor>(commands);
  commands.get_simulation().hook_runners.emplace_back(
      &commands, [executor](const HookCall& hook) { executor->run_hook(hook); });
  commands.status_providers.emplace_back([executor](Object& status) { executor->add_status_fields(status); });
  commands.add_placeholder("FUNCTION", {Type::word, "The id of a `.mcfunction` file, or a function `#tag`.",
                                        [&commands] { return list_function_names(commands); }});
  commands.add_placeholder("FIELD", {Type::word, "A path into a result, such as `instances.0.state`."});
  commands.add_placeholder("OP", {Type::word, "`==`, `!=`, `<`, `<=`, `>`, `>=` or `contains`.", [] {
                                    const auto operators = get_enum_names(Comparison{});
                                    return std::vector<std::string>(operators.begin(), operators.end());
                                  }});
  commands.add_placeholder("VALUE",
                           {Type::word, "A number, a word, `true`, `false`, `null` or a JSON list."});
  commands.add(
      {.syntax = "function FUNCTION [at=X,Y,Z] [role=NAME]",
       .help = "Runs a function's commands until one fails. `at` sets `~`, and `role` sets `$(role)`.",
       .feedback = "Ran {commands} {commands|command|commands}",
       .on_failure = OnFailure::keep_nested_changes,
       .run = [executor](Call& call) { return executor->handle_function(call); }});
  commands.add({.syntax = "expect FIELD OP VALUE run COMMAND...",
                .help = "Runs a command, and fails unless a field of its result compares as stated.",
                .feedback = "As expected",
                .run = [executor](Call& call) { return executor->handle_expect(call); }});
}

}  // namespace millwright
