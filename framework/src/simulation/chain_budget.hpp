#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "core/containers.hpp"
#include "core/error.hpp"
#include "millwright/geometry.hpp"

namespace millwright {

/// Identifies one call of a hook, handler or callback: what runs, and the position that it runs for.
struct CallbackKey {
  size_t source = 0;
  Pos pos;
};

/// Limits the commands that one outermost command or one tick triggers. It stops cycles, but not fan-out.
///
/// The first call of a callback for a position has a limit of its own. Repeated calls, and calls deeper than
/// `max_depth`, share one limit with the outermost command.
class ChainBudget {
public:
  static constexpr int64_t max_commands = 65'536;
  static constexpr int max_depth = 16;
  /// Each first call raises the shared limit by this, so that a wide fan-out may be followed by another.
  static constexpr int64_t credit_per_call = 16;

  /// Work is counted in blocks that commands visit. This much takes several seconds.
  static constexpr uint64_t max_work = uint64_t{1} << 29U;
  /// For each changed block that has a definition, which the systems then process.
  static constexpr uint64_t work_per_defined_block = 8;
  /// A handler or a tick function that exceeds its limits in this many consecutive chains is suspended.
  static constexpr int max_overruns = 3;

  enum class Status : uint8_t { available, just_exhausted, exhausted };

  /// Attributes the commands that are charged during its lifetime to one call.
  class CallScope {
  public:
    CallScope(ChainBudget& budget, CallbackKey key, int depth)
        : budget_(budget), outer_(std::exchange(budget.current_call_, this)), key_(key), depth_(depth) {}
    CallScope(const CallScope&) = delete;
    CallScope& operator=(const CallScope&) = delete;
    ~CallScope() { budget_.current_call_ = outer_; }

  private:
    friend class ChainBudget;

    ChainBudget& budget_;
    CallScope* outer_;
    CallbackKey key_;
    int depth_;
    /// Decided at its first command, so that a call which runs none costs nothing.
    std::optional<bool> is_first_call_;
    int64_t command_count_ = 0;
  };

  /// The number of callbacks between the outermost command and the code that is running.
  int get_depth() const { return current_call_ != nullptr ? current_call_->depth_ : 0; }

  Status charge_command();
  /// A command is never stopped halfway, so an excess refuses only the later commands of the chain.
  void charge_work(uint64_t amount) { work_ += amount; }
  uint64_t get_work() const { return work_; }
  bool is_work_exhausted() const { return work_ >= max_work; }
  static Failure make_work_failure();

  /// Starts a new chain.
  void reset() {
    work_ = 0;
    if (shared_count_ != 0 || !seen_calls_.empty()) *this = {};
  }

private:
  bool register_first_call(const CallScope& call);

  CallScope* current_call_ = nullptr;
  int64_t shared_count_ = 0;
  uint64_t work_ = 0;
  HashSet<std::pair<size_t, Pos>> seen_calls_;
  /// The sources of which one call has exceeded its own limit. Their other calls are refused.
  HashSet<size_t> runaway_sources_;
};

}  // namespace millwright
