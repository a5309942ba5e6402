#include "command/machine_replies.hpp"

namespace millwright {
namespace {

/// Returns the completed fraction of `job` multiplied by `scale`, to three decimal places.
Decimal compute_progress(const Job& job, int64_t now, int64_t scale) {
  return Decimal::from_units(
      std::clamp<Int128>(job.get_completed_work(now), 0, job.total_work) * scale * 1000 / job.total_work,
      1000);
}

void add_per_tick_entries(Object& data, std::string_view name, std::span<const RecipeEntry> entries,
                          int64_t batch) {
  std::map<std::string_view, int64_t> amounts;
  for (const RecipeEntry& entry : entries) {
    if (entry.use == EntryUse::per_tick) amounts[entry.filter->get_text()] += entry.get_amount(batch);
  }
  if (!amounts.empty()) data.add(name, to_object(amounts));
}

Object describe_machine(const MachineInfo& info, int64_t now, const ErrorFormatter& format_error) {
  Object data =
      Object()
          .with("machine", info.definition)
          .with(get_enum_name(info.scope), info.id)
          .with("core", info.core)
          .with("state", info.state)
          .with("recipe", info.job ? info.job->recipe->id : Value())
          .with("progress", info.job ? compute_progress(*info.job, now, info.job->ticks) : Decimal());
  if (const auto& job = info.job) {
    data.add("ticks", job->ticks).add("fraction", compute_progress(*job, now, 1)).add("batch", job->batch);
    data.add(job->recipe->is_generator() ? "generates" : "watts", as_watts(info.watts));
    data.add("inputs", to_object(sum_stacks(job->get_taken_inputs())));
    data.add("outputs", to_object(job->get_max_outputs()));
    add_per_tick_entries(data, "inputs_per_tick", job->recipe->inputs, job->batch);
    add_per_tick_entries(data, "outputs_per_tick", job->recipe->outputs, job->batch);
  }
  if (info.locked_recipe != Id()) data.add("locked", info.locked_recipe);
  if (info.reason) data.add("reason", info.reason->code()).add("message", format_error(*info.reason));
  if (info.recipes.size() > 1) {
    data.add("recipes", to_array(info.recipes, [&](const auto& entry) {
               const auto& [recipe, reason] = entry;
               return Object()
                   .with("recipe", recipe)
                   .with("reason", reason.code())
                   .with("message", format_error(reason));
             }));
  }
  return data;
}

}  // namespace

Object describe_machines(std::span<const MachineInfo> infos, int64_t now,
                         const ErrorFormatter& format_error) {
  Object data = describe_machine(infos.front(), now, format_error);
  if (infos.size() == 1) return data;
  data.add("others", to_array(infos.subspan(1), [&](const MachineInfo& info) {
             return describe_machine(info, now, format_error);
           }));
  return data;
}

}  // namespace millwright
