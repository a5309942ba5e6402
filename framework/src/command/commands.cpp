#include "command/commands.hpp"

#include "command/built_in.hpp"
#include "command/family_name.hpp"
#include "command/request_runner.hpp"
#include "simulation/definitions.hpp"
#include "simulation/history/history.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

/// The block at a command's position is rarely in the cache. This overlaps its load with starting the
/// command.
void prefetch_target_block(const Syntax& syntax, const Call& call) {
  if (syntax.positional_count == 0) return;
  const Slot& slot = syntax.slots.front();
  if (slot.placeholder == nullptr || slot.placeholder->type != Placeholder::Type::position || slot.variadic)
    return;
  if (const auto pos = call.find<Pos>(0)) call.simulation.get_world().prefetch_block(*pos);
}

template <class Map>
std::vector<std::string_view> get_sorted_keys(const Map& map) {
  std::vector<std::string_view> keys;
  for (const auto& [key, value] : map) keys.push_back(key);
  std::ranges::sort(keys);
  return keys;
}

Failure make_unknown_command_failure(std::string_view name) {
  return fail<"unknown_command", "Unknown command '{0}'">(name);
}

/// Attaches the syntax of `command` to `error` if it is a usage error.
Failure attach_usage(Error error, const Command& command) {
  if (error.code() == "usage")
    error.details = std::make_shared<Value>(Object().with("usage", command.syntax));
  return Failure(std::move(error));
}

bool is_long_read(const RegisteredCommand& command, const Call& call) {
  if (command.access != Access::read_only) return false;
  const bool is_paged = std::ranges::count(command.parsed_syntax.slots, "offset", &Slot::key) > 0;
  return (is_paged && call.find<int64_t>("limit") > 4096) ||
         (command.is_long_running && command.is_long_running(call));
}

/// A command that has no transaction of its own, such as `function`, leaves the entries to those that it
/// runs.
void begin_history_entry(const RegisteredCommand& command, const Call& call, Words& words) {
  if (command.access == Access::read_only || !command.is_transactional ||
      command.on_failure != OnFailure::roll_back)
    return;
  call.simulation.get_history().begin_command(words.get_remaining_text(0),
                                              command.actor_slot ? call.get_text(*command.actor_slot) : "",
                                              command.parsed_syntax.name == std::string_view("history undo"));
}

std::optional<int> find_actor_slot(const Syntax& syntax) {
  const auto slot = std::ranges::find(syntax.slots, std::string_view("by"), &Slot::key);
  const bool is_actor = slot != syntax.slots.end() && slot->placeholder != nullptr &&
                        slot->placeholder->type == Placeholder::Type::word;
  return is_actor ? std::optional<int>(slot - syntax.slots.begin()) : std::nullopt;
}

}  // namespace

std::pair<std::string_view, std::string_view> split_command_name(std::string_view name) {
  const size_t space = name.find(' ');
  return {name.substr(0, space), space == std::string_view::npos ? "" : name.substr(space + 1)};
}

Commands::Commands(Simulation& simulation) : simulation_(simulation) {
  add_built_in_commands(*this);
}

Commands::~Commands() {
  simulation_.hook_runners.remove_if([this](const auto& entry) { return entry.first == this; });
}

void Commands::add(Command command) {
  Syntax parsed(command.syntax, placeholders_);
  const std::optional<int> actor_slot = find_actor_slot(parsed);
  const auto registered = std::make_shared<const RegisteredCommand>(
      RegisteredCommand{std::move(command), std::move(parsed), actor_slot});
  const std::string& name = registered->parsed_syntax.name;
  const auto [first, second] = split_command_name(name);
  by_name_[name] = families_[std::string(first)][std::string(second)] = registered;
}

void Commands::remove(std::string_view name) {
  const auto [first, second] = split_command_name(name);
  Family& family = families_[std::string(first)];
  family.erase(second);
  if (family.empty()) families_.erase(first);
  by_name_.erase(std::string(name));
}

void Commands::add_placeholder(std::string name, Placeholder placeholder) {
  placeholders_.insert_or_assign(std::move(name), std::move(placeholder));
}

void Commands::add_placeholder(std::string name, std::string help, SourceKind kind) {
  const auto list_ids = [this, kind] {
    std::vector<std::string> ids;
    for (const auto& [id, document] : simulation_.get_definitions()->sources[kind])
      ids.push_back(id.get_text());
    return ids;
  };
  add_placeholder(std::move(name), {Placeholder::Type::id, std::move(help), list_ids});
}

