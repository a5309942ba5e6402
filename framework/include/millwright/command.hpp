#pragma once

// Console commands that a game adds.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "millwright/simulation/handle.hpp"
#include "millwright/value.hpp"

namespace millwright {

class Commands;
class Simulation;
class Words;
struct Syntax;

using WordSpan = std::span<const std::string_view>;
/// The string_view and WordSpan alternatives refer to the command line and do not own it.
using Argument = std::variant<std::monostate, std::string_view, WordSpan, Pos, int64_t, Decimal, bool, Id>;

/// The parsed arguments of one command, each with the type of its placeholder.
class Arguments {
public:
  /// Identifies a slot: a positional argument by its 0-based index, or an option by its key.
  struct Key {
    Key(int index) : index(index) {}
    Key(const char* key) : key(key) {}
    int index = 0;
    std::string_view key;
  };

  explicit Arguments(const Syntax& syntax);
  /// Parses `words` from index `first`. `origin` is the base of `~` coordinates, or nullopt if they are not
  /// allowed.
  Result<> parse(Words& words, size_t first, std::optional<Pos> origin);

  /// Gives the option `key` the word `value`, if the syntax has that option and it was omitted.
  void set_default_option(std::string_view key, std::string_view value);

  /// Returns whether the argument `key` is present.
  bool has(Key key) const { return at(key).index() != 0; }
  /// T is std::string_view (a word, text or a choice), WordSpan, Pos, int64_t, Decimal, bool, Id, or an enum
  /// whose names are the choices. Returns nullopt if the argument was omitted.
  template <class T>
  std::optional<T> find(Key key) const {
    if constexpr (NamedEnum<T>) {
      return has(key) ? parse_enum<T>(get<std::string_view>(key)) : std::nullopt;
    } else {
      const Argument& argument = at(key);
      return argument.index() != 0 ? std::optional(std::get<T>(argument)) : std::nullopt;
    }
  }
  /// Precondition: the argument is present.
  template <class T>
  T get(Key key) const {
    return find<T>(key).value();
  }
  /// Returns the position `key`. Precondition: it is present.
  Pos pos(Key key) const { return get<Pos>(key); }
  /// Returns the box whose corners are the positions in slots `first` and `first + 1`.
  Box get_box(int first) const { return Box::from_corners(pos(first), pos(first + 1)); }
  /// Returns an empty string if the argument was omitted.
  std::string_view get_text(Key key) const { return find<std::string_view>(key).value_or(""); }
  /// Returns false if the argument was omitted.
  bool get_flag(Key key) const { return find<bool>(key).value_or(false); }

private:
  const Argument& at(Key key) const { return key.key.empty() ? values_.at(key.index) : get_option(key.key); }
  const Argument& get_option(std::string_view key) const;
  Result<> parse_options(WordSpan words, std::optional<Pos> origin);

  const Syntax& syntax_;
  boost::container::small_vector<Argument, 6> values_;
};

/// `color` is text with ANSI escape codes.
enum class Format : uint8_t { text, color, json };
constexpr auto get_enum_names(Format) {
  return make_names("text", "color", "json");
}

/// The sender of commands: a connection, a function or a script. Transports derive from it.
struct Caller {
  explicit Caller(int level = 2) : level(level) {}
  Caller(const Caller&) = default;
  Caller& operator=(const Caller&) = default;
  virtual ~Caller() = default;

  int level;
  /// Whether it may run only commands that are Access::read_only.
  bool is_read_only = false;
  Format format = Format::text;
  /// Empty for English.
  std::string locale;
  /// The base position of `~` coordinates. Set only for functions.
  std::optional<Pos> origin;
};

/// The continuation of a long-running command. A server handles other clients between its steps; elsewhere
/// the steps run consecutively. It outlives the command's line and arguments, and may outlive its caller.
class Task {
public:
  virtual ~Task() = default;
  /// Returns the work to run before the next step, if any. It may run on another thread, so it must not
  /// access the simulation.
  virtual std::function<void()> get_background_work() { return {}; }
  /// Runs one short step on the simulation thread. Returns the command's result when it has finished.
  virtual std::optional<Result<Value>> run_step() = 0;
  /// Returns a fraction from 0 to 1, or nullopt if it is unknown.
  virtual std::optional<double> get_progress() const { return std::nullopt; }
  /// Whether no tick, commit or other command may come before its next step. `tick stop` and `stop` still end
  /// it.
  virtual bool is_exclusive() const { return false; }
};

/// One invocation of a command: its arguments and execution context.
struct Call : Arguments {
  /// `commands` and `simulation` are for the built-in commands. A game's handler uses its Machinery.
  Commands& commands;
  Simulation& simulation;
  Caller& caller;
  /// If the handler sets this, the task produces the result and the handler's return value is ignored.
  std::unique_ptr<Task> task;

