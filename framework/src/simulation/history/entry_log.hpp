#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "simulation/history/entry_codec.hpp"
#include "simulation/history/region_filter.hpp"

namespace millwright::history {

/// Selects the entries that satisfy all of its fields.
struct EntryFilter {
  EntryId min_id = 1;
  EntryId max_id = INT64_MAX;
  int64_t min_time = INT64_MIN;
  /// An entry matches if its bounds overlap it.
  Box region = world_bounds;
  std::optional<std::string_view> actor;
  /// Whether to skip the entries that are undone, and the undos that have cancelled them. An undo of an undo
  /// is in force, because it has made the original changes again.
  bool is_in_force = false;
};

/// The entries of a history, in pages that are freed from the oldest. An entry never changes; it is undone if
/// a later one lists its id. The save has one row for the entries that each commit adds to a page.
class EntryLog {
public:
  /// Returns whether to continue. The entry is valid until the log changes.
  using Visitor = std::function<bool(EntryId, const Entry&, bool is_undone)>;

  EntryId get_next_id() const { return next_id_; }
  /// The approximate memory of all pages.
  size_t get_byte_count() const { return byte_count_; }

  /// Raises the time of `entry` to that of the previous one, if the clock has been set back.
  void append_entry(Entry entry);
  /// Removes the entries from `first_id` on. Precondition: none of them is saved.
  void truncate(EntryId first_id);
  /// Frees the pages that are older than `min_time`, and then the oldest until `max_bytes` is met. The newest
  /// page stays, so that no id is reused.
  void evict_pages(int64_t min_time, size_t max_bytes) noexcept;

  /// Precondition: the log has entry `id`. The result is valid until the log changes.
  Entry get_entry(EntryId id) const;
  /// Returns an id below which no entry has a time of `min_time` or later.
  EntryId find_min_id(int64_t min_time) const;
  /// Visits the matching entries, from the newest.
  void for_each_entry(const EntryFilter& filter, const Visitor& visit) const;

  /// Writes what has changed since the previous call, or since `read`.
  void write_changes(RowWriter& writer);
  void write_all(RowWriter& writer) const;
  void read(RowReader& reader);

private:
  static constexpr size_t max_page_entries = 256;
  static constexpr size_t max_page_bytes = size_t{256} << 10U;

  /// What a lookup reads of an entry before it decodes it.
  struct Header {
    Box bounds;
    /// In Page::bytes.
    uint32_t offset;
    uint8_t actor_index;
    bool is_undone = false;
    /// Whether it is an undo that is not in force.
    bool is_cancellation = false;
    bool is_row_start = false;
  };
  struct Page {
    EntryId first_id = 0;
    int64_t first_time = 0;
    int64_t first_tick = 0;
    int64_t last_time = 0;
    std::vector<Header> headers;
    std::vector<std::string> actors;
    std::string bytes;
    RegionFilter regions;

    EntryId get_end_id() const { return first_id + std::ssize(headers); }
    size_t get_byte_count() const { return sizeof(Page) + headers.size() * sizeof(Header) + bytes.size(); }
    /// For the entry at `index`, which may be the next one.
    PageContext get_context(size_t index) const {
      return index == 0 ? PageContext() : PageContext{bytes, first_time, first_tick};
    }
    Entry get_entry(size_t index) const;
    /// Puts one row, with the entries from index `first` to before `end`.
    void write_row(RowWriter& writer, size_t first, size_t end) const;
  };

  void start_page();
  void add_to_last_page(const Entry& entry, std::string_view bytes);
  bool mark_undone_entries(const Entry& undo, bool is_undone);
  static bool visit_page(const Page& page, const EntryFilter& filter, const Visitor& visit);

  std::deque<Page> pages_;
  EntryId next_id_ = 1;
  EntryId first_unsaved_id_ = 1;
  /// The first ids of the pages that the save has.
  std::deque<EntryId> saved_pages_;
  size_t byte_count_ = 0;
  EntryEncoder encoder_;
};

}  // namespace millwright::history
