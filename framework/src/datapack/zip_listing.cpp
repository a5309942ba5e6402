#include <memory>
#include <set>

#include <zip.h>

#include "core/containers.hpp"
#include "datapack/layout.hpp"
#include "datapack/listing.hpp"

namespace millwright {
namespace {

using Archive = std::shared_ptr<zip_t>;

Archive open_archive(const std::string& path) {
  int code = 0;
  if (zip_t* archive = zip_open(path.c_str(), ZIP_RDONLY, &code)) return {archive, zip_discard};
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  throw std::runtime_error("cannot open this zip, which may be truncated or damaged: " + reason);
}

std::string extract_entry(const Archive& archive, uint64_t index, uint64_t size) {
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(archive.get(), index, 0),
                                                               zip_fclose);
  if (!file) throw std::runtime_error(zip_strerror(archive.get()));
  // Requesting one extra byte makes libzip reach the end of the entry, where it checks the CRC, and detects
  // an incorrect `size`.
  std::string bytes(size + 1, '\0');
  uint64_t total_read = 0;
  for (int64_t bytes_read = 1; bytes_read > 0 && total_read <= size; total_read += bytes_read) {
    bytes_read = zip_fread(file.get(), bytes.data() + total_read, bytes.size() - total_read);
    if (bytes_read < 0) throw std::runtime_error(zip_file_strerror(file.get()));
  }
  if (total_read != size) throw std::runtime_error("its size differs from the size recorded in the zip");
  bytes.pop_back();
  return bytes;
}

/// Returns the path of `entry` with `/` separators, or "" for a directory or an ignored file.
std::string normalize_entry_path(std::string_view entry) {
  std::string name(entry);
  std::ranges::replace(name, '\\', '/');
  std::vector<std::string_view> segments = split(name, '/');
  if (name.starts_with('/') || (name.size() > 1 && name[1] == ':') || contains(segments, "..")) {
    throw std::runtime_error("the entry '" + std::string(entry) + "' lies outside the zip");
  }
  std::erase_if(segments, [](std::string_view segment) { return segment.empty() || segment == "."; });
  return name.ends_with('/') || std::ranges::any_of(segments, is_ignored_file) ? "" : join(segments, "/");
}

/// Returns the shallowest directories that look like a pack root, each with a trailing `/`.
std::set<std::string> find_pack_roots(const std::vector<ListedFile>& files) {
  std::set<std::string> roots;
  size_t min_depth = SIZE_MAX;
  for (const ListedFile& file : files) {
    for (size_t offset = 0, depth = 0; depth <= min_depth; ++depth) {
      const std::string_view remainder = std::string_view(file.path).substr(offset);
      if (remainder == pack_meta || remainder.starts_with("data/") || remainder.starts_with("assets/")) {
        if (std::exchange(min_depth, depth) != depth) roots.clear();
        roots.insert(file.path.substr(0, offset));
      }
      offset = file.path.find('/', offset) + 1;
      if (offset == 0) break;
    }
  }
  return roots;
}

std::vector<ListedFile> list_entries(const std::string& zip_path) {
  const Archive archive = open_archive(zip_path);
  std::vector<ListedFile> files;
  for (int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    zip_stat_t entry;
    if (zip_stat_index(archive.get(), index, 0, &entry) != 0)
      throw std::runtime_error(zip_strerror(archive.get()));
    std::string path = normalize_entry_path(entry.name);
    if (path.empty()) continue;
    files.push_back({std::move(path), entry.size,
                     [=, size = entry.size] { return extract_entry(archive, index, size); }});
  }
  return files;
}

}  // namespace

PackListing list_jar(const std::string& jar_path, Diagnostics& diagnostics) try {
  return {jar_path, list_entries(jar_path)};
} catch (const std::runtime_error& error) {
  diagnostics.report_file_error(jar_path, error.what());
  return {jar_path};
}

PackListing list_zip(const std::string& zip_path, Diagnostics& diagnostics) try {
  std::vector<ListedFile> files = list_entries(zip_path);
  const std::set<std::string> roots = find_pack_roots(files);
  if (roots.empty()) throw std::runtime_error("this zip is not a pack: it has no 'data' directory");
  if (roots.size() > 1)
    throw std::runtime_error("this zip contains several packs; use one zip per pack: " + join(roots));
  const std::string& root = *roots.begin();
  std::erase_if(files, [&](const ListedFile& file) { return !file.path.starts_with(root); });
  for (ListedFile& file : files) file.path.erase(0, root.size());
  return {root.empty() ? zip_path : zip_path + '/' + root.substr(0, root.size() - 1), std::move(files)};
} catch (const std::runtime_error& error) {
  diagnostics.report_file_error(zip_path, error.what());
  return {zip_path};
}

}  // namespace millwright
