#include "machine/job_rows.hpp"

#include "machine/recipe_reader.hpp"

namespace millwright {
namespace {

constexpr Table jobs_table{
    "jobs", "x, y, z, scope, machine, master",
    "recipe, terms, batch, watts_mw, ticks, work, done, since, rate, supply, is_flowing",
    TableUpdate::at_checkpoint};
constexpr std::string_view job_list_key = "x, y, z, scope, machine, master, position";
constexpr Table job_inputs_table{"job_inputs", job_list_key, "entry, resource, amount",
                                 TableUpdate::at_checkpoint};
constexpr Table job_flows_table{"job_flows", job_list_key,
                                "store_x, store_y, store_z, store, resource, amount",
                                TableUpdate::at_checkpoint};
constexpr Table job_shares_table{"job_shares", job_list_key, "node_x, node_y, node_z, watts_mw",
                                 TableUpdate::at_checkpoint};

using JobKey = std::pair<Pos, JobOwner>;

Job read_job(RowCursor& row, const JobOwner& owner, int64_t now, StringMap<RecipePtr>& recipes) {
  const Id id = row.read_id();
  const std::string text = row.read_text();
  RecipePtr& recipe = recipes[id.get_text() + text];
  if (!recipe) recipe = read_job_terms(id, text);
  if (!recipe || recipe->machine != owner.machine) row.throw_corrupt_save();
  Job job{.recipe = recipe, .scope = owner.scope, .master = owner.master};
  job.batch = row.read_integer(1, Recipe::max_batch);
  if (!row.skip_null()) job.watts = row.read_integer(0, max_watts);
  job.ticks = row.read_integer(1, Recipe::max_ticks);
  job.total_work = row.read_integer(1, max_energy);
  job.completed_work = row.read_integer(recipe->is_generator() ? -max_energy : 0, job.total_work);
  job.base_tick = row.read_integer(0, now);
  job.rate = row.read_integer(0, max_watts);
  job.supply = row.read_integer(0, max_watts);
  job.is_flowing = row.read_integer(0, 1) != 0;
  return job;
}

/// Returns the items of each job, in order.
template <class Item, class ItemReader>
std::map<JobKey, std::vector<Item>> read_job_lists(RowReader& reader, const Table& table,
                                                   ItemReader read_item) {
  std::map<JobKey, std::vector<Item>> lists;
  reader.for_each_row(table, [&](RowCursor& row) {
    std::vector<Item>& items = lists[JobKey{row.read_pos(), read_job_owner(row)}];
    row.read_integer(std::ssize(items), std::ssize(items));
    items.push_back(read_item(row));
  });
  return lists;
}

}  // namespace

void write_job_rows(RowWriter& writer, Pos core, const Job& job) {
  const auto put_row = [&](const Table& table, const auto&... values) {
    writer.put(table, Row::from_values(core, job.scope, job.recipe->machine, job.master, values...));
  };
  put_row(jobs_table, job.recipe->id, job.recipe->json, job.batch, job.watts, job.ticks, job.total_work,
          job.completed_work, job.base_tick, job.rate, job.supply, job.is_flowing);
  for (size_t position = 0; const TakenStack& stack : job.variable_inputs)
    put_row(job_inputs_table, position++, stack.entry, stack.resource, stack.amount);
  for (size_t position = 0; const StoreFlow& flow : job.flows)
    put_row(job_flows_table, position++, flow.pos, flow.store, flow.resource, flow.amount);
  for (size_t position = 0; const PowerShare& share : job.shares)
    put_row(job_shares_table, position++, share.pos, share.watts);
}

void read_job_rows(RowReader& reader, int64_t now, const std::function<void(Pos, Job)>& visit) {
  auto inputs = read_job_lists<TakenStack>(reader, job_inputs_table, [](RowCursor& row) {
    return TakenStack{static_cast<uint32_t>(row.read_integer(0, INT32_MAX)), row.read_id(),
                      row.read_integer(1, max_amount * Recipe::max_batch)};
  });
  auto flows = read_job_lists<StoreFlow>(reader, job_flows_table, [](RowCursor& row) {
    return StoreFlow{row.read_pos(), row.read_text(), row.read_id(),
                     row.read_integer(-max_amount, max_amount)};
  });
  auto shares = read_job_lists<PowerShare>(reader, job_shares_table, [](RowCursor& row) {
    return PowerShare{row.read_pos(), row.read_integer(0, max_watts)};
  });
  StringMap<RecipePtr> recipes;
  reader.for_each_row(jobs_table, [&](RowCursor& row) {
    const JobKey key{row.read_pos(), read_job_owner(row)};
    Job job = read_job(row, key.second, now, recipes);
    if (auto* list = find_or_null(inputs, key)) job.variable_inputs = std::move(*list);
    if (auto* list = find_or_null(flows, key)) job.flows = std::move(*list);
    if (auto* list = find_or_null(shares, key)) job.shares = std::move(*list);
    for (const TakenStack& stack : job.variable_inputs) {
      if (stack.entry >= job.recipe->inputs.size()) row.throw_corrupt_save();
    }
    visit(key.first, std::move(job));
  });
}

}  // namespace millwright
