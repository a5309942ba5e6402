#pragma once

#include <array>

#include "simulation/history/entry.hpp"

// The encoding of the entries of one page. Most entries repeat the texts of earlier ones, so they refer to
// them by offset, and a `setblock` takes about 17 bytes.

namespace millwright::history {

/// What the entries of a page are relative to.
struct PageContext {
  /// The encoded entries so far.
  std::string_view bytes;
  /// Of the first entry, or 0 while there is none.
  int64_t base_time = 0;
  int64_t base_tick = 0;
};

class EntryEncoder {
public:
  /// Returns the bytes to append to `page`. They are valid until the next call.
  std::string_view encode_entry(const Entry& entry, const PageContext& page);
  /// Frees the buffer if a large entry has grown it.
  void release_buffer() { writer_.clear(); }

private:
  void write_shared_text(std::string_view text, std::string_view page_bytes);

  ByteWriter writer_;
  /// By the hash of a text: the offset at which it was last written. It is checked before use, so it may be
  /// from another page.
  std::array<uint32_t, 1024> text_offsets_{};
};

/// The result refers to the bytes of `reader` and of `page`. Throws CorruptSave.
Entry decode_entry(ByteReader& reader, const PageContext& page);

}  // namespace millwright::history
