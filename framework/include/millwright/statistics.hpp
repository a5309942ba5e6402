#pragma once

// Statistics, bottlenecks and plans. docs/statistics.md is their manual. Rates are per second of world time.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "millwright/value.hpp"

namespace millwright {

inline constexpr int64_t ticks_per_second = 20;

/// What a machine does on a tick. `blocked`: its outputs do not fit, or nothing draws its power. `off`: a
/// signal, a stat or a lock stops it.
enum class MachineActivity : uint8_t { running, starved, blocked, unpowered, off };
constexpr auto get_enum_names(MachineActivity) {
  return make_names("running", "starved", "blocked", "unpowered", "off");
}
inline constexpr size_t machine_activity_count = get_enum_names(MachineActivity{}).size();

/// The counters of a machine since it formed, or since the world was loaded.
struct MachineStatistics {
  int64_t finished_job_count = 0;
  /// Indexed by MachineActivity.
  std::array<int64_t, machine_activity_count> tick_counts{};

  int64_t get_tick_count(MachineActivity activity) const {
    return tick_counts[static_cast<size_t>(activity)];
  }
};

/// The period over which rates are averaged.
enum class ProductionWindow : uint8_t { one_minute, ten_minutes, one_hour };
constexpr auto get_enum_names(ProductionWindow) {
  return make_names("1m", "10m", "1h");
}

/// The rates at which jobs have produced and consumed one resource.
struct ResourceProduction {
  Id resource;
  double produced = 0;
  double consumed = 0;
  /// One rate for each complete sixtieth of the window, oldest first.
  std::vector<double> produced_series;
  std::vector<double> consumed_series;
};

enum class BottleneckCause : uint8_t { machine, link, pipe, power, source, sink };
constexpr auto get_enum_names(BottleneckCause) {
  return make_names("machine", "link", "pipe", "power", "source", "sink");
}

/// What limits the sustained rate of a machine.
struct Bottleneck {
  /// The core of a machine, the source block of a link, an extractor, or a store.
  Pos pos;
  BottleneckCause cause = BottleneckCause::machine;
  /// Describes the limit.
  Error reason;
  /// The destination block, if the cause is a link.
  std::optional<Pos> link_destination;
  /// The positions from the core of the queried machine to `pos`.
  std::vector<Pos> path;
  /// The runs per second that the queried machine can sustain, and those that it could with no other limit.
  double rate = 0;
  double max_rate = 0;
  /// Whether the search reached its size limit. The parts beyond that were assumed to limit nothing.
  bool is_truncated = false;
};

using ResourceRates = std::map<Id, double>;

struct PlanRequest {
  /// The id of the resource to make.
  std::string resource;
  double rate = 1;
  /// A filter of the resources that are supplied instead of made: ids and `#tags`, with commas between.
  std::string raw;
  /// The ids of the recipes not to use.
  std::vector<std::string> excluded_recipes;
};

/// One recipe of a plan.
struct PlanStep {
  Id recipe;
  /// The first machine that the recipe names.
  Id machine;
  /// Runs per second.
  double rate = 0;
  /// At speed 1.
  double machine_count = 0;
  /// Expected rates. A tag is replaced by the members that the plan uses.
  ResourceRates inputs;
  ResourceRates outputs;
};

struct Plan {
  /// Suppliers come before their consumers, except within a cycle.
  std::vector<PlanStep> steps;
  ResourceRates inputs;
  ResourceRates byproducts;
  /// The mean power that the steps draw, and that they generate.
  double watts = 0;
  double generated_watts = 0;
};

}  // namespace millwright
