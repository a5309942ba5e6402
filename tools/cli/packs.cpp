#include "packs.hpp"

#include <filesystem>
#include <fstream>

#include <fmt/core.h>

#include "storage/files.hpp"

namespace millwright {

Packs read_required_packs(const std::vector<std::string>& pack_paths, Diagnostics& diagnostics) {
  Packs packs = read_packs(pack_paths, {}, diagnostics);
  if (packs.all.empty() && diagnostics.get_error_count() == 0) {
    diagnostics.report_file_error(
        pack_paths.front(), "there is no pack here; a pack is a zip, or a directory that contains data/");
  }
  return packs;
}

std::string format_count_with_noun(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void write_output_file(const std::string& path, std::string_view bytes) {
  std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
  std::ofstream file(path, std::ios::binary);
  check_syscall(file << bytes << std::flush ? 0 : -1, "cannot write " + path);
}

}  // namespace millwright
