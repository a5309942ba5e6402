// Vertex removal in the connectivity graph that cables and wires share, compared with Boost's search of the
// entire graph.

#include <cmath>

#include <benchmark/benchmark.h>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/connected_components.hpp>

#include "graph/graph.hpp"
#include "measurement.hpp"
#include "world/section.hpp"

#include "support/random.hpp"

namespace millwright {
namespace {

/// A flat grid of cables, any of which can be removed and replaced.
class CableGrid {
public:
  CableGrid(int width, int depth)
      : box_{{}, {width - 1, 0, depth - 1}}, cables_(box_.get_volume(), Graph::none) {
    box_.for_each([&](Pos pos) { add_cable(pos); });
  }

  void add_cable(Pos pos) {
    Graph::Vertex& cable = cables_[box_.get_index(pos)];
    for (const Pos neighbour_pos : {pos - Pos{1}, pos + Pos{1}, pos - Pos{0, 0, 1}, pos + Pos{0, 0, 1}}) {
      const Graph::Vertex neighbour =
          box_.contains(neighbour_pos) ? cables_[box_.get_index(neighbour_pos)] : Graph::none;
      if (neighbour == Graph::none) continue;
      if (cable == Graph::none) {
        cable = graph_.add_vertex(Section::get_key(pos), neighbour);
      } else {
        graph_.link(cable, neighbour);
      }
    }
    if (cable == Graph::none) cable = graph_.add_vertex(Section::get_key(pos));
  }

  /// Times only the removal of the cable at `pos`, then replaces it. Returns the component count after the
  /// removal.
  size_t measure_cut(Pos pos, benchmark::State& state) {
    const auto start = BenchmarkClock::now();
    graph_.erase(std::exchange(cables_[box_.get_index(pos)], Graph::none));
    const double seconds = get_seconds_since(start);
    state.SetIterationTime(seconds);
    total_cut_seconds += seconds;
    const size_t components = graph_.get_component_count();
    add_cable(pos);
    return components;
  }

  const Box& get_box() const { return box_; }

  double total_cut_seconds = 0;

private:
  Box box_;
  Graph graph_;
  std::vector<Graph::Vertex> cables_;
};

void graph_cut_sheet(benchmark::State& state) {
  const auto side = static_cast<int>(std::sqrt(state.range(0)));
  CableGrid grid(side, side);
  Random random(1);
  while (state.KeepRunning()) {
    if (grid.measure_cut(random.next_pos(grid.get_box()), state) != 1)
      state.SkipWithError("Expected 1 component after the cut");
  }
}
BENCHMARK(graph_cut_sheet)
    ->RangeMultiplier(10)
    ->Range(10'000, 1'000'000)
    ->UseManualTime()
    ->Unit(benchmark::kMicrosecond);

/// Returns the time that Boost takes to find the two components of a line cut in the middle, or 0 if its
/// result is wrong.
double measure_boost_seconds(size_t length) {
  boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS> line(length);
  for (size_t vertex = 1; vertex < length; ++vertex) {
    if (vertex != length / 2) boost::add_edge(vertex - 1, vertex, line);
  }
  std::vector<int> components(length);
  const auto start = BenchmarkClock::now();
  const int count = boost::connected_components(line, components.data());
  return count == 2 ? get_seconds_since(start) : 0;
}

void graph_cut_line(benchmark::State& state) {
  const auto length = static_cast<int>(state.range(0));
  CableGrid line(length, 1);
  while (state.KeepRunning()) {
    if (line.measure_cut({length / 2 + 7, 0, 0}, state) != 2)
      state.SkipWithError("Expected 2 components after the cut");
  }
  const double boost_seconds = measure_boost_seconds(length);
  state.counters["boost_ms"] = boost_seconds * 1e3;
  state.counters["times_boost"] =
      boost_seconds * static_cast<double>(state.iterations()) / line.total_cut_seconds;
}
BENCHMARK(graph_cut_line)
    ->RangeMultiplier(10)
    ->Range(100'000, 10'000'000)
    ->Iterations(500)
    ->UseManualTime()
    ->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace millwright
