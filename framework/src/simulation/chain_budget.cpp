#include "simulation/chain_budget.hpp"

namespace millwright {

Failure ChainBudget::make_work_failure() {
  return fail<"chain_too_long.work",
              "Stopped after one chain of functions, hooks and callbacks had visited {0} blocks">(max_work);
}

ChainBudget::Status ChainBudget::charge_command() {
  if (is_work_exhausted()) return Status::exhausted;
  if (CallScope* call = current_call_) {
    if (runaway_sources_.contains(call->key_.source)) return Status::exhausted;
    if (!call->is_first_call_) call->is_first_call_ = register_first_call(*call);
    if (*call->is_first_call_) {
      if (++call->command_count_ <= max_commands) return Status::available;
      runaway_sources_.insert(call->key_.source);
      return Status::just_exhausted;
    }
  }
  if (++shared_count_ <= max_commands) return Status::available;
  return shared_count_ == max_commands + 1 ? Status::just_exhausted : Status::exhausted;
}

bool ChainBudget::register_first_call(const CallScope& call) {
  if (call.depth_ > max_depth || !seen_calls_.emplace(call.key_.source, call.key_.pos).second) return false;
  if (shared_count_ <= max_commands) shared_count_ -= credit_per_call;
  return true;
}

}  // namespace millwright
