#include "machinery/snapshot.hpp"

#include <cassert>
#include <map>

#include "core/varint.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

constexpr std::string_view snapshot_magic = "MWSNAPSH";
constexpr uint64_t snapshot_version = 1;
constexpr size_t checksum_size = 32;

constexpr Table palette_table{"snapshot_palette", "id", "block"};
/// `runs` holds a palette id and a length for each run of equal blocks.
constexpr Table section_table{"snapshot_sections", "x, y, z", "runs"};

std::string get_column_names(const Table& table) {
  return std::string(table.key) + ", " + std::string(table.columns);
}

void append_sized_bytes(std::string& output, std::string_view bytes) {
  append_varint(output, bytes.size());
  output += bytes;
}

/// Removes a number below `limit` from the front of `input`.
uint64_t take_bounded_number(std::string_view& input, uint64_t limit = UINT64_MAX) {
  const std::optional<uint64_t> number = take_varint(input);
  if (!number || *number >= limit) throw CorruptSave("a number is truncated or out of range");
  return *number;
}

std::string_view take_sized_bytes(std::string_view& input) {
  const uint64_t size = take_bounded_number(input);
  if (size > input.size()) throw CorruptSave("a string is truncated");
  const std::string_view bytes = input.substr(0, size);
  input.remove_prefix(size);
  return bytes;
}

class SnapshotWriter final : public RowWriter {
public:
  void put(const Table& table, const Row& row) override {
    TableRows& entry = tables_[table.name];
    entry.table = &table;
    entry.rows.emplace_back(row.get_bytes());
  }
  /// Precondition: `key` is empty, so that it names the whole table.
  void erase(const Table& table, [[maybe_unused]] const Row& key) override {
    assert(key.get_bytes().empty());
    tables_.erase(table.name);
  }

  void append_tables(std::string& output) const {
    for (const auto& [name, entry] : tables_) {
      append_sized_bytes(output, name);
      append_sized_bytes(output, get_column_names(*entry.table));
      append_varint(output, entry.rows.size());
      std::vector<std::pair<std::vector<Cell>, std::string_view>> rows_by_key;
      for (const std::string& row : entry.rows) {
        const Cells key = Row::unpack(get_key_bytes(*entry.table, row));
        rows_by_key.emplace_back(std::vector(key.begin(), key.end()), row);
      }
      std::ranges::sort(rows_by_key);
      for (const auto& [key, row] : rows_by_key) append_sized_bytes(output, row);
    }
  }

private:
  struct TableRows {
    const Table* table = nullptr;
    std::vector<std::string> rows;
  };
  std::map<std::string_view, TableRows> tables_;
};

class SnapshotReader final : public RowReader {
public:
  /// `input` must outlive the reader.
  explicit SnapshotReader(std::string_view input) {
    while (!input.empty()) {
      TableRows& entry = tables_[take_sized_bytes(input)];
      entry.column_names = take_sized_bytes(input);
      for (uint64_t count = take_bounded_number(input); count > 0; --count)
        entry.rows.push_back(take_sized_bytes(input));
    }
  }

  void for_each_row(const Table& table, const std::function<void(RowCursor&)>& visit) override {
    TableRows* entry = find_or_null(tables_, table.name);
    if (entry == nullptr) return;
    entry->was_read = true;
    const std::string column_names = get_column_names(table);
    const size_t column_count = std::ranges::count(column_names, ',') + 1;
    RowCursor cursor(table);
    for (const std::string_view row : entry->rows) {
      const Cells cells = Row::unpack(row);
      if (entry->column_names != column_names || cells.size() != column_count)
        throw CorruptSave("table " + std::string(table.name) + " has unexpected columns");
      visit(cursor.start_row({cells.data(), cells.size()}));
    }
  }

  /// Fails if loading would lose rows.
  Result<> check_all_tables_read() const {
    for (const auto& [name, entry] : tables_) {
      if (entry.was_read) continue;
      return fail<
          "unsupported_snapshot.table",
          "No system reads table {0} of the snapshot; if it is a script table, call enable_scripts first">(
          name);
    }
    return {};
  }

private:
  struct TableRows {
    std::string_view column_names;
    std::vector<std::string_view> rows;
    bool was_read = false;
  };
  std::map<std::string_view, TableRows> tables_;
};

void write_sections(const World& world, RowWriter& writer) {
  HashMap<StateId, size_t> palette_ids;
  for (const Pos key : world.get_section_keys(world_bounds)) {
    std::string runs;
    for (const auto& [state, length] : world.find_section(key)->to_runs()) {
      const auto [entry, is_new] = palette_ids.emplace(state, palette_ids.size());
      if (is_new)
        writer.put(palette_table, Row::from_values(entry->second, world.get_states()[state].saved_name));
      append_varint(runs, entry->second);
      append_varint(runs, length);
    }
    writer.put(section_table, Row::from_values(key, Blob{runs}));
  }
}

void read_sections(RowReader& reader, World& world) {
  std::vector<StateId> palette;
  reader.for_each_row(palette_table, [&](RowCursor& row) {
    row.read_integer(std::ssize(palette), std::ssize(palette));
    const auto state = world.get_states().restore(row.read_text());
    if (!state) row.throw_corrupt_save();
    palette.push_back(*state);
  });
  reader.for_each_row(section_table, [&](RowCursor& row) {
    const Pos key = row.read_pos();
    if (!(world_bounds >> Section::size_shift).contains(key) || world.find_section(key) != nullptr)
      row.throw_corrupt_save();
    std::string_view input = row.read_blob();
    std::vector<Section::Run> runs;
    for (size_t remaining = Section::volume; remaining > 0; remaining -= runs.back().length) {
      runs.push_back({palette[take_bounded_number(input, palette.size())],
                      static_cast<uint32_t>(take_bounded_number(input, remaining + 1))});
      if (runs.back().length == 0) row.throw_corrupt_save();
    }
    world.restore_section(key, Section(runs));
  });
}

/// Returns what lies between the magic bytes and the checksum.
std::string_view verify_snapshot(std::string_view bytes) {
  if (!bytes.starts_with(snapshot_magic) || bytes.size() < snapshot_magic.size() + checksum_size)
    throw CorruptSave("it has no snapshot header");
  const std::string_view content = bytes.substr(0, bytes.size() - checksum_size);
  if (!bytes.ends_with(to_text(Hash(content)))) throw CorruptSave("its checksum does not match");
  return content.substr(snapshot_magic.size());
}

}  // namespace

std::string write_snapshot(const Simulation& simulation) {
  SnapshotWriter writer;
  write_sections(simulation.get_world(), writer);
  simulation.write_all(writer);
  std::string bytes(snapshot_magic);
  append_varint(bytes, snapshot_version);
  writer.append_tables(bytes);
  bytes += to_text(Hash(bytes));
  return bytes;
}

Result<> read_snapshot(std::string_view bytes, Simulation& simulation) {
  try {
    std::string_view input = verify_snapshot(bytes);
    if (const uint64_t version = take_bounded_number(input); version != snapshot_version) {
      return fail<"unsupported_snapshot", "The snapshot has format version {0}; expected {1}">(
          version, snapshot_version);
    }
    SnapshotReader reader(input);
    read_sections(reader, simulation.get_mutable_world());
    simulation.read(reader);
    return reader.check_all_tables_read();
  } catch (const CorruptSave& error) {
    return fail<"corrupt_snapshot", "The snapshot is damaged: {0}">(std::string_view(error.what()));
  }
}

}  // namespace millwright
