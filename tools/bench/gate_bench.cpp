// Gates built from blocks and links and run by full ticks, compared with Icarus Verilog or Verilator on the
// same netlist and inputs. An iteration is one input vector. The two must agree on every output.

#include <cstdlib>
#include <ctime>

#include <benchmark/benchmark.h>

#include "benchmark_simulation.hpp"
#include "netlist.hpp"
#include "simulation/signal_system.hpp"
#include "verilog_peers.hpp"

namespace millwright {
namespace {

std::map<std::string, std::string> create_logic_blocks() {
  std::map<std::string, std::string> blocks{{"wire", R"({"signal":{"type":"wire"}})"},
                                            {"lever", R"({"signal":{"type":"switch"}})"}};
  for (const std::string_view op : get_enum_names(GateOp{})) {
    blocks.emplace(op, R"({"signal":{"type":"gate","op":")" + std::string(op) + "\"}}");
  }
  return blocks;
}

/// A netlist built in a world: each lever or gate is isolated, with a wire on each face that it uses.
class CircuitFixture : BenchmarkSimulation {
public:
  explicit CircuitFixture(const Netlist& netlist)
      : BenchmarkSimulation(create_logic_blocks()), netlist_(netlist) {
    for (int net = 0; net < netlist.input_count; ++net) add_driver(net, "lever");
    for (int net = netlist.input_count; const auto& [op, left, right] : netlist.gates) {
      add_driver(net, get_enum_name(op));
      add_input(get_driver_pos(net) + to_offset(Direction::west), left);
      add_input(get_driver_pos(net++) + to_offset(Direction::east), right);
    }
    run_ticks(Netlist::warm_up_ticks);
  }

  /// Sets the next vector, and returns the outputs as they were before it.
  uint64_t apply_vector() {
    uint64_t outputs = 0;
    for (unsigned bit = 0; const int net : netlist_.outputs)
      outputs |= uint64_t{signals_.is_on(get_wire_pos(net))} << bit++;
    for (int net = 0; net < netlist_.input_count; ++net) {
      if (net % 64 == 0) word_ = Netlist::compute_next_word(word_);
      apply_change([&] { return signals_.set(get_driver_pos(net), (word_ >> net % 64 & 1U) != 0); });
    }
    run_ticks(netlist_.ticks_per_vector);
    return outputs;
  }
  uint64_t get_word() const { return word_; }
  uint64_t get_flip_count() const { return signals_.get_flip_count(); }

private:
  static Pos get_driver_pos(int net) { return {net % 64 * 4, net / 64 % 64 * 2, net / 4096 * 3}; }
  static Pos get_wire_pos(int net) { return get_driver_pos(net) + to_offset(Direction::north); }

  void add_driver(int net, std::string_view block) {
    place_block(get_driver_pos(net), block);
    place_block(get_wire_pos(net), "wire");
  }
  void add_input(Pos pos, int net) {
    place_block(pos, "wire");
    apply_change([&] { return signals_.link(pos, get_wire_pos(net)); }).value();
  }
  void run_ticks(int ticks) {
    while (ticks-- > 0) tick();
  }

  const Netlist& netlist_;
  Signals& signals_ = get_system<SignalSystem>().signals;
  uint64_t word_ = 0;
};

/// Runs one vector in each iteration. `is_correct` receives the last stimulus word and the resulting outputs.
template <class Check>
SimulationResult run_in_millwright(benchmark::State& state, const Netlist& netlist, Check is_correct) {
  CircuitFixture circuit(netlist);
  const uint64_t flips_before = circuit.get_flip_count();
  uint64_t checksum = 0;
  const std::clock_t start = std::clock();
  while (state.KeepRunning()) {
    const uint64_t word = circuit.get_word();
    const uint64_t outputs = circuit.apply_vector();
    checksum = Netlist::add_to_checksum(checksum, outputs);
    if (!is_correct(word, outputs)) state.SkipWithError("The outputs are wrong");
  }
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  state.counters["gates"] = static_cast<double>(netlist.gates.size());
  state.counters["flips"] = {static_cast<double>(circuit.get_flip_count() - flips_before),
                             benchmark::Counter::kIsRate};
  return {seconds, checksum};
}

/// `peer` is the name of its Debian package.
void compare_with_peer(benchmark::State& state, const SimulationResult& result, const std::string& peer,
                       const std::optional<SimulationResult>& peer_result) {
  if (!peer_result)
    return state.SkipWithError((peer + " did not run; install the package of that name").c_str());
  if (peer_result->checksum != result.checksum)
    return state.SkipWithError(("The checksum differs from that of " + peer).c_str());
  state.counters[peer + "_us"] = {peer_result->seconds * 1e6, benchmark::Counter::kAvgIterations};
  state.counters["times_" + peer] = peer_result->seconds / result.seconds;
}

template <class Check>
void compare_with_icarus(benchmark::State& state, const Netlist& netlist, Check is_correct) {
  const SimulationResult result = run_in_millwright(state, netlist, is_correct);
  if (state.error_occurred()) return;
  if (compute_reference_checksum(netlist, state.iterations()) != result.checksum)
    return state.SkipWithError("The outputs are wrong");
  // Icarus would take minutes to compile it.
  if (netlist.gates.size() >= 1'000'000) return;
  compare_with_peer(state, result, "iverilog", run_in_icarus(netlist, state.iterations()));
}

/// For a circuit whose outputs only the checksum verifies.
bool accept_outputs(uint64_t /*word*/, uint64_t /*outputs*/) {
  return true;
}

void gates_multiplier(benchmark::State& state) {
  const auto bits = static_cast<int>(state.range(0));
  const uint64_t mask = (uint64_t{1} << bits) - 1;
  compare_with_icarus(state, create_multiplier(bits), [&](uint64_t word, uint64_t product) {
    return product == (word & mask) * (word >> bits & mask);
  });
}
BENCHMARK(gates_multiplier)->Arg(10)->Iterations(10'000)->Unit(benchmark::kMicrosecond);
BENCHMARK(gates_multiplier)->Arg(32)->Iterations(300)->Unit(benchmark::kMicrosecond);

void gates_random(benchmark::State& state) {
  compare_with_icarus(state, create_random_circuit(static_cast<int>(state.range(0))), accept_outputs);
}
BENCHMARK(gates_random)->Arg(10'000)->Iterations(500)->Unit(benchmark::kMicrosecond);
BENCHMARK(gates_random)->Arg(100'000)->Iterations(50)->Unit(benchmark::kMicrosecond);
BENCHMARK(gates_random)->Arg(1'000'000)->Iterations(5)->Unit(benchmark::kMicrosecond);

// Verilator takes minutes to compile the circuit, so this scene exists only if a cache directory is set.
const char* const verilator_cache_directory = std::getenv("MILLWRIGHT_VERILATOR_CACHE");

void gates_verilator(benchmark::State& state) {
  const Netlist netlist = create_random_circuit(static_cast<int>(state.range(0)));
  const SimulationResult result = run_in_millwright(state, netlist, accept_outputs);
  compare_with_peer(state, result, "verilator",
                    run_in_verilator(netlist, state.iterations(), verilator_cache_directory));
}
[[maybe_unused]] const auto* const verilator_benchmark =
    verilator_cache_directory == nullptr
        ? nullptr
        : benchmark::RegisterBenchmark("gates_verilator", gates_verilator) -> Arg(100'000) -> Iterations(2000)
              -> Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace millwright
