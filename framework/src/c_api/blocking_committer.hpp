#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>

#include "server/world_loading.hpp"

namespace millwright {

/// Commits a world and waits for the result, for a host that has no event loop. Each function returns an
/// error message, or an empty string on success.
class BlockingCommitter {
public:
  /// `world` must outlive this object.
  BlockingCommitter(OpenedSave save, World& world);

  /// Returns once all changes so far are on disk, or an attempt has failed.
  std::string commit();
  /// Like commit, and also waits until every table is current.
  std::string checkpoint();
  std::string close();
  /// Whether the last commit failed.
  bool is_failing() const { return is_failing_; }

private:
  CommitReport wait_for_report();

  std::mutex mutex_;
  std::condition_variable condition_;
  /// The writer's latest report that has not been read.
  std::optional<CommitReport> report_;
  /// Whether the writer has a transaction, which it retries until it succeeds.
  bool is_in_flight_ = false;
  bool is_failing_ = false;
  World& world_;
  /// Last, because its thread uses the members above.
  OpenedSave save_;
};

}  // namespace millwright
