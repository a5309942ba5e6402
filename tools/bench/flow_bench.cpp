// The exact solve where every edge has a limit, compared with LEMON's maximum flow on the same grid. LEMON
// computes only the flow value. Millwright also decides which consumers are powered and distributes the total
// evenly among the producers.

#include <cmath>

#include <benchmark/benchmark.h>
#include <lemon/preflow.h>
#include <lemon/static_graph.h>

#include "measurement.hpp"
#include "millwright/power/grid.hpp"

#include "support/random.hpp"

namespace millwright {
namespace {

/// A grid of edges of 50 to 500 W, with 1% producers and 10% consumers of 10 to 100 W.
struct Mesh {
  struct Arc {
    int from;
    int to;
    Milliwatts limit;
  };

  Mesh(int width, int depth, int64_t supply_percent, uint64_t seed)
      : random(seed), width(width), nodes(size_t(width) * depth) {
    std::vector<int> producers;
    Milliwatts demand = 0;
    for (int node = 0; node < int(nodes.size()); ++node) {
      const int percentile = random.next_int(0, 99);
      if (percentile == 0) producers.push_back(node);
      if (percentile >= 90)
        demand += (nodes[consumers.emplace_back(node)] = {NodeType::consumer, generate_demand()}).watts;
      if (node % width > 0) edges.push_back({node - 1, node, random.next_int(50, 500) * milliwatts_per_watt});
      if (node >= width)
        edges.push_back({node - width, node, random.next_int(50, 500) * milliwatts_per_watt});
    }
    for (const int node : producers) {
      nodes[node] = {NodeType::producer, demand * supply_percent / 100 / Milliwatts(producers.size())};
    }
  }

  Milliwatts generate_demand() { return random.next_int(10, 100) * milliwatts_per_watt; }

  /// The node ids of the result equal the indexes in `nodes`.
  PowerGrid build_grid() const {
    PowerGrid grid;
    for (int node = 0; node < int(nodes.size()); ++node)
      grid.add(nodes[node], {{node % width, 0, node / width}});
    for (const auto& [from, to, limit] : edges) grid.connect(from, to, {limit});
    return grid;
  }

  /// Returns the maximum flow from the producers to the consumers that satisfy `is_included`, and the time
  /// that Preflow takes to find it, in whichever direction is faster.
  template <class Predicate>
  std::pair<Milliwatts, double> solve_with_lemon(Predicate&& is_included) const {
    Milliwatts max_flow = 0;
    double best_seconds = INFINITY;
    for (const bool reversed : {false, true}) {
      const int source = int(nodes.size());
      const int sink = source + 1;
      std::vector<Arc> arcs = edges;
      for (const auto& [from, to, limit] : edges) arcs.push_back({to, from, limit});
      for (int node = 0; node < source; ++node) {
        const NodeSpec& spec = nodes[node];
        if (spec.type == NodeType::connector || (spec.type == NodeType::consumer && !is_included(node)))
          continue;
        const bool is_source = (spec.type == NodeType::producer) != reversed;
        arcs.push_back(is_source ? Arc{source, node, spec.watts} : Arc{node, sink, spec.watts});
      }
      std::ranges::stable_sort(arcs, {}, &Arc::from);
      std::vector<std::pair<int, int>> endpoints;
      endpoints.reserve(arcs.size());
      for (const Arc& arc : arcs) endpoints.emplace_back(arc.from, arc.to);
      lemon::StaticDigraph graph;
      graph.build(sink + 1, endpoints.begin(), endpoints.end());
      lemon::StaticDigraph::ArcMap<Milliwatts> limits(graph);
      for (int arc = 0; arc < int(arcs.size()); ++arc) limits[graph.arc(arc)] = arcs[arc].limit;
      lemon::Preflow<lemon::StaticDigraph, decltype(limits)> preflow(graph, limits, graph.node(source),
                                                                     graph.node(sink));
      best_seconds = std::min(best_seconds, measure_seconds([&] { preflow.run(); }));
      max_flow = preflow.flowValue();
    }
    return {max_flow, best_seconds};
  }

