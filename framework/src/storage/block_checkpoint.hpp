#pragma once

#include <map>

#include "storage/saved_blocks.hpp"

namespace millwright {

/// Asked between the steps of a slice of background work. Returns true if the slice must end.
using YieldCondition = std::function<bool()>;

/// Applies the block edits of the redo log, up to one commit, to the table `sections`. It reads both from the
/// save. An interruption is harmless, because applying the log again gives the same blocks.
class BlockCheckpoint {
public:
  explicit BlockCheckpoint(int64_t last_commit_number);
  BlockCheckpoint(const BlockCheckpoint&) = delete;

  /// Call it when a later commit has written the section at `key` whole.
  void skip_section(Pos key) { skipped_keys_.insert(key); }

  bool is_finished() const { return is_log_read_ && edits_.empty(); }
  /// Runs at most one transaction. After an exception, the slice can be repeated.
  void run_slice(SqlRows& rows, const YieldCondition& should_yield);
  /// Does all the work in the caller's transaction. Throws CorruptSave.
  void apply_all_edits(SqlRows& rows);

private:
  StateId intern_name(std::string_view name);
  void read_log(SqlRows& rows, const YieldCondition& should_yield);
  void rewrite_section(SqlRows& rows, Pos key, std::span<const PlacedBlock> edits);

  int64_t last_commit_number_;
  int64_t last_read_id_ = INT64_MIN;
  bool is_log_read_ = false;
  /// The edits that are still to be applied, in order, by the key of their section.
  std::map<Pos, std::vector<PlacedBlock>> edits_;
  HashSet<Pos> skipped_keys_;
  /// These ids are unrelated to the world's, except for air.
  StringMap<StateId> states_;
  StateNames names_;
  BlockEncoder encoder_;
  BlockDecoder decoder_{[this](std::string_view name) { return intern_name(name); }};
};

}  // namespace millwright
