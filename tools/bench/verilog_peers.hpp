#pragma once

#include <filesystem>
#include <optional>

#include "netlist.hpp"

namespace millwright {

struct SimulationResult {
  /// The CPU time of the vectors, without that of starting and warming up.
  double seconds;
  uint64_t checksum;
};

/// Runs `netlist` in Icarus Verilog. Returns nullopt if Icarus fails or is not installed.
std::optional<SimulationResult> run_in_icarus(const Netlist& netlist, int64_t vector_count);
/// Runs `netlist` in Verilator, with a register for each gate. The compiled model is kept in
/// `cache_directory`. Returns nullopt if Verilator fails or is not installed.
std::optional<SimulationResult> run_in_verilator(const Netlist& netlist, int64_t vector_count,
                                                 const std::filesystem::path& cache_directory);

}  // namespace millwright
