#include "script/stored_tables.hpp"

#include <charconv>
#include <utility>

#include <fmt/core.h>

#include "core/containers.hpp"

namespace millwright::script {
namespace {

using StoredTablePtr = std::shared_ptr<StoredTable>;

constexpr Table items_table{"script_storage", "holder, key_type, key", "type, value",
                            TableUpdate::at_checkpoint};

/// In the order of StoredValue.
enum class ItemType : uint8_t { nil, boolean, integer, number, string, table };
constexpr auto get_enum_names(ItemType) {
  return make_names("nil", "boolean", "integer", "float", "string", "table");
}

Row create_key_row(int64_t table_id, const StoredKey& key) {
  const auto* number = std::get_if<int64_t>(&key);
  return number != nullptr ? Row::from_values(table_id, ItemType::integer, to_text(*number))
                           : Row::from_values(table_id, ItemType::string, std::get<std::string>(key));
}

template <class Number>
Number read_number(RowCursor& row) {
  const std::string text = row.read_text();
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) row.throw_corrupt_save();
  return number;
}

StoredKey read_key(RowCursor& row) {
  if (row.read_enum<ItemType>() == ItemType::integer) return read_number<int64_t>(row);
  return row.read_text();
}

StoredValue read_value(RowCursor& row, const std::function<StoredTablePtr(int64_t)>& get_table) {
  switch (row.read_enum<ItemType>()) {
    case ItemType::boolean: return row.read_text() == "true";
    case ItemType::integer: return read_number<int64_t>(row);
    case ItemType::number: return read_number<double>(row);
    case ItemType::string: return row.read_text();
    case ItemType::table: return get_table(read_number<int64_t>(row));
    default: row.throw_corrupt_save();
  }
}

}  // namespace

// A script can nest tables to any depth, so nothing here is recursive.
StoredTable::~StoredTable() {
  *total_bytes_ -= bytes_;
  std::vector<StoredTablePtr> children;
  const auto extract_children = [&](Items& items) {
    for (auto& [key, value] : items) {
      if (auto* child = std::get_if<StoredTablePtr>(&value)) children.push_back(std::move(*child));
    }
    items.clear();
  };
  for (extract_children(items_); !children.empty();) {
    const StoredTablePtr child = std::move(children.back());
    children.pop_back();
    if (child.use_count() == 1) extract_children(child->items_);
  }
}

StoredTables::StoredTables(ChangeSet& changes)
    : last_id_(changes, "script_tables", 0),
      item_records_(
          changes, [this](const ItemKey& key) { return get_item_record(key); }, write_item),
      table_records_(
          changes, [this](int64_t id) { return get_table_record(id); },
          [](RowWriter&, const int64_t&, const TableRecord&) {}) {
  root_->reference_count_ = 1;
  saved_tables_[0] = root_.get();
}

int64_t StoredTables::estimate_item_bytes(const StoredKey& key, const StoredValue& value) {
  if (value.index() == 0) return 0;
  const auto get_text_size = [](const auto& variant) {
    const auto* text = std::get_if<std::string>(&variant);
    return text != nullptr ? std::ssize(*text) : 0;
  };
  return (std::holds_alternative<StoredTablePtr>(value) ? 256 : 128) + get_text_size(key) +
         get_text_size(value);
}

void StoredTables::set_item(StoredTable& table, const StoredKey& key, StoredValue value) noexcept {
  if (!table.is_saved()) {
    exchange_item(table, key, std::move(value));
    return;
  }
  item_records_.record({table.id_, key});
  add_reference(value);
  release_reference(exchange_item(table, key, std::move(value)));
}

/// Updates the sizes, but no reference counts. Returns the previous value.
StoredValue StoredTables::exchange_item(StoredTable& table, const StoredKey& key, StoredValue value) {
  const auto item = table.items_.try_emplace(key).first;
  StoredValue old_value = std::exchange(item->second, std::move(value));
  const int64_t growth = estimate_item_bytes(key, item->second) - estimate_item_bytes(key, old_value);
  table.bytes_ += growth;
  *total_bytes_ += growth;
  if (table.is_saved()) saved_bytes_ += growth;
  if (item->second.index() == 0) table.items_.erase(item);
  return old_value;
}

void StoredTables::clear() {
  while (!root_->items_.empty()) set_item(*root_, StoredKey(root_->items_.begin()->first), {});
}

void StoredTables::copy_from(const StoredTables& other) {
  HashMap<int64_t, StoredTablePtr> copies;
  for (const auto& [id, table] : other.saved_tables_) copies[id] = id == 0 ? root_ : create_table();
  for (const auto& [id, table] : other.saved_tables_) {
    for (const auto& [key, value] : table->items_) {
      const auto* child_table = std::get_if<StoredTablePtr>(&value);
      set_item(*copies[id], key, child_table != nullptr ? copies[(*child_table)->id_] : value);
    }
  }
}

/// Call it before `table` is saved under `id`, or ceases to be.
void StoredTables::record_table(const StoredTable& table, int64_t id) {
  table_records_.record(id);
  for (const auto& [key, item] : table.items_) item_records_.record({id, key});
}

void StoredTables::add_reference(const StoredValue& value) {
  for (SmallVector<const StoredValue*, 8> pending{&value}; !pending.empty();) {
    const auto* child_table = std::get_if<StoredTablePtr>(pending.back());
    pending.pop_back();
    if (child_table == nullptr) continue;
    StoredTable& table = **child_table;
    if (table.is_saved()) table_records_.record(table.id_);
    if (table.reference_count_++ > 0) continue;
    table.id_ = last_id_.increment() + 1;
    record_table(table, table.id_);
    saved_tables_[table.id_] = &table;
    saved_bytes_ += table.bytes_;
    for (const auto& [key, item] : table.items_) pending.push_back(&item);
  }
}

