#include "core/containers.hpp"
#include "datapack/pack.hpp"

namespace millwright {
namespace {

constexpr Table packs_table{"packs", "name", "location,description"};
constexpr Table files_table{"pack_files", "pack,path", "content"};
constexpr Table disabled_table{"disabled_packs", "name", ""};

/// Distinguishes a world that loaded zero packs from one that has never completed a load.
constexpr Table pack_state_table{"pack_state", "format", ""};
/// The latest save format whose release gave new names in a pack a meaning.
constexpr int64_t current_pack_format = 2;

void write_file_changes(const Pack& before, const Pack& after, RowWriter& writer) {
  for (const auto& [path, content] : before.files) {
    if (!after.files.contains(path)) writer.erase(files_table, Row::from_values(after.name, path));
  }
  for (const auto& [path, content] : after.files) {
    const std::string* previous = find_or_null(before.files, path);
    if (previous == nullptr || *previous != content)
      writer.put(files_table, Row::from_values(after.name, path, Blob{content}));
  }
}

}  // namespace

std::optional<Packs> read_saved_packs(RowReader& reader) {
  std::optional<int64_t> format;
  reader.for_each_row(pack_state_table, [&](RowCursor& row) { format = row.read_integer(1); });
  if (!format) return std::nullopt;
  Packs packs{.is_from_earlier_format = *format < current_pack_format};
  reader.for_each_row(packs_table, [&](RowCursor& row) {
    packs.all.push_back({row.read_text(), row.read_text(), row.read_text()});
  });
  reader.for_each_row(disabled_table, [&](RowCursor& row) { packs.disabled.insert(row.read_text()); });
  reader.for_each_row(files_table, [&](RowCursor& row) {
    const std::string name = row.read_text();
    const auto pack = std::ranges::lower_bound(packs.all, name, {}, &Pack::name);
    if (pack == packs.all.end() || pack->name != name) row.throw_corrupt_save();
    std::string& content = pack->files[row.read_text()];
    content = row.read_blob();
  });
  return packs;
}

void write_pack_changes(const Packs& before, const Packs& after, RowWriter& writer) {
  writer.erase(pack_state_table, {});
  writer.put(pack_state_table, Row::from_values(current_pack_format));
  writer.erase(disabled_table, {});
  for (const std::string& name : after.disabled) writer.put(disabled_table, Row::from_values(name));

  std::map<std::string_view, const Pack*> removed_packs;
  for (const Pack& pack : before.all) removed_packs[pack.name] = &pack;
  const Pack empty_pack;
  writer.erase(packs_table, {});
  for (const Pack& pack : after.all) {
    writer.put(packs_table, Row::from_values(pack.name, pack.location, pack.description));
    const auto previous = removed_packs.extract(pack.name);
    write_file_changes(previous ? *previous.mapped() : empty_pack, pack, writer);
  }
  for (const auto& [name, pack] : removed_packs) writer.erase(files_table, Row::from_values(name));
}

}  // namespace millwright
