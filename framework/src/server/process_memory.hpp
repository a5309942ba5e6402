#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace millwright {

/// Returns the resident set size of this process.
uint64_t get_resident_memory_bytes();

/// Returns the lowest memory limit of the control group that `membership_file` names and of its ancestors, in
/// either version of the hierarchy at `root`.
std::optional<uint64_t> read_cgroup_memory_limit(
    const std::filesystem::path& membership_file = "/proc/self/cgroup",
    const std::filesystem::path& root = "/sys/fs/cgroup");

/// Returns how much more this process can allocate and keep a tenth of each limit free: its resource limits,
/// that of its control group, the physical memory, and `resident_limit` unless that is 0. It may leave out
/// what the allocator has cached, if the rest covers `required_bytes`.
uint64_t get_available_memory_bytes(uint64_t required_bytes, uint64_t resident_limit);

}  // namespace millwright
