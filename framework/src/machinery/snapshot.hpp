#pragma once

#include <string>
#include <string_view>

#include "core/error.hpp"

// A snapshot is the saved state of a simulation in one string:
//
//   the bytes "MWSNAPSH", and the format version
//   for each table that has rows, sorted by name:
//     its name, its column names, its row count, and its packed rows sorted by key
//   32 hexadecimal digits: the Hash of everything before them
//
// A number is LEB128. Names and rows are preceded by their length.

namespace millwright {

class Simulation;

/// Precondition: no change is running.
std::string write_snapshot(const Simulation& simulation);
/// Loads `bytes` into `simulation`, which must be empty and have its definitions. Discard it after a failure.
Result<> read_snapshot(std::string_view bytes, Simulation& simulation);

}  // namespace millwright