void StoredTables::release_reference(const StoredValue& value) {
  for (SmallVector<const StoredValue*, 8> pending{&value}; !pending.empty();) {
    const auto* child_table = std::get_if<StoredTablePtr>(pending.back());
    pending.pop_back();
    if (child_table == nullptr) continue;
    StoredTable& table = **child_table;
    table_records_.record(table.id_);
    if (--table.reference_count_ > 0) continue;
    record_table(table, table.id_);
    saved_tables_.erase(table.id_);
    saved_bytes_ -= table.bytes_;
    for (const auto& [key, item] : table.items_) pending.push_back(&item);
  }
}

StoredTables::ItemRecord StoredTables::to_record(const StoredValue& value) {
  const auto* table = std::get_if<StoredTablePtr>(&value);
  return table != nullptr ? ItemRecord{StoredTablePtr(), (*table)->id_} : ItemRecord{value};
}

std::optional<StoredTables::ItemRecord> StoredTables::get_item_record(const ItemKey& key) const {
  const auto* table = find_or_null(saved_tables_, key.first);
  const StoredValue* value = table != nullptr ? find_or_null((*table)->items_, key.second) : nullptr;
  return value != nullptr ? std::optional(to_record(*value)) : std::nullopt;
}

std::optional<StoredTables::TableRecord> StoredTables::get_table_record(int64_t id) const {
  const auto* table = find_or_null(saved_tables_, id);
  if (table == nullptr) return std::nullopt;
  return TableRecord{(*table)->weak_from_this(), (*table)->reference_count_};
}

void StoredTables::roll_back() {
  const auto old_tables = table_records_.get_old_values();
  // Keeps the tables alive while the items that refer to them are replaced.
  std::vector<StoredTablePtr> tables;
  HashSet<int64_t> removed_ids;
  for (const auto& [id, old_table] : old_tables) {
    const auto entry = saved_tables_.extract(id);
    if (entry.empty()) {
      removed_ids.insert(id);
      continue;
    }
    tables.push_back(entry.mapped()->shared_from_this());
    entry.mapped()->reference_count_ = 0;
    saved_bytes_ -= entry.mapped()->bytes_;
  }
  for (const auto& [id, old_table] : old_tables) {
    if (!old_table) continue;
    // A script that still refers to the table sees it restored.
    StoredTable& table =
        *tables.emplace_back(old_table->table.expired() ? create_table() : old_table->table.lock());
    saved_tables_[table.id_ = id] = &table;
  }
  for (const auto& [id, old_table] : old_tables) {
    if (!old_table) continue;
    StoredTable& table = *saved_tables_.at(id);
    // All items of a removed table were recorded, but not what a script has added to it since.
    while (removed_ids.contains(id) && !table.items_.empty())
      exchange_item(table, StoredKey(table.items_.begin()->first), {});
    table.reference_count_ = old_table->reference_count;
    saved_bytes_ += table.bytes_;
  }
  for (auto& [key, item] : item_records_.get_old_values()) {
    const auto* table = find_or_null(saved_tables_, key.first);
    if (table == nullptr) continue;
    if (item && item->table_id != 0) item->value = saved_tables_.at(item->table_id)->shared_from_this();
    exchange_item(**table, key.second, item ? std::move(item->value) : StoredValue());
  }
}

void StoredTables::write_item(RowWriter& writer, const ItemKey& key, const ItemRecord& item) {
  Row row = create_key_row(key.first, key.second);
  row.add(static_cast<ItemType>(item.value.index()));
  std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::is_same_v<T, StoredTablePtr>) {
          row.add(to_text(item.table_id));
        } else if constexpr (!std::is_same_v<T, std::monostate>) {
          row.add(fmt::format("{}", value));
        }
      },
      item.value);
  writer.put(items_table, row);
}

void StoredTables::write_all(RowWriter& writer) const {
  for (const auto& [id, table] : saved_tables_) {
    for (const auto& [key, value] : table->items_) write_item(writer, {id, key}, to_record(value));
  }
  last_id_.write_all(writer);
}

void StoredTables::read(RowReader& reader) {
  clear();
  last_id_.read(reader);
  std::map<int64_t, StoredTablePtr> tables{{0, root_}};
  const auto get_table = [&](int64_t id) {
    if (id < 0 || id > last_id_.get())
      throw CorruptSave(fmt::format("script_storage references the out-of-range table id {}", id));
    StoredTablePtr& table = tables[id];
    if (table == nullptr) table = create_table();
    table->id_ = id;
    saved_tables_[id] = table.get();
    return table;
  };
  reader.for_each_row(items_table, [&](RowCursor& row) {
    StoredTable& table = *get_table(row.read_integer());
    StoredKey key = read_key(row);
    StoredValue value = read_value(row, get_table);
    if (const auto* child_table = std::get_if<StoredTablePtr>(&value)) ++(*child_table)->reference_count_;
    for (int64_t* bytes : {&table.bytes_, &saved_bytes_, total_bytes_.get()})
      *bytes += estimate_item_bytes(key, value);
    table.items_.emplace(std::move(key), std::move(value));
  });
  // A table is unreferenced if an administrator deleted the row that referenced it. Remove such tables.
  for (const auto& [id, table] : tables) {
    if (table->is_saved() || !saved_tables_.contains(id)) continue;
    table->reference_count_ = 1;
    release_reference(table);
  }
}

}  // namespace millwright::script
