#pragma once

#include <map>

#include "command/command.hpp"
#include "simulation/sources.hpp"

namespace millwright {

/// What to do with a read-only call that is long-running.
enum class LongReadPolicy : uint8_t {
  run,
  /// Return it unanswered, as Reply::deferred.
  defer,
  /// Use the command's `take_snapshot`, if it has one.
  snapshot
};

/// Returns the two words of a command's name. The second may be empty.
std::pair<std::string_view, std::string_view> split_command_name(std::string_view name);

/// Parses command lines and dispatches them to one simulation. The commands of every system are registered at
/// construction; higher layers add their own.
class Commands {
public:
  using CommandMap = std::map<std::string, std::shared_ptr<const RegisteredCommand>, std::less<>>;

  explicit Commands(Simulation& simulation);
  Commands(const Commands&) = delete;
  Commands& operator=(const Commands&) = delete;
  ~Commands();

  Simulation& get_simulation() const { return simulation_; }

  /// Registers `command`, replacing any command with the same name. A name has one or two words.
  void add(Command command);
  void remove(std::string_view name);
  const CommandMap& get_all() const { return by_name_; }

  void add_placeholder(std::string name, Placeholder placeholder);
  /// Registers a placeholder for the id of a definition of `kind`, with completion from the existing ids.
  void add_placeholder(std::string name, std::string help, SourceKind kind);
  const Placeholders& get_placeholders() const { return placeholders_; }

  /// Runs `line`, a command or a request, which must not be blank or a comment. If the reply has a task, the
  /// caller must run it to completion.
  Reply start(Caller& caller, std::string_view line, LongReadPolicy long_read_policy = LongReadPolicy::run);
  Reply start(Caller& caller, Words& words, LongReadPolicy long_read_policy = LongReadPolicy::run);
  /// Like start, but runs any task to completion on this thread.
  Reply run(Caller& caller, std::string_view line) { return run_to_completion(start(caller, line)); }
  static Reply run_to_completion(Reply reply);

  struct Match {
    const std::shared_ptr<const RegisteredCommand>& command;
    /// The number of words in the command's name.
    size_t name_word_count;
  };
  /// Returns the command whose name is a prefix of `words`.
  Result<Match> find(WordSpan words) const;

  /// Fails if `caller` may not run `command`, or if the running request cannot contain it.
  Result<> check_permission(const Caller& caller, const RegisteredCommand& command) const;

  /// Called before each mutating command. A server uses it to reject such commands while it cannot save.
  std::function<Result<>(const RegisteredCommand&)> check_write_allowed;
  /// Each provider adds the object counts of a higher layer to `status` and to the metrics.
  std::vector<std::function<void(Object&)>> count_providers;
  /// Each provider adds fields to the result of `status`.
  std::vector<std::function<void(Object&)>> status_providers;

private:
  /// The commands that share a first word, keyed by their second word, which may be empty.
  using Family = StringMap<std::shared_ptr<const RegisteredCommand>>;

  Result<Value> invoke_handler(const RegisteredCommand& command, Call& call, Words& words);

  Simulation& simulation_;
  Placeholders placeholders_;
  CommandMap by_name_;
  StringMap<Family> families_;
};

}  // namespace millwright
