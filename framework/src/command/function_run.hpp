#pragma once

#include "command/command.hpp"
#include "command/function.hpp"
#include "store/contents.hpp"

namespace millwright {

struct Definitions;

inline constexpr int hook_level = 2;
inline constexpr int max_function_level = 3;

/// Parses each function of the current definitions once, on first use.
class FunctionCache {
public:
  Result<std::shared_ptr<Function>> get_or_parse(const std::shared_ptr<const Definitions>& definitions,
                                                 const Id& id);

private:
  std::weak_ptr<const Definitions> definitions_;
  HashMap<Id, std::shared_ptr<Function>> functions_;
};

/// The execution of a function and its nested calls. Frames are stored on the heap, so only the chain limit
/// bounds the call depth. Its commands run without interleaving, except during a long-running command such as
/// `tick sprint`.
class FunctionRun : public Task {
public:
  /// The caller of a function's commands. If `run` is set, the `function` command pushes its frame onto it.
  struct FunctionCaller : Caller {
    FunctionCaller(const Caller& caller, std::shared_ptr<const Object> arguments)
        : Caller(caller), arguments(std::move(arguments)) {}

    /// The values of `$(name)`.
    std::shared_ptr<const Object> arguments;
    FunctionRun* run = nullptr;
  };

  /// `is_resumable` is false for a hook, whose chain goes on after it.
  FunctionRun(Commands& commands, bool is_resumable) : commands_(commands), is_resumable_(is_resumable) {}

  /// Pushes a frame, so that `function` runs before the rest of the current function.
  void push_frame(std::shared_ptr<Function> function, FunctionCaller caller);
  /// Runs commands until all frames finish, or returns nullopt when a long-running command starts or the
  /// server must be able to interrupt it; the run then continues as a task. An error has `function`, `file`
  /// and `line` in its details.
  std::optional<Result<Value>> run_commands();

  std::function<void()> get_background_work() override {
    return pending_task_ ? pending_task_->get_background_work() : nullptr;
  }
  std::optional<Result<Value>> run_step() override;
  std::optional<double> get_progress() const override {
    return pending_task_ ? pending_task_->get_progress() : std::nullopt;
  }
  bool is_exclusive() const override { return pending_task_ == nullptr; }

private:
  struct Frame {
    std::shared_ptr<Function> function;
    FunctionCaller caller;
    size_t next_line_index = 0;
  };

  Reply start_line(Function::Line& line, FunctionCaller& caller);
  Failure attach_location(Error error) const;

  Commands& commands_;
  bool is_resumable_;
  std::deque<Frame> frames_;
  /// Null unless it waits for a long-running command.
  std::unique_ptr<Task> pending_task_;
  int64_t command_count_ = 0;
  /// The work of the steps since the last long-running command, each of which was a chain of its own.
  uint64_t earlier_work_ = 0;
  /// What its commands, and the hooks and scripts that they triggered, have dropped so far.
  Contents dropped_;
};

}  // namespace millwright