  /// Returns the box between the options `from` and `to`, or the world bounds if both are omitted.
  Result<Box> get_region() const {
    if (has("from") != has("to")) return fail<"usage.region", "A region needs both from= and to=">();
    return has("from") ? Box::from_corners(pos("from"), pos("to")) : world_bounds;
  }

  /// Returns `{total, NAME: [...]}` for the slice of the sized `range` that the options `limit` and `offset`
  /// select.
  template <class Range, class Converter>
  Object paginate(std::string_view name, const Range& range, Converter&& convert) const {
    Array items;
    items.reserve(get_page(std::size(range)).second);
    for_each_in_page(range, [&](const auto& item) { items.emplace_back(convert(item)); });
    return Object().with("total", std::size(range)).with(name, std::move(items));
  }
  /// Calls `visit(item)` for each item of that slice.
  template <class Range, class Visitor>
  void for_each_in_page(const Range& range, Visitor&& visit) const {
    auto [offset, count] = get_page(std::size(range));
    for (auto item = std::next(std::begin(range), offset); count-- > 0; ++item) visit(*item);
  }
  /// Returns the offset and the length of that slice, for a range of `size` items.
  std::pair<int64_t, int64_t> get_page(size_t size) const {
    const auto total = static_cast<int64_t>(size);
    const int64_t offset = std::min(total, find<int64_t>("offset").value_or(0));
    return {offset, std::min(total - offset, find<int64_t>("limit").value_or(1000))};
  }
};

/// Computes the result of a read-only command from data that it owns, on any thread.
using SnapshotRead = std::function<Result<Value>()>;

/// Whether a command may change the world.
enum class Access : uint8_t { read_only, read_write };

/// The declaration of a command, from which parsing, help, completion and the reference page are derived.
struct Command {
  /// As docs/commands.md writes it: `forge POS [heat=N]`. The leading lower-case words are the name, and the
  /// upper-case ones are placeholders such as POS, N, INTEGER, BOOL, NAME, WATTS, JOULES and TEXT.
  std::string syntax;
  std::string help;
  /// The template of the first line of a text reply. `{field}`, `{field.inner}` and `{count|singular|plural}`
  /// are expanded from the result. Lists and objects that it does not reference are printed after it. If it
  /// is empty, every field is printed.
  std::string feedback;
  /// The units of numbers in a text reply, by field: `flow=W stored=J`.
  std::string units;
  Access access = Access::read_write;
  /// The permission level that a caller needs.
  int level = 2;
  OnFailure on_failure = OnFailure::roll_back;
  /// False for a command whose effects a rollback cannot undo. In a request, it fails with
  /// `not_transactional`.
  bool is_transactional = true;
  /// For a read-only command: whether its reply waits until what it reports is on disk.
  bool waits_for_commit = false;
  /// The handler. Returns an object. If it fails, its changes are rolled back.
  std::function<Result<Value>(Call&)> run;
  /// For a read-only command: whether this call could take a significant fraction of a tick. Requests for
  /// large pages always count as long-running.
  std::function<bool(const Call&)> is_long_running;
  /// Replaces `run` for a long-running call on a server: it copies what the call reads. Without it, only the
  /// reply's text is built off the simulation thread.
  std::function<SnapshotRead(Call&)> take_snapshot;
  /// Renders custom lines for a text reply, such as a diagram, instead of the lists and objects.
  std::function<std::vector<std::string>(const Value&)> render_lines;
};

/// The commands of a Machinery or a Server.
class CommandRegistry {
public:
  /// Registers `command`, replacing any command with the same name. Fails, and logs the error, if its syntax
  /// is invalid.
  virtual Result<> add(Command command) = 0;
  /// Unregisters the command called `name`, if there is one.
  virtual void remove(std::string_view name) = 0;

protected:
  virtual ~CommandRegistry() = default;
};

}  // namespace millwright