  /// Checks that LEMON can carry exactly what the grid delivered, and that the grid left no more unused than
  /// LEMON's limit allows. Returns LEMON's time, or 0 if it did not run.
  double validate_solution(const PowerGrid& grid, benchmark::State& state) const {
    const Int128 delivered = grid.get_network_report(0).delivered;
    Int128 produced = 0;
    for (PowerNode node = 0; node < nodes.size(); ++node) {
      if (nodes[node].type == NodeType::producer) produced += grid.get_flow(node);
    }
    if (produced != delivered || delivered == 0) state.SkipWithError("the flow does not balance");
    // LEMON would take minutes.
    if (nodes.size() >= 1'000'000) return 0;
    const auto [max_flow, lemon_seconds] = solve_with_lemon([](int) { return true; });
    const Milliwatts powered_flow = solve_with_lemon([&](int node) { return grid.is_powered(node); }).first;
    // A line has many separate bottlenecks, each of which may leave a little unused.
    const bool exceeds_unused_limit =
        nodes.size() > size_t(width) && max_flow - delivered > 100 * milliwatts_per_watt;
    if (powered_flow != delivered || exceeds_unused_limit)
      state.SkipWithError("the delivered power differs from LEMON's maximum flow");
    return lemon_seconds;
  }

  Random random;
  int width;
  std::vector<NodeSpec> nodes;
  std::vector<int> consumers;
  std::vector<Arc> edges;
};

/// Times `solve(mesh, grid)`, which returns its duration in seconds, on a different grid in each iteration,
/// because LEMON's time varies threefold between grids. The arguments are the width, the depth, and the
/// supply in percent of the demand.
template <class Solve>
void compare_with_lemon(benchmark::State& state, Solve&& solve) {
  double millwright_seconds = 0;
  double lemon_seconds = 0;
  for (uint64_t seed = 1; state.KeepRunning(); ++seed) {
    Mesh mesh(int(state.range(0)), int(state.range(1)), state.range(2), seed);
    PowerGrid grid = mesh.build_grid();
    const double seconds = solve(mesh, grid);
    state.SetIterationTime(seconds);
    millwright_seconds += seconds;
    lemon_seconds += mesh.validate_solution(grid, state);
  }
  if (lemon_seconds == 0) return;
  state.counters["lemon_ms"] = benchmark::Counter(lemon_seconds * 1e3, benchmark::Counter::kAvgIterations);
  state.counters["times_lemon"] = lemon_seconds / millwright_seconds;
}

void flow_first_solve(benchmark::State& state) {
  compare_with_lemon(state, [](Mesh&, PowerGrid& grid) { return measure_seconds([&] { grid.tick(); }); });
}

void flow_after_one_change(benchmark::State& state) {
  compare_with_lemon(state, [](Mesh& mesh, PowerGrid& grid) {
    constexpr int change_count = 10;
    grid.tick();
    const double total = measure_seconds([&] {
      for (int change = 0; change < change_count; ++change) {
        const int node = mesh.random.choose(mesh.consumers);
        grid.set_watts(node, mesh.nodes[node].watts = mesh.generate_demand());
        grid.tick();
      }
    });
    return total / change_count;
  });
}

void apply_mesh_sizes(benchmark::internal::Benchmark* family) {
  for (const int supply : {120, 80}) {
    for (const int side : {100, 316, 1000}) family->Args({side, side, supply});
    family->Args({20'000, 1, supply});
  }
  family->Iterations(8)->UseManualTime()->Unit(benchmark::kMillisecond);
}
BENCHMARK(flow_first_solve)->Apply(apply_mesh_sizes);
BENCHMARK(flow_after_one_change)->Apply(apply_mesh_sizes);

}  // namespace
}  // namespace millwright
