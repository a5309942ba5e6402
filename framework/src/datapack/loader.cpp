#include "datapack/loader.hpp"

#include "core/json.hpp"
#include "datapack/layout.hpp"
#include "datapack/metadata.hpp"
#include "multiblock/structure_file.hpp"

namespace millwright {
namespace {

/// Decoding errors are deferred, because a Minecraft pack may contain many functions that Millwright never
/// runs.
Document read_function(const std::string& file, const std::string& bytes) {
  Diagnostics deferred;
  if (auto document = read_text(file, bytes, deferred)) return std::move(*document);
  const Diagnostic first_diagnostic = deferred.get_sorted().front();
  return {.file = file,
          .text = first_diagnostic.source,
          .first_line = first_diagnostic.line,
          .decode_error = first_diagnostic.message};
}

/// The errors are reported by `compile`, which knows whether the tag is used.
Document read_tag(const std::string& file, const std::string& bytes) {
  Diagnostics deferred;
  Document document = read_json(file, bytes, deferred).value_or(Document{file});
  document.deferred_errors = deferred.get_sorted();
  return document;
}

/// A file with none of Millwright's keys translates only the game, so it is not parsed.
std::optional<Document> read_language(const std::string& file, const std::string& bytes,
                                      Diagnostics& diagnostics) {
  const auto has_own_key = [](std::string_view text) {
    return text.find("\"millwright.") != std::string_view::npos;
  };
  if (has_own_key(bytes) || has_own_key(decode_text(bytes).text)) return read_json(file, bytes, diagnostics);
  return Document{.file = file, .root = Object()};
}

std::optional<Document> read_document(SourceKind kind, const std::string& file, const std::string& bytes,
                                      Diagnostics& diagnostics) {
  if (kind == SourceKind::structure) return Document{file, bytes};
  if (kind == SourceKind::function) return read_function(file, bytes);
  if (is_tag_kind(kind)) return read_tag(file, bytes);
  if (kind == SourceKind::language) return read_language(file, bytes, diagnostics);
  return (kind == SourceKind::script ? read_text : read_json)(file, bytes, diagnostics);
}

/// Maps the path of each file, without its overlay directory, to its key in `pack.files`. The file of an
/// overlay replaces one of the same path, even if it is a tag.
std::map<std::string_view, std::string_view> apply_overlays(const Pack& pack,
                                                            const std::vector<std::string>& overlays) {
  std::map<std::string_view, std::string_view> stored_paths;
  for (const auto& [path, bytes] : pack.files) stored_paths.emplace(path, path);
  for (const std::string& overlay : overlays) {
    const std::string prefix = overlay + '/';
    for (auto file = pack.files.lower_bound(prefix);
         file != pack.files.end() && file->first.starts_with(prefix); ++file)
      stored_paths[std::string_view(file->first).substr(prefix.size())] = file->first;
  }
  return stored_paths;
}

/// Returns whether `path` is valid. As in Minecraft, a file that is used on demand is otherwise ignored.
bool check_path(std::string_view path, const PackEntry& entry, const std::string& file,
                Diagnostics& diagnostics) {
  const auto id = Id::parse(entry.id);
  const std::string lower = to_lowercase(path);
  if (id && lower == path) return true;
  const std::string problem =
      id ? "the path has a capital letter, and file and directory names must be lower case; rename it to " +
               lower
         : "the file's path is not a valid id; rename it: " + id.error().message();
  if (is_used_on_demand(entry.kind)) {
    diagnostics.report(Severity::warning, {file}, 0, "this file is ignored: " + problem);
  } else {
    diagnostics.report_file_error(file, problem);
  }
  return false;
}

void add_pack(const Pack& pack, Sources& sources, Diagnostics& diagnostics) {
  PackMetadata metadata;
  // Its problems were reported when the pack was read.
  if (Diagnostics ignored; const std::string* bytes = find_or_null(pack.files, std::string(pack_meta)))
    metadata = read_pack_metadata("", *bytes, ignored);
  std::ranges::copy(metadata.open_namespaces, std::back_inserter(sources.open_namespaces));
  for (const auto& [path, stored_path] : apply_overlays(pack, metadata.overlays)) {
    const auto entry = classify_path(path);
    if (!entry) continue;
    const std::string file = pack.get_display_path(stored_path);
    if (!check_path(path, *entry, file, diagnostics) && is_used_on_demand(entry->kind)) continue;
    auto document = read_document(entry->kind, file, pack.files.at(std::string(stored_path)), diagnostics);
    const auto id = Id::parse(entry->id);
    // A structure in an unsupported format does not hide a readable one of the same id.
    if (!id || (!StructureFile::check_extension(path) && sources[entry->kind].contains(*id))) continue;
    if (document) {
      document->pack = pack.location;
      sources.add(entry->kind, *id, std::move(*document));
    } else {
      sources.add_unreadable(entry->kind, *id);
    }
  }
}

}  // namespace

Sources parse_packs(const Packs& packs, Diagnostics& diagnostics) {
  Sources sources;
  for (const Pack& pack : packs.all) add_pack(pack, sources, diagnostics);
  return sources;
}

std::shared_ptr<const Definitions> Loader::load(const Packs& packs, Diagnostics& diagnostics) const {
  Sources all_sources = parse_packs(packs, diagnostics);
  for (const auto& add_source : sources) add_source(all_sources, diagnostics);
  const auto definitions = compile(all_sources, diagnostics);
  for (const auto& check : checks) check(all_sources, definitions.get(), diagnostics);
  return diagnostics.get_error_count() == 0 ? definitions : nullptr;
}

size_t count_definitions(const Definitions& definitions) {
  size_t count = 0;
  for (const auto& fingerprints : definitions.fingerprints) count += fingerprints.size();
  return count;
}

}  // namespace millwright
