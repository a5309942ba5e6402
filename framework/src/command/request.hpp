#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command/words.hpp"

namespace millwright {

/// A request object: commands that take effect together or not at all. docs/clients.md defines its fields.
struct CommandRequest {
  CommandRequest() = default;
  CommandRequest(const CommandRequest&) = delete;

  /// Fills the fields from `line`. After a failure only `id` is meaningful.
  Result<> parse(std::string_view line);
  /// Is the same for commands that differ only in how their words were written, as text or as an array.
  Hash hash_commands() const;

  std::optional<Value> id;
  std::vector<Words> commands;
  std::string actor;
  bool is_dry_run = false;
  /// Empty, with `sequence` 0, unless the request is to take effect exactly once.
  std::string client;
  int64_t sequence = 0;
  Value memo;

private:
  Result<> read_field(std::string_view key, const Value& value);
  Result<> read_commands(const Array& items);

  /// Owns the text of `commands`.
  Value document_;
};

/// Adds the `index` of the command that failed to the details of `error`.
Failure attach_command_index(Error error, size_t index);

}  // namespace millwright
