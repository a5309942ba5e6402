#include "verilog_peers.hpp"

#include <cstdlib>
#include <fstream>
#include <numeric>

#include <fmt/format.h>
#include <sys/resource.h>

#include "support/temp_directory.hpp"

namespace millwright {
namespace {

/// Small functions keep the time of g++ linear in the number of gates.
constexpr std::string_view verilator_command =
    "verilator --cc --exe --build -O3 --x-assign fast --x-initial fast --noassert -Wno-fatal -Wno-lint "
    "--output-split 200000 --output-split-cfuncs 500 -CFLAGS -march=native "
    "-MAKEFLAGS OPT_FAST=-O2 -MAKEFLAGS VM_PARALLEL_BUILDS=1 "
    "bench.v main.cpp > build.log";

/// Its arguments are the number of warm-up ticks, of ticks for each vector, and of vectors.
constexpr std::string_view verilator_main = R"(#include <iostream>
#include "Vbench.h"
int main(int, char** argv) {
  Vbench bench;
  const auto pulse = [&](CData& port, int count) {
    for (int edge = 0; edge < 2 * count; ++edge) {
      port = edge % 2;
      bench.eval();
    }
  };
  pulse(bench.tick, atoi(argv[1]));
  for (int vector = 0; vector < atoi(argv[3]); ++vector) {
    pulse(bench.next_vector, 1);
    pulse(bench.tick, atoi(argv[2]));
  }
  std::cout << bench.checksum;
}
)";

/// Returns the concatenation of `nets`, whose first is the lowest bit.
std::string format_concatenation(const std::vector<int>& nets) {
  return fmt::format("{{n{}}}", fmt::join(nets.rbegin(), nets.rend(), ", n"));
}

std::string format_input_declarations(const Netlist& netlist) {
  std::string text = "reg [63:0] word = 0;\n";
  for (int net = 0; net < netlist.input_count; ++net) text += fmt::format("reg n{} = 0;\n", net);
  return text;
}

/// Returns the statements that set the next vector and then, after `delay`, add the outputs to the checksum.
std::string format_vector_statements(const Netlist& netlist, std::string_view delay) {
  std::string text;
  for (int net = 0; net < netlist.input_count; ++net) {
    if (net % 64 == 0) {
      text += fmt::format("word = (word ^ word >> 32) * 64'd{} + 64'd{};\n", Netlist::stimulus_multiplier,
                          Netlist::stimulus_increment);
    }
    text += fmt::format("n{} = word[{}];\n", net, net % 64);
  }
  return text +
         fmt::format("{}checksum = checksum * 31 + {};\n", delay, format_concatenation(netlist.outputs));
}

/// A tick is two units of time, so that the outputs can be read between two changes.
std::string format_icarus_source(const Netlist& netlist) {
  std::string text = "module bench;\nreg [63:0] checksum = 0;\ninteger vectors;\n";
  text += format_input_declarations(netlist);
  for (int net = netlist.input_count; const auto& [op, left, right] : netlist.gates)
    text += fmt::format("wire n{0}; {1} #2 (n{0}, n{2}, n{3});\n", net++, get_enum_name(op), left, right);
  return text + fmt::format(
                    "initial if ($value$plusargs(\"vectors=%d\", vectors)) begin\n"
                    "#{} repeat (vectors) begin\n{}#{};\nend\n"
                    "$display(\"%0d\", checksum);\n$finish;\nend\nendmodule\n",
                    2 * Netlist::warm_up_ticks, format_vector_statements(netlist, "#1 "),
                    2 * netlist.ticks_per_vector - 1);
}

std::string format_gate_expression(const Netlist::Gate& gate) {
  using enum GateOp;
  char symbol = '^';
  if (gate.op == and_op || gate.op == nand_op) symbol = '&';
  if (gate.op == or_op || gate.op == nor_op) symbol = '|';
  return fmt::format("{}(n{} {} n{})", is_inverting(gate.op) ? "~" : "", gate.left, symbol, gate.right);
}

std::string format_verilator_source(const Netlist& netlist) {
  std::string text = "module bench(input tick, input next_vector, output reg [63:0] checksum = 0);\n";
  text += format_input_declarations(netlist);
  int net_count = netlist.input_count;
  for (const Netlist::Gate& gate : netlist.gates) {
    text += fmt::format("reg n{0}; always @(posedge tick) n{0} <= {1};\n", net_count++,
                        format_gate_expression(gate));
  }
  // Verilator removes the gates that nothing reads, which is most of a random circuit. These reads never run.
  for (int first_net = netlist.input_count; first_net < net_count; first_net += 32) {
    std::vector<int> nets(std::min(32, net_count - first_net));
    std::iota(nets.begin(), nets.end(), first_net);
    text += fmt::format("final $display({});\n", format_concatenation(nets));
  }
  return text + fmt::format("always @(posedge next_vector) begin\n{}end\nendmodule\n",
                            format_vector_statements(netlist, ""));
}

double get_child_cpu_seconds() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec) + static_cast<double>(usage.ru_utime.tv_usec) / 1e6;
}

/// Returns the user CPU time of the shell command `command`, or nullopt if it failed.
std::optional<double> time_command(const std::filesystem::path& directory, const std::string& command) {
  const double start = get_child_cpu_seconds();
  const auto previous_directory = std::filesystem::current_path();
  std::filesystem::current_path(directory);
  const int status = std::system(command.c_str());
  std::filesystem::current_path(previous_directory);
  return status == 0 ? std::optional(get_child_cpu_seconds() - start) : std::nullopt;
}

/// `command_prefix`, followed by a number of vectors, must print the checksum.
std::optional<SimulationResult> run_model(const std::filesystem::path& directory,
                                          std::string_view command_prefix, int64_t vector_count) {
  const auto baseline_seconds = time_command(directory, fmt::format("{}0 > checksum", command_prefix));
  const auto total_seconds =
      time_command(directory, fmt::format("{}{} > checksum", command_prefix, vector_count));
  uint64_t checksum = 0;
  if (!baseline_seconds || !total_seconds || !(std::ifstream(directory / "checksum") >> checksum))
    return std::nullopt;
  return SimulationResult{*total_seconds - *baseline_seconds, checksum};
}

}  // namespace

std::optional<SimulationResult> run_in_icarus(const Netlist& netlist, int64_t vector_count) {
  const TempDirectory directory;
  write_file(directory / "bench.v", format_icarus_source(netlist));
  if (!time_command(directory.get_path(), "iverilog -o bench.vvp bench.v")) return std::nullopt;
  return run_model(directory.get_path(), "vvp bench.vvp +vectors=", vector_count);
}

std::optional<SimulationResult> run_in_verilator(const Netlist& netlist, int64_t vector_count,
                                                 const std::filesystem::path& cache_directory) {
  const std::string source = format_verilator_source(netlist);
  const size_t cache_key =
      std::hash<std::string>()(fmt::format("{}{}{}", source, verilator_main, verilator_command));
  const auto directory = cache_directory / fmt::format("{:016x}", cache_key);
  if (!std::filesystem::exists(directory / "obj_dir/Vbench")) {
    write_file(directory / "bench.v", source);
    write_file(directory / "main.cpp", verilator_main);
    if (!time_command(directory, std::string(verilator_command))) return std::nullopt;
  }
  return run_model(directory,
                   fmt::format("obj_dir/Vbench {} {} ", Netlist::warm_up_ticks, netlist.ticks_per_vector),
                   vector_count);
}

}  // namespace millwright
