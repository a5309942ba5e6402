#include "server/http/metrics.hpp"

#include <fmt/core.h>

#include "command/world_replies.hpp"
#include "server/process_memory.hpp"
#include "server/server.hpp"
#include "simulation/machine_system.hpp"

namespace millwright {
namespace {

constexpr size_t max_resource_labels = 256;

/// Sanitizes `text`, because systems, including a host's, choose the names of their counters and phases.
std::string to_metric_name(std::string_view text) {
  std::string name = to_lowercase(text);
  std::ranges::replace_if(
      name, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); }, '_');
  return name;
}

class MetricsWriter {
public:
  /// Starts a metric. Its samples must be written before the next metric is declared.
  void declare_metric(std::string_view name, std::string_view type, std::string_view help) {
    metric_name_ = fmt::format("millwright_{}", name);
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", metric_name_, help, type);
  }
  void write_gauge(std::string_view name, std::string_view help, const Value& number) {
    declare_metric(name, "gauge", help);
    write_sample("", "", number.get_number_text().value());
  }
  void write_counter(std::string_view name, std::string_view help, uint64_t count) {
    declare_metric(name, "counter", help);
    write_sample("", "", to_text(count));
  }
  void write_histogram(std::string_view name, std::string_view help, const DurationHistogram& durations) {
    declare_metric(name, "histogram", help);
    write_series("", durations);
  }

  /// Writes one series of a histogram, with cumulative bucket counts.
  void write_series(const std::string& label, const DurationHistogram& durations) {
    uint64_t cumulative_count = 0;
    for (size_t bucket_index = 0; bucket_index < durations.get_bucket_counts().size(); ++bucket_index) {
      const std::string bound =
          bucket_index < DurationHistogram::bucket_bounds.size()
              ? fmt::format("{}", double(DurationHistogram::bucket_bounds[bucket_index]) / 1e6)
              : "+Inf";
      cumulative_count += durations.get_bucket_counts()[bucket_index];
      write_sample("_bucket", fmt::format(R"({}{}le="{}")", label, label.empty() ? "" : ",", bound),
                   to_text(cumulative_count));
    }
    write_sample("_sum", label,
                 fmt::format("{}", std::chrono::duration<double>(durations.get_total_duration()).count()));
    write_sample("_count", label, to_text(cumulative_count));
  }

  void write_sample(std::string_view suffix, const std::string& labels, std::string_view number) {
    text +=
        fmt::format("{}{}{} {}\n", metric_name_, suffix, labels.empty() ? "" : '{' + labels + '}', number);
  }

  std::string text;

private:
  std::string metric_name_;
};

void write_clock_metrics(MetricsWriter& writer, TickClock& clock) {
  writer.write_histogram("tick_duration_seconds", "Time taken by a tick.", clock.get_tick_durations());
  writer.declare_metric("tick_phase_duration_seconds", "histogram", "Time taken by each system in a tick.");
  for (const auto& [phase, durations] : clock.get_phase_durations())
    writer.write_series(fmt::format(R"(phase="{}")", to_metric_name(phase)), durations);
  writer.write_counter("late_ticks_total", "Ticks that began after the next was due.",
                       clock.get_late_tick_count());
  writer.write_gauge("tick_rate", "Target tick rate, in ticks per second.", clock.get_tick_control().rate);
  writer.write_gauge("frozen", "1 while the clock is frozen.", int{clock.get_tick_control().frozen});
}

