#include "datapack/pack.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "core/json.hpp"
#include "datapack/layout.hpp"
#include "datapack/listing.hpp"
#include "datapack/metadata.hpp"
#include "multiblock/structure_file.hpp"

namespace millwright {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t max_structure_bytes = uint64_t{64} << 20U;

struct FoundPack {
  std::string name;
  fs::path path;
  bool zipped;
};

bool is_existing_directory(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

std::string get_extension(const fs::path& path) {
  return to_lowercase(path.extension().string());
}

bool is_pack(const fs::path& directory) {
  return is_existing_directory(directory / "data") || fs::exists(directory / pack_meta) ||
         (is_existing_directory(directory / "assets") && !is_pack(directory / "assets"));
}

FoundPack create_found_pack(const fs::path& path) {
  const bool zipped = !is_existing_directory(path);
  const fs::path normalized = normalize_path(path);
  return {zipped ? normalized.stem() : normalized.filename(), path, zipped};
}

void find_packs(const fs::path& search_path, std::vector<FoundPack>& found, Diagnostics& diagnostics) try {
  if (fs::is_regular_file(search_path) || (is_existing_directory(search_path) && is_pack(search_path)))
    return found.push_back(create_found_pack(search_path));
  for (const fs::directory_entry& entry : fs::directory_iterator(search_path)) {
    const fs::path& path = entry.path();
    if (is_ignored_file(path.filename().string())) continue;
    if (is_existing_directory(path) ? is_pack(path)
                                    : is_archive_extension(get_extension(path)) && entry.is_regular_file()) {
      found.push_back(create_found_pack(path));
    } else if (is_existing_directory(path) && !fs::is_empty(path)) {
      diagnostics.report(Severity::warning, {path}, 0,
                         "this directory is not a pack: it has no 'data' directory");
    }
  }
} catch (const fs::filesystem_error& error) {
  diagnostics.report_file_error(error.path1(), "cannot read packs from this path: " + error.code().message());
}

/// Returns the packs in load order, each with a unique name.
std::vector<FoundPack> find_all_packs(std::span<const std::string> search_paths, Diagnostics& diagnostics) {
  std::vector<FoundPack> packs;
  std::map<std::string, int> name_counts;
  std::set<fs::path> seen_paths;
  for (std::string search_path : search_paths) {
    while (search_path.size() > 1 && search_path.ends_with('/')) search_path.pop_back();
    std::vector<FoundPack> found;
    find_packs(search_path, found, diagnostics);
    std::ranges::sort(found, {}, &FoundPack::path);
    for (FoundPack& found_pack : found) {
      if (!seen_paths.insert(fs::absolute(found_pack.path).lexically_normal()).second) continue;
      if (const int count = ++name_counts[found_pack.name]; count > 1)
        found_pack.name += fmt::format("#{}", count);
      packs.push_back(std::move(found_pack));
    }
  }
  std::ranges::sort(packs, {}, &FoundPack::name);
  return packs;
}

PackListing list_archive(const fs::path& path, Diagnostics& diagnostics) {
  return (get_extension(path) == ".jar" ? list_jar : list_zip)(path, diagnostics);
}

/// Returns nullopt after reporting a problem. `oversize_severity` applies to a file larger than `limit`.
std::optional<std::string> read_with_limit(const ListedFile& file, uint64_t limit, Severity oversize_severity,
                                           const Pack& pack, Diagnostics& diagnostics) try {
  if (file.size <= limit) return file.read();
  diagnostics.report(oversize_severity, {pack.get_display_path(file.path)}, 0,
                     fmt::format("this file is too large: the limit is {} MiB", limit >> 20U));
  return std::nullopt;
} catch (const std::runtime_error& error) {
  diagnostics.report_file_error(pack.get_display_path(file.path),
                                fmt::format("cannot read this file: {}", error.what()));
  return std::nullopt;
}

/// Sets the description of `pack`, and stores its metadata if loading needs it. Returns its overlays.
std::vector<std::string> add_metadata(const PackListing& listing, bool enabled, Pack& pack,
                                      Diagnostics& diagnostics) {
  const auto file = std::ranges::find(listing.files, pack_meta, &ListedFile::path);
  if (file == listing.files.end()) return {};
  auto bytes = read_with_limit(*file, max_json_bytes, Severity::warning, pack, diagnostics);
  if (!bytes) return {};
  PackMetadata metadata = read_pack_metadata(pack.get_display_path(pack_meta), *bytes, diagnostics);
  pack.description = std::move(metadata.description);
  if (enabled && metadata.affects_definitions()) pack.files[file->path] = std::move(*bytes);
  return std::move(metadata.overlays);
}

void list_overlay_directory(const std::string& overlay, PackListing& listing, Diagnostics& diagnostics) {
  const fs::path directory = fs::path(listing.root) / overlay;
  if (!is_existing_directory(directory)) return;
  for (ListedFile& file : list_directory(directory, diagnostics).files) {
    file.path.insert(0, overlay + '/');
    listing.files.push_back(std::move(file));
  }
}

void add_file(const ListedFile& file, SourceKind kind, Pack& pack, Diagnostics& diagnostics) {
  if (kind == SourceKind::structure && !StructureFile::check_extension(file.path)) {
    // Only its name is needed, for the error of a multiblock that uses it.
    pack.files[file.path] = "";
    return;
  }
  const uint64_t limit = kind == SourceKind::structure ? max_structure_bytes : max_json_bytes;
  // Omitting one file of a tag would silently change the tag.
  const bool is_omissible =
      is_used_on_demand(kind) && (!is_tag_kind(kind) || kind == SourceKind::function_tag);
  if (auto bytes =
          read_with_limit(file, limit, is_omissible ? Severity::warning : Severity::error, pack, diagnostics))
    pack.files[file.path] = std::move(*bytes);
}

Pack read_pack(const FoundPack& found, bool enabled, Diagnostics& diagnostics) {
  PackListing listing =
      found.zipped ? list_archive(found.path, diagnostics) : list_directory(found.path, diagnostics);
  Pack pack{found.name, listing.root};
  const std::vector<std::string> overlay_list = add_metadata(listing, enabled, pack, diagnostics);
  if (!enabled) return pack;
  const std::set<std::string, std::less<>> overlays(overlay_list.begin(), overlay_list.end());
  for (const std::string& overlay : overlays) {
    if (!found.zipped) list_overlay_directory(overlay, listing, diagnostics);
  }
  Int128 total_bytes = 0;
  for (const ListedFile& file : listing.files) total_bytes += file.size;
  if (total_bytes > max_pack_bytes) {
    diagnostics.report_file_error(
        found.path,
        fmt::format("this pack is too large: the limit is {} GiB unpacked", max_pack_bytes >> 30U));
    return pack;
  }
  for (const ListedFile& file : listing.files) {
    const std::string_view path = file.path;
    const size_t slash_index = path.find('/');
    auto entry = classify_path(path);
    if (!entry && overlays.contains(path.substr(0, slash_index)))
      entry = classify_path(path.substr(slash_index + 1));
    if (entry) add_file(file, entry->kind, pack, diagnostics);
  }
  return pack;
}

}  // namespace

const Pack* Packs::find(std::string_view name) const {
  const auto found = std::ranges::find(all, name, &Pack::name);
  if (found != all.end()) return &*found;
  return is_archive_extension(get_extension(name)) ? find(name.substr(0, name.rfind('.'))) : nullptr;
}

std::string normalize_path(const std::string& path) {
  return (fs::absolute(path) / "").lexically_normal().parent_path();
}

Packs read_packs(std::span<const std::string> search_paths, std::set<std::string> disabled,
                 Diagnostics& diagnostics) {
  Packs packs{{}, std::move(disabled)};
  for (const FoundPack& found : find_all_packs(search_paths, diagnostics)) {
    // Errors in a disabled pack are ignored, so that disabling a broken pack always works.
    const bool enabled = !packs.disabled.contains(found.name);
    Diagnostics ignored;
    packs.all.push_back(read_pack(found, enabled, enabled ? diagnostics : ignored));
  }
  return packs;
}

std::map<std::string, ListedFile> list_textures(std::span<const std::string> search_paths,
                                                const std::set<std::string>& disabled) {
  std::map<std::string, ListedFile> textures;
  Diagnostics ignored;
  for (const FoundPack& found : find_all_packs(search_paths, ignored)) {
    if (disabled.contains(found.name)) continue;
    PackListing listing =
        found.zipped ? list_archive(found.path, ignored) : list_texture_directories(found.path);
    for (ListedFile& file : listing.files) {
      if (const auto id = get_texture_id(file.path)) textures.insert_or_assign(*id, std::move(file));
    }
  }
  return textures;
}

}  // namespace millwright
