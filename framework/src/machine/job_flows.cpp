#include "machine/job_flows.hpp"

namespace millwright {
namespace {

std::vector<StoreFlow> plan_flows(const MachineStores& stores, const Job& job) {
  const EntryMatch inputs = match_inputs(stores, *job.recipe, job.batch, MatchScope::next_tick);
  const EntryMatch outputs = match_outputs(stores, *job.recipe, job.batch, MatchScope::next_tick);
  std::vector<StoreFlow> flows;
  if (!inputs.is_complete() || !outputs.is_complete()) return flows;
  for (const EntryMatch* match : {&inputs, &outputs}) {
    for (const auto& [entry, store, resource, amount] : match->allocations)
      flows.push_back({store->block.pos, store->name, resource, match == &inputs ? -amount : amount});
  }
  return flows;
}

}  // namespace

bool update_job_flows(MachineData& data, const MachineContext& context, Pos core, const Job& job,
                      bool can_advance) {
  const bool needs_claim = can_advance && job.count_begun_ticks(data.get_current_tick()) < job.ticks;
  const bool is_claim_usable =
      needs_claim && std::ranges::all_of(job.flows, [&](const StoreFlow& flow) {
        return context.machine_stores.can_use(
            data.stores.data.blocks.get_or_create_store(flow.pos, flow.store), flow.amount < 0);
      });
  if (!job.flows.empty() && !is_claim_usable) data.jobs.set_flows(core, job, {}, false);
  if (!needs_claim || !job.flows.empty()) return true;
  std::vector<StoreFlow> flows = plan_flows(context.machine_stores, job);
  if (!flows.empty()) data.jobs.set_flows(core, job, std::move(flows), false);
  return !job.flows.empty();
}

}  // namespace millwright
