#include "storage/world_identity.hpp"

#include <chrono>
#include <utility>

#include <sys/random.h>

#include "core/hash.hpp"
#include "storage/files.hpp"

namespace millwright {
namespace {

constexpr Table world_identity_table{"world_identity", "world_id", "", TableUpdate::at_commit, false};
/// Every JSON reader represents it exactly.
constexpr int64_t max_epoch = int64_t{1} << 53U;

}  // namespace

WorldIdentity::WorldIdentity(RowReader& reader, bool has_lost_commits) {
  reader.for_each_row(world_identity_table, [&](RowCursor& row) {
    const bool is_first_row = world_id_.empty();
    world_id_ = row.read_text();
    if (!is_first_row || world_id_.empty()) row.throw_corrupt_save();
  });
  reader.for_each_row(world_epoch_table, [&](RowCursor& row) { epoch_ = row.read_integer(1, max_epoch); });
  is_saved_ = !world_id_.empty() && epoch_ != 0 && !has_lost_commits;
  if (is_saved_) return;
  if (world_id_.empty()) world_id_ = generate_random_token();
  // A counter would repeat when one backup is restored twice.
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  epoch_ = std::max<int64_t>(epoch_ + 1, std::chrono::duration_cast<std::chrono::microseconds>(now).count());
}

void WorldIdentity::write_changes(RowWriter& writer) {
  if (std::exchange(is_saved_, true)) return;
  writer.erase(world_epoch_table, {});
  write_all(writer);
}

void WorldIdentity::write_all(RowWriter& writer) const {
  writer.put(world_identity_table, Row::from_values(world_id_));
  writer.put(world_epoch_table, Row::from_values(epoch_));
}

std::string generate_random_token() {
  std::string bytes(16, '\0');
  check_syscall(getentropy(bytes.data(), bytes.size()), "cannot generate a random token");
  return to_text(Hash(bytes));
}

}  // namespace millwright
