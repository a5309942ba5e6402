#include "machine/jobs.hpp"

#include <cassert>

#include "machine/job_rows.hpp"
#include "world/replaced_blocks.hpp"

namespace millwright {

Jobs::Jobs(const World& world, ChangeSet& changes, StoreContents& stores, MachineObserver& observer)
    : world_(world),
      stores_(stores),
      observer_(observer),
      records_(
          changes, [this](Pos core) { return copy_jobs(find_core_entry(core)); }, write_jobs,
          // The pool never frees an entry, but may have reused it.
          [this](Pos core, const CoreEntry& entry) {
            return copy_jobs(entry.has_jobs_at(core) ? &entry : find_core_entry(core));
          }) {
  records_.enable_snapshots();
}

Jobs::CoreEntry* Jobs::find_core_entry(Pos core) const {
  if (recent_index_ < entries_.get_index_limit()) {
    CoreEntry& entry = entries_[recent_index_];
    if (entry.has_jobs_at(core)) return &entry;
  }
  const uint32_t* index = cores_.find(core);
  if (index == nullptr) return nullptr;
  recent_index_ = *index;
  return &entries_[*index];
}

std::optional<Jobs::JobList> Jobs::copy_jobs(const CoreEntry* entry) {
  if (entry == nullptr || entry->jobs.empty()) return std::nullopt;
  return entry->jobs;
}

/// Returns the jobs of `entry`, which may then be modified.
Jobs::JobList& Jobs::record_jobs(Pos core, CoreEntry& entry) {
  records_.record(
      core, entry.stamp, [&] { return copy_jobs(&entry); }, &entry);
  return entry.jobs;
}

std::span<const Job> Jobs::get_jobs_at(Pos core) const {
  const CoreEntry* entry = find_core_entry(core);
  return entry != nullptr ? std::span(entry->jobs.data(), entry->jobs.size()) : std::span<const Job>();
}

const Job* Jobs::find(Pos core, const JobOwner& owner) const {
  for (const Job& job : get_jobs_at(core)) {
    if (job.has_owner(owner.scope, owner.machine, owner.master)) return &job;
  }
  return nullptr;
}

const Job* Jobs::find(Pos core, const JobOwner& owner, JobHint& hint) const {
  recent_index_ = hint;
  const Job* job = find(core, owner);
  hint = recent_index_;
  return job;
}

Job& Jobs::modify_job(Pos core, const Job& job) {
  assert(find(core, job.get_owner()) == &job);
  JobList& jobs = record_jobs(core, *find_core_entry(core));
  return jobs[&job - jobs.data()];
}

void Jobs::adjust_flows(Pos core, const Job& job, int sign) {
  for (const StoreFlow& flow : job.flows) {
    stores_.adjust_flow(core, flow, job.is_flowing, sign);
    if (job.is_flowing) observer_.adjust_flow(flow.resource, flow.amount, sign);
  }
}

void Jobs::set_flows(Pos core, const Job& job, std::vector<StoreFlow> flows, bool is_flowing) {
  Job& modified = modify_job(core, job);
  adjust_flows(core, job, -1);
  modified.flows = std::move(flows);
  modified.is_flowing = is_flowing && !modified.flows.empty();
  adjust_flows(core, job, 1);
}

const Job& Jobs::put_job(Pos core, Job&& job) {
  assert(job.recipe != nullptr && job.batch > 0 && job.total_work > 0);
  CoreEntry* entry = find_core_entry(core);
  if (entry == nullptr) {
    recent_index_ = entries_.allocate();
    cores_[core] = recent_index_;
    entry = &(entries_[recent_index_] = {core, world_.register_record_holder(core)});
  }
  JobList& jobs = record_jobs(core, *entry);
  adjust_flows(core, job, 1);
  for (Job& existing : jobs) {
    if (!existing.has_owner(job.scope, job.recipe->machine, job.master)) continue;
    adjust_flows(core, existing, -1);
    return existing = std::move(job);
  }
  ++job_count_;
  const auto get_sort_key = [](const Job& candidate) {
    return std::tuple(get_enum_name(candidate.scope), candidate.recipe->machine, candidate.master);
  };
  const auto insert_position =
      std::ranges::find_if(jobs, [&](const Job& other) { return get_sort_key(job) < get_sort_key(other); });
  return *jobs.insert(insert_position, std::move(job));
}

void Jobs::erase(Pos core, const Job& job) {
  assert(find(core, job.get_owner()) == &job);
  JobList& jobs = record_jobs(core, *find_core_entry(core));
  adjust_flows(core, job, -1);
  jobs.erase(jobs.begin() + (&job - jobs.data()));
  --job_count_;
  if (!jobs.empty()) return;
  entries_.erase(*cores_.find(core));
  cores_.erase(core);
}

void Jobs::erase_jobs_at(Pos core) {
  while (!get_jobs_at(core).empty()) erase(core, get_jobs_at(core).back());
}

const Job& Jobs::move_job(Pos from, const Job& job, Pos to, const Id& master) {
  Job moved = job;
  moved.master = master;
  erase(from, job);
  return put_job(to, std::move(moved));
}

void Jobs::for_each(const std::function<void(Pos, const Job&)>& visitor) const {
  cores_.for_each(world_bounds, [&](Pos pos, uint32_t index) {
    for (const Job& job : entries_[index].jobs) visitor(pos, job);
  });
}

std::vector<Pos> Jobs::apply_edit(const Edit& edit, int64_t now, Drops& dropped,
                                  const std::function<void(Pos core, const Job&)>& before_erase) {
  std::vector<Pos> removed =
      find_replaced_positions(world_, edit, cores_, [&](uint32_t index) { return entries_[index].block; });
  for (const Pos core : removed) {
    for (const Job& job : get_jobs_at(core)) {
      if (const Contents refund = sum_stacks(job.get_refund(now)); !refund.empty()) dropped[core].add(refund);
      before_erase(core, job);
    }
    erase_jobs_at(core);
  }
  return removed;
}

std::vector<Pos> Jobs::roll_back() {
  std::vector<Pos> cores;
  for (auto& [core, old_jobs] : records_.get_old_values()) {
    cores.push_back(core);
    erase_jobs_at(core);
    if (!old_jobs) continue;
    for (Job& job : *old_jobs) put_job(core, std::move(job));
  }
  return cores;
}

void Jobs::write_jobs(RowWriter& writer, const Pos& core, const JobList& jobs) {
  for (const Job& job : jobs) write_job_rows(writer, core, job);
}

void Jobs::write_all(RowWriter& writer) const {
  cores_.for_each(world_bounds,
                  [&](Pos core, uint32_t index) { write_jobs(writer, core, entries_[index].jobs); });
}

void Jobs::read(RowReader& reader, int64_t now) {
  read_job_rows(reader, now, [&](Pos core, Job job) { put_job(core, std::move(job)); });
}

}  // namespace millwright
