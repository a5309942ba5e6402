#include "simulation/history/entry_log.hpp"

#include <algorithm>
#include <cassert>

namespace millwright::history {
namespace {

constexpr Table history_table{"history", "page, first_id", "entries", TableUpdate::at_checkpoint, false};

}  // namespace

Entry EntryLog::Page::get_entry(size_t index) const {
  ByteReader reader(std::string_view(bytes).substr(headers[index].offset));
  return decode_entry(reader, get_context(index));
}

void EntryLog::Page::write_row(RowWriter& writer, size_t first, size_t end) const {
  const size_t start_offset = headers[first].offset;
  const size_t end_offset = end < headers.size() ? headers[end].offset : bytes.size();
  writer.put(history_table, Row::from_values(first_id, first_id + static_cast<EntryId>(first),
                                             Blob{{bytes.data() + start_offset, end_offset - start_offset}}));
}

[[gnu::flatten]] void EntryLog::append_entry(Entry entry) {
  if (!pages_.empty()) entry.time = std::max(entry.time, pages_.back().last_time);
  if (pages_.empty() || pages_.back().headers.size() == max_page_entries ||
      pages_.back().bytes.size() >= max_page_bytes)
    start_page();
  const Page& page = pages_.back();
  add_to_last_page(entry, encoder_.encode_entry(entry, page.get_context(page.headers.size())));
  encoder_.release_buffer();
}

[[gnu::noinline]] void EntryLog::start_page() {
  Page page{.first_id = next_id_};
  page.headers.reserve(max_page_entries);
  if (!pages_.empty()) {
    Page& previous = pages_.back();
    page.last_time = previous.last_time;
    page.bytes.reserve(std::min(previous.bytes.size() * 9 / 8, max_page_bytes));
    if (previous.bytes.capacity() > previous.bytes.size() * 5 / 4) previous.bytes.shrink_to_fit();
  }
  pages_.push_back(std::move(page));
  byte_count_ += pages_.back().get_byte_count();
}

// If an allocation fails, the page has the same entries as before.
void EntryLog::add_to_last_page(const Entry& entry, std::string_view bytes) {
  Page& page = pages_.back();
  const auto actor_index =
      static_cast<size_t>(std::ranges::find(page.actors, entry.actor) - page.actors.begin());
  if (actor_index == page.actors.size()) page.actors.emplace_back(entry.actor);
  const auto offset = static_cast<uint32_t>(page.bytes.size());
  page.bytes += bytes;
  if (page.headers.empty()) {
    page.first_time = entry.time;
    page.first_tick = entry.tick;
  }
  page.headers.push_back({entry.bounds, offset, static_cast<uint8_t>(actor_index)});
  page.last_time = entry.time;
  page.regions.add_box(entry.bounds);
  byte_count_ += sizeof(Header) + bytes.size();
  ++next_id_;
  if (!entry.undone_ids.empty()) page.headers.back().is_cancellation = !mark_undone_entries(entry, true);
}

/// Returns whether one of them is a cancellation.
bool EntryLog::mark_undone_entries(const Entry& undo, bool is_undone) {
  bool has_cancellation = false;
  for (ByteReader reader(undo.undone_ids); !reader.empty();) {
    const EntryId id = reader.read_integer();
    const auto page = std::ranges::upper_bound(pages_, id, {}, &Page::get_end_id);
    if (page == pages_.end() || id < page->first_id) continue;
    Header& header = page->headers[id - page->first_id];
    header.is_undone = is_undone;
    has_cancellation |= header.is_cancellation;
  }
  return has_cancellation;
}

void EntryLog::truncate(EntryId first_id) {
  assert(first_id >= first_unsaved_id_);
  while (!pages_.empty() && (next_id_ > first_id || pages_.back().headers.empty())) {
    Page& page = pages_.back();
    byte_count_ -= page.get_byte_count();
    if (page.headers.empty()) {
      pages_.pop_back();
      continue;
    }
    mark_undone_entries(page.get_entry(page.headers.size() - 1), false);
    page.bytes.resize(page.headers.back().offset);
    page.headers.pop_back();
    // Actors are listed in order of first use, so the unused ones are at the end.
    const auto highest = std::ranges::max_element(page.headers, {}, &Header::actor_index);
    page.actors.resize(highest != page.headers.end() ? highest->actor_index + 1 : 0);
    byte_count_ += page.get_byte_count();
    --next_id_;
  }
}

void EntryLog::evict_pages(int64_t min_time, size_t max_bytes) noexcept {
  while (pages_.size() > 1 && (byte_count_ > max_bytes || pages_.front().last_time < min_time)) {
    byte_count_ -= pages_.front().get_byte_count();
    pages_.pop_front();
  }
}

Entry EntryLog::get_entry(EntryId id) const {
  const Page& page = *std::ranges::upper_bound(pages_, id, {}, &Page::get_end_id);
  return page.get_entry(id - page.first_id);
}

EntryId EntryLog::find_min_id(int64_t min_time) const {
  const auto page = std::ranges::lower_bound(pages_, min_time, {}, &Page::last_time);
  return page != pages_.end() ? page->first_id : next_id_;
}

void EntryLog::for_each_entry(const EntryFilter& filter, const Visitor& visit) const {
  if (filter.min_id > filter.max_id || filter.region.empty()) return;
  const RegionFilter::Query query(filter.region);
  for (auto page = std::ranges::upper_bound(pages_, filter.max_id, {}, &Page::first_id);
       page != pages_.begin();) {
    --page;
    if (page->last_time < filter.min_time || page->get_end_id() <= filter.min_id) return;
    if (page->regions.may_overlap(query) && !visit_page(*page, filter, visit)) return;
  }
}

/// Returns whether to continue with the previous page.
bool EntryLog::visit_page(const Page& page, const EntryFilter& filter, const Visitor& visit) {
  size_t actor_index = 0;
  if (filter.actor) {
    actor_index = std::ranges::find(page.actors, *filter.actor) - page.actors.begin();
    if (actor_index == page.actors.size()) return true;
  }
  const EntryId min_id = std::max(page.first_id, filter.min_id);
  for (EntryId id = std::min(page.get_end_id() - 1, filter.max_id); id >= min_id; --id) {
    const Header& header = page.headers[id - page.first_id];
    if ((filter.actor && header.actor_index != actor_index) || !header.bounds.overlaps(filter.region))
      continue;
    if (filter.is_in_force && (header.is_undone || header.is_cancellation)) continue;
    const Entry entry = page.get_entry(id - page.first_id);
    if (entry.time < filter.min_time || !visit(id, entry, header.is_undone)) return false;
  }
  return true;
}

void EntryLog::write_changes(RowWriter& writer) {
  for (; !saved_pages_.empty() && saved_pages_.front() < pages_.front().first_id; saved_pages_.pop_front())
    writer.erase(history_table, Row::from_values(saved_pages_.front()));
  if (first_unsaved_id_ == next_id_) return;
  for (auto page = std::ranges::upper_bound(pages_, first_unsaved_id_, {}, &Page::get_end_id);
       page != pages_.end() && !page->headers.empty(); ++page) {
    const auto first = static_cast<size_t>(std::max<EntryId>(first_unsaved_id_ - page->first_id, 0));
    if (first == 0) saved_pages_.push_back(page->first_id);
    page->headers[first].is_row_start = true;
    page->write_row(writer, first, page->headers.size());
  }
  first_unsaved_id_ = next_id_;
}

void EntryLog::write_all(RowWriter& writer) const {
  for (const Page& page : pages_) {
    for (size_t first = 0, end = 1; end <= page.headers.size(); ++end) {
      if (end < page.headers.size() && !page.headers[end].is_row_start &&
          page.first_id + static_cast<EntryId>(end) != first_unsaved_id_)
        continue;
      page.write_row(writer, first, end);
      first = end;
    }
  }
}

void EntryLog::read(RowReader& reader) {
  reader.for_each_row(history_table, [&](RowCursor& row) {
    const EntryId page_id = row.read_integer(1, INT64_MAX / 2);
    if (pages_.empty() || pages_.back().first_id != page_id) {
      if (page_id < next_id_) row.throw_corrupt_save();
      next_id_ = page_id;
      saved_pages_.push_back(page_id);
      start_page();
    }
    row.read_integer(next_id_, next_id_);
    const size_t first = pages_.back().headers.size();
    std::string_view bytes = row.read_blob();
    do {
      const Page& page = pages_.back();
      if (page.headers.size() == max_page_entries) row.throw_corrupt_save();
      ByteReader entry_reader(bytes);
      const Entry entry = decode_entry(entry_reader, page.get_context(page.headers.size()));
      const size_t entry_size = bytes.size() - entry_reader.size();
      add_to_last_page(entry, bytes.substr(0, entry_size));
      bytes.remove_prefix(entry_size);
    } while (!bytes.empty());
    pages_.back().headers[first].is_row_start = true;
  });
  first_unsaved_id_ = next_id_;
}

}  // namespace millwright::history