Result<Commands::Match> Commands::find(WordSpan words) const {
  if (words.empty()) return fail<"unknown_command.empty", "The line holds no command; try help">();
  const auto [first, length] = parse_family_name(words);
  const Family* family = find_or_null(families_, first);
  if (family == nullptr) {
    return add_suggestion(check_spelling(first, get_sorted_keys(families_)).get_suggestion(),
                          make_unknown_command_failure(first));
  }
  const std::string_view second = words.size() > length ? words[length] : "";
  if (family->size() == 1 && family->begin()->first.empty()) return Match{family->begin()->second, length};
  if (const auto* command = second.empty() ? nullptr : find_or_null(*family, second))
    return Match{*command, length + 1};
  if (const auto* command = find_or_null(*family, std::string_view())) return Match{*command, length};
  if (mark_invisible_characters(second) != second)
    return make_unknown_command_failure(join(words.first(length + 1), " "));
  const auto subcommands = get_sorted_keys(*family);
  return add_suggestion(
      check_spelling(second, subcommands).get_suggestion(),
      fail<"unknown_command.second", "After '{0}' comes one of {1}">(first, join(subcommands)));
}

Reply Commands::start(Caller& caller, std::string_view line, LongReadPolicy long_read_policy) {
  if (is_request_line(line)) return run_request(*this, caller, line);
  auto words = Words::parse(line);
  return words ? start(caller, *words, long_read_policy) : Reply{fail(words)};
}

Reply Commands::start(Caller& caller, Words& words, LongReadPolicy long_read_policy) {
  const auto match = find(words.get_all());
  if (!match) return {fail(match)};
  // A copy, because the handler may remove the command.
  std::shared_ptr<const RegisteredCommand> command = match->command;
  if (const auto permitted = check_permission(caller, *command); !permitted)
    return {fail(permitted), std::move(command)};
  Call call{Arguments(command->parsed_syntax), *this, simulation_, caller};
  if (const auto parsed = call.parse(words, match->name_word_count, caller.origin); !parsed)
    return {attach_usage(parsed.error(), *command), std::move(command)};
  prefetch_target_block(command->parsed_syntax, call);
  if (long_read_policy == LongReadPolicy::defer && is_long_read(*command, call))
    return {.command = std::move(command), .deferred = true};
  if (long_read_policy == LongReadPolicy::snapshot && command->take_snapshot)
    return {.command = command, .snapshot_read = command->take_snapshot(call)};
  return {invoke_handler(*command, call, words), std::move(command), std::move(call.task)};
}

Result<> Commands::check_permission(const Caller& caller, const RegisteredCommand& command) const {
  const std::string& name = command.parsed_syntax.name;
  // The first `digest` blocks ticks while it reads the entire world.
  if (caller.is_read_only && (command.access != Access::read_only || name == "digest"))
    return fail<"permission_denied.viewer", "The token is read-only and does not permit '{0}'">(name);
  if (caller.level < command.level) {
    return fail<"permission_denied", "'{0}' needs permission level {1}, and this caller has {2}">(
        name, command.level, caller.level);
  }
  return command.is_transactional ? Result<>() : simulation_.check_outside_request(name);
}

Result<Value> Commands::invoke_handler(const RegisteredCommand& command, Call& call, Words& words) {
  if (command.access == Access::read_write && check_write_allowed) {
    if (const auto allowed = check_write_allowed(command); !allowed) return fail(allowed);
  }
  const auto run_recorded = [&] {
    begin_history_entry(command, call, words);
    Result<Value> result = command.run(call);
    if (result && call.task != nullptr && simulation_.is_in_request())
      result = fail(simulation_.check_outside_request(command.parsed_syntax.name));
    if (!result) call.task = nullptr;
    return result;
  };
  if (simulation_.is_in_request() && !simulation_.get_default_actor().empty())
    call.set_default_option("by", simulation_.get_default_actor());
  return simulation_.apply_change(run_recorded, command.on_failure);
}

Failure describe_current_exception() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return fail<"out_of_memory", "The server ran out of memory, and the command was rolled back">();
  } catch (const std::exception& error) {
    return fail<"failed", "The command failed: {0}">(error.what());
  }
}

Reply Commands::run_to_completion(Reply reply) {
  while (reply.task != nullptr) {
    if (const auto work = reply.task->get_background_work()) work();
    if (auto result = reply.task->run_step()) {
      reply.result = std::move(*result);
      reply.task = nullptr;
    }
  }
  return reply;
}

}  // namespace millwright
