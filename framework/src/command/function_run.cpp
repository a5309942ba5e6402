#include "command/function_run.hpp"

#include "command/commands.hpp"
#include "simulation/definitions.hpp"
#include "simulation/machine_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright {

Result<std::shared_ptr<Function>> FunctionCache::get_or_parse(
    const std::shared_ptr<const Definitions>& definitions, const Id& id) {
  if (definitions_.lock() != definitions) functions_.clear();
  definitions_ = definitions;
  if (const auto* function = find_or_null(functions_, id)) return *function;
  if (const auto exists = definitions->sources.require_document(SourceKind::function, id); !exists)
    return fail(exists);
  const auto& file = *find_or_null(definitions->sources[SourceKind::function], id);
  if (!file->decode_error.empty())
    return fail<"invalid_text.function", "{0}:{1}: {2}">(file->file, file->first_line, file->decode_error);
  return functions_[id] = std::make_shared<Function>(id, file);
}

void FunctionRun::push_frame(std::shared_ptr<Function> function, FunctionCaller caller) {
  frames_.push_back({std::move(function), std::move(caller)});
}

std::optional<Result<Value>> FunctionRun::run_commands() {
  const MachineSystem::DropScope drop_scope(commands_.get_simulation().get_system<MachineSystem>(), dropped_);
  constexpr uint64_t work_per_step = uint64_t{1} << 21U;
  Simulation& simulation = commands_.get_simulation();
  while (!frames_.empty()) {
    Frame& frame = frames_.back();
    if (frame.next_line_index == frame.function->lines.size()) {
      frames_.pop_back();
      continue;
    }
    // Nothing encloses an outermost change, so it can end here and resume in the next step.
    const uint64_t work = simulation.get_chain_budget().get_work();
    if (work >= work_per_step && is_resumable_ && simulation.is_outermost_change()) {
      earlier_work_ += work;
      if (earlier_work_ >= ChainBudget::max_work)
        return attach_location(ChainBudget::make_work_failure().value());
      return std::nullopt;
    }
    Reply reply = start_line(frame.function->lines[frame.next_line_index++], frame.caller);
    if (!reply.result) return attach_location(reply.result.error());
    pending_task_ = std::move(reply.task);
    if (pending_task_ != nullptr) return std::nullopt;
  }
  Object data = Object().with("commands", command_count_);
  if (!dropped_.empty()) data.add("dropped", to_object(dropped_));
  return data;
}

std::optional<Result<Value>> FunctionRun::run_step() {
  if (pending_task_ != nullptr) {
    const MachineSystem::DropScope drop_scope(commands_.get_simulation().get_system<MachineSystem>(),
                                              dropped_);
    const auto result = pending_task_->run_step();
    if (!result) return std::nullopt;
    if (!*result) return attach_location(result->error());
    pending_task_.reset();
    earlier_work_ = 0;
  }
  std::optional<Result<Value>> final_result;
  const auto resumed = commands_.get_simulation().apply_change(
      [&]() -> Result<> {
        final_result = run_commands();
        return {};
      },
      OnFailure::keep_nested_changes);
  return resumed ? final_result : attach_location(resumed.error());
}

Reply FunctionRun::start_line(Function::Line& line, FunctionCaller& caller) {
  // The simulation also counts commands, but resets its count after each long-running command.
  if (++command_count_ > ChainBudget::max_commands + 1) {
    return {fail<"chain_too_long.function", "Stopped after {0} commands in one chain of functions">(
        ChainBudget::max_commands)};
  }
  if (!line.words) return {fail(line.words)};
  // The command is looked up before substitution, so that an argument cannot select the command.
  const auto match = commands_.find(line.words->get_all());
  if (!match) return {fail(match)};
  const Syntax& syntax = match->command->parsed_syntax;
  caller.run = syntax.name == "function" ? this : nullptr;
  if (!line.text.starts_with('[') && line.text.find("$(") == std::string_view::npos) {
    return commands_.start(caller, *line.words);
  }

  std::vector<std::string> texts(line.words->get_all().begin(), line.words->get_all().end());
  const Placeholder* first_placeholder = syntax.slots.empty() ? nullptr : syntax.slots[0].placeholder;
  if (first_placeholder != nullptr && first_placeholder->type == Placeholder::Type::text &&
      texts.size() > match->name_word_count && !line.text.starts_with('[')) {
    texts.resize(match->name_word_count);
    texts.emplace_back(line.words->get_remaining_text(match->name_word_count));
  }
  for (std::string& text : texts) {
    auto substituted = substitute_arguments(text, *caller.arguments);
    if (!substituted) return {fail(substituted)};
    text = std::move(*substituted);
  }
  Words words(std::vector<std::string_view>(texts.begin(), texts.end()));
  return commands_.start(caller, words);
}

Failure FunctionRun::attach_location(Error error) const {
  Object details = error.details != nullptr ? *error.details->get<Object>() : Object();
  if (details.find("function") == nullptr) {
    const Function& function = *frames_.back().function;
    details.add("function", function.id).add("file", function.document->file);
    details.add("line", function.lines[std::max<size_t>(frames_.back().next_line_index, 1) - 1].number);
  }
  if (!dropped_.empty()) details["dropped"] = to_object(dropped_);
  error.details = std::make_shared<const Value>(std::move(details));
  return Failure(std::move(error));
}

}  // namespace millwright
