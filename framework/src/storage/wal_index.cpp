#include "storage/wal_index.hpp"

#include <boost/endian/conversion.hpp>
#include <sqlite3.h>

namespace millwright {

// Closing a descriptor of the file would release SQLite's locks on it, so this uses SQLite's own mapping.
WalIndex::WalIndex(sqlite3* connection) {
  constexpr int region_bytes = 32'768;
  sqlite3_file* file = nullptr;
  sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER, &file);
  volatile void* region = nullptr;
  file->pMethods->xShmMap(file, 0, region_bytes, 0, &region);
  words_ = static_cast<const volatile uint32_t*>(region);
}

WalIndex::State WalIndex::read_state() const {
  if (words_ == nullptr) return {};
  const auto read_word = [&](size_t offset) -> uint32_t { return words_[offset / sizeof(uint32_t)]; };
  return {.restart_count = boost::endian::big_to_native(read_word(32)),
          .frame_count = read_word(16),
          .copied_count = read_word(96),
          .attempted_count = read_word(128)};
}

}  // namespace millwright