void write_storage_metrics(MetricsWriter& writer, const CommitScheduler& commit_scheduler) {
  writer.write_histogram("commit_duration_seconds", "Time taken to write a commit to disk.",
                         commit_scheduler.get_commit_durations());
  writer.write_histogram("sync_duration_seconds", "The part of a commit spent waiting for the disk.",
                         commit_scheduler.get_sync_durations());
  writer.write_histogram("snapshot_duration_seconds", "Simulation thread time spent collecting a commit.",
                         commit_scheduler.get_snapshot_durations());
  writer.write_gauge("wal_bytes",
                     "Length of the write-ahead log, which grows while a reader holds a transaction open.",
                     commit_scheduler.get_wal_bytes());
  writer.write_counter("failed_commits_total", "Attempts to commit that failed.",
                       commit_scheduler.get_failed_commit_count());
  writer.write_gauge("storage_failing", "1 while the world cannot be saved.",
                     int{!commit_scheduler.get_error_message().empty()});
}

void write_world_metrics(MetricsWriter& writer, Commands& commands) {
  writer.write_gauge("tick", "Ticks that the world has run since its creation.",
                     commands.get_simulation().get_current_tick());
  const Object counts = describe_world_counts(commands);
  for (const Member& count : counts.members) {
    const std::string name = to_metric_name(count.key);
    if (count.value.get_number_text())
      writer.write_gauge(name, "Number of " + name + " in the world.", count.value);
  }
}

/// Resources beyond the first `max_resource_labels` are summed under the label `other`, which is not an id.
void write_resource_totals(MetricsWriter& writer, const Statistics& statistics,
                           SampledCounter Statistics::ResourceCounters::*counter) {
  Int128 other_total = 0;
  size_t resource_count = 0;
  for (const Statistics::ResourceCounters& counters : statistics.get_resource_counters()) {
    const Int128 total = (counters.*counter).get_total(statistics.get_tick_count());
    if (++resource_count > max_resource_labels) {
      other_total += total;
    } else {
      writer.write_sample("", fmt::format(R"(resource="{}")", counters.resource.get_text()),
                          fmt::format("{}", total));
    }
  }
  if (resource_count > max_resource_labels)
    writer.write_sample("", R"(resource="other")", fmt::format("{}", other_total));
}

void write_machine_metrics(MetricsWriter& writer, const Statistics& statistics) {
  const MachineStatistics totals = statistics.get_world_statistics();
  writer.write_counter("finished_jobs_total", "Jobs that machines have finished.", totals.finished_job_count);
  writer.declare_metric("machine_ticks_total", "counter", "Ticks that machines have spent in each activity.");
  for (size_t index = 0; index < machine_activity_count; ++index) {
    writer.write_sample("",
                        fmt::format(R"(activity="{}")", get_enum_name(static_cast<MachineActivity>(index))),
                        to_text(totals.tick_counts[index]));
  }
  writer.declare_metric("resource_produced_total", "counter",
                        "Amount of each resource that jobs have produced.");
  write_resource_totals(writer, statistics, &Statistics::ResourceCounters::produced);
  writer.declare_metric("resource_consumed_total", "counter",
                        "Amount of each resource that jobs have consumed.");
  write_resource_totals(writer, statistics, &Statistics::ResourceCounters::consumed);
}

}  // namespace

std::string format_metrics(ServerRuntime& server) {
  MetricsWriter writer;
  write_clock_metrics(writer, server.get_clock());
  write_storage_metrics(writer, server.get_commit_scheduler());
  write_world_metrics(writer, server.commands());
  write_machine_metrics(writer, server.commands().get_simulation().get_system<MachineSystem>().statistics);
  writer.write_counter("commands_total", "Commands that clients have sent.",
                       server.get_session_manager().get_command_count());
  writer.write_gauge("clients", "Clients of the console, over every transport.",
                     server.get_session_manager().get_session_count());
  writer.write_gauge("output_queue_bytes", "Replies and events that are queued for all clients.",
                     server.get_session_manager().get_output_bytes());
  writer.write_gauge("reload_errors", "Errors in the last reload, if it was rejected.",
                     server.get_reloader().get_errors().size());
  writer.write_gauge("resident_memory_bytes", "Resident set size of the process.",
                     get_resident_memory_bytes());
  return std::move(writer.text);
}

}  // namespace millwright
