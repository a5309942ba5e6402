#pragma once

#include <cstdint>
#include <string>

#include "state/rows.hpp"

namespace millwright {

inline constexpr Table world_epoch_table{"world_epoch", "epoch", "", TableUpdate::at_commit, false};

/// Tells a client which world it has reached, and whether that world has returned to an earlier state. It is
/// saved, but is not part of the simulation or its digest.
class WorldIdentity {
public:
  /// Generates what the save lacks. If `has_lost_commits`, it also starts a new epoch. Throws CorruptSave.
  WorldIdentity(RowReader& reader, bool has_lost_commits);

  const std::string& get_world_id() const { return world_id_; }
  int64_t get_epoch() const { return epoch_; }

  /// Writes the rows if they are not in the save yet.
  void write_changes(RowWriter& writer);
  void write_all(RowWriter& writer) const;

private:
  std::string world_id_;
  int64_t epoch_ = 0;
  bool is_saved_ = true;
};

/// Returns 32 hexadecimal digits from the system's entropy source.
std::string generate_random_token();

}  // namespace millwright
