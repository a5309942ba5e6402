#include "server/process_memory.hpp"

#include <fstream>

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/containers.hpp"
#include "core/text.hpp"

namespace millwright {
namespace {

struct MemoryUsage {
  uint64_t mapped_bytes = 0;
  uint64_t resident_bytes = 0;
  uint64_t data_bytes = 0;
};

MemoryUsage read_memory_usage() {
  std::array<uint64_t, 6> page_counts{};
  std::ifstream file("/proc/self/statm");
  for (uint64_t& count : page_counts) file >> count;
  const auto page_size = static_cast<uint64_t>(getpagesize());
  return {page_counts[0] * page_size, page_counts[1] * page_size, page_counts[5] * page_size};
}

uint64_t get_resource_limit(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

}  // namespace

uint64_t get_resident_memory_bytes() {
  return read_memory_usage().resident_bytes;
}

std::optional<uint64_t> read_cgroup_memory_limit(const std::filesystem::path& membership_file,
                                                 const std::filesystem::path& root) {
  std::optional<uint64_t> lowest_limit;
  std::ifstream memberships(membership_file);
  // A line is `ID:CONTROLLERS:PATH`, and version 2 lists no controllers.
  for (std::string line; std::getline(memberships, line);) {
    const auto fields = split(line, ':');
    if (fields.size() < 3 || (!fields[1].empty() && !contains(split(fields[1], ','), "memory"))) continue;
    const std::filesystem::path path = line.substr(fields[2].data() - line.data());
    for (std::filesystem::path group = path.relative_path();; group = group.parent_path()) {
      std::ifstream file(fields[1].empty() ? root / group / "memory.max"
                                           : root / "memory" / group / "memory.limit_in_bytes");
      // No limit is written as `max`.
      if (uint64_t limit = 0; file >> limit) lowest_limit = std::min(lowest_limit.value_or(limit), limit);
      if (group.empty()) break;
    }
  }
  return lowest_limit;
}

uint64_t get_available_memory_bytes(uint64_t required_bytes, uint64_t resident_limit) {
  const uint64_t physical_bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  resident_limit = std::min({resident_limit != 0 ? resident_limit : physical_bytes, physical_bytes,
                             read_cgroup_memory_limit().value_or(physical_bytes)});
  const auto get_headroom = [](uint64_t limit, uint64_t used_bytes) {
    const uint64_t budget = limit - limit / 10;
    return budget - std::min(used_bytes, budget);
  };
  const auto get_lowest_headroom = [&](uint64_t reusable_bytes) {
    const MemoryUsage usage = read_memory_usage();
    return std::min({get_headroom(resident_limit, usage.resident_bytes),
                     get_headroom(get_resource_limit(RLIMIT_AS), usage.mapped_bytes - reusable_bytes),
                     get_headroom(get_resource_limit(RLIMIT_DATA), usage.data_bytes - reusable_bytes)});
  };
  if (const uint64_t headroom = get_lowest_headroom(0); headroom >= required_bytes) return headroom;
  // Freed memory leaves the resident set, but stays mapped.
  malloc_trim(0);
  return get_lowest_headroom(mallinfo2().fordblks);
}

}  // namespace millwright
