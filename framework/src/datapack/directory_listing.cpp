#include <cstdio>
#include <filesystem>
#include <memory>

#include "core/containers.hpp"
#include "datapack/layout.hpp"
#include "datapack/listing.hpp"

namespace millwright {
namespace {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path, uint64_t size) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string bytes(size, '\0');
  if (file) bytes.resize(std::fread(bytes.data(), 1, size, file.get()));
  if (!file || std::ferror(file.get()) != 0) throw std::system_error(errno, std::generic_category());
  return bytes;
}

/// Selects what a walk lists, by pack-relative path.
struct PackPathFilter {
  bool (*accepts_directory)(std::string_view);
  bool (*accepts_file)(std::string_view);
};

class PackDirectoryWalker {
public:
  PackDirectoryWalker(PackListing& listing, PackPathFilter filter, Diagnostics& diagnostics)
      : listing_(listing), filter_(filter), diagnostics_(diagnostics) {}

  void visit_directory(const fs::path& disk_path, const std::string& prefix) try {
    const std::string canonical_path = fs::canonical(disk_path);
    // Skip a symlink to an ancestor directory, which would form a cycle.
    if (contains(ancestors_, canonical_path)) return;
    const fs::directory_iterator entries(disk_path);
    ancestors_.push_back(canonical_path);
    for (const fs::directory_entry& child : entries) visit_entry(child, prefix);
    ancestors_.pop_back();
  } catch (const fs::filesystem_error& error) {
    diagnostics_.report_file_error(disk_path, "cannot read this directory: " + error.code().message());
  }

private:
  void visit_entry(const fs::directory_entry& entry, const std::string& prefix) {
    const std::string name = entry.path().filename();
    if (is_ignored_file(name)) return;
    const std::string path = prefix + name;
    std::error_code error;
    if (entry.is_directory(error)) {
      if (filter_.accepts_directory(path)) return visit_directory(entry.path(), path + '/');
      if (const std::string suggestion = suggest_directory_name(path); !suggestion.empty()) {
        diagnostics_.report(Severity::warning, {entry.path()}, 0,
                            "this directory is ignored; did you mean '" + suggestion + "'?");
      }
    } else if (filter_.accepts_file(path)) {
      const uint64_t size = entry.file_size(error);
      if (error)
        return diagnostics_.report_file_error(entry.path(), "cannot read this as a file: " + error.message());
      listing_.files.push_back({path, size, [file = entry.path(), size] { return read_file(file, size); }});
    }
  }

  PackListing& listing_;
  PackPathFilter filter_;
  Diagnostics& diagnostics_;
  std::vector<std::string> ancestors_;
};

}  // namespace

PackListing list_directory(const std::string& directory, Diagnostics& diagnostics) {
  PackListing listing{directory};
  const auto is_source = [](std::string_view path) { return path == pack_meta || classify_path(path); };
  PackDirectoryWalker(listing, {can_contain_entries, is_source}, diagnostics).visit_directory(directory, "");
  return listing;
}

PackListing list_texture_directories(const std::string& directory) {
  PackListing listing{directory};
  Diagnostics ignored;
  const auto is_texture = [](std::string_view path) { return get_texture_id(path).has_value(); };
  PackDirectoryWalker(listing, {can_contain_textures, is_texture}, ignored).visit_directory(directory, "");
  return listing;
}

}  // namespace millwright
