#pragma once

#include <boost/container/flat_map.hpp>

#include "machine/job.hpp"
#include "world/block_records.hpp"

namespace millwright {

/// The saved state of a machine apart from its job.
struct MachineSetting {
  /// The only recipe that it may start, or the empty id.
  Id locked_recipe;
  /// The turn at which it last started a job. It stays 0 for a machine that shares no store.
  int64_t turn = 0;

  friend bool operator==(const MachineSetting&, const MachineSetting&) = default;
};

using CoreSettings = boost::container::small_flat_map<JobOwner, MachineSetting, 1>;

/// The settings of a world's machines. Like jobs, they are stored on core blocks.
class MachineSettings : public BlockRecords<CoreSettings> {
public:
  MachineSettings(const World& world, ChangeSet& changes);

  /// If set, it is called when set_setting changes a lock.
  std::function<void(Pos)> lock_observer;

  MachineSetting get_setting(Pos core, const JobOwner& owner) const;
  void set_setting(Pos core, const JobOwner& owner, const MachineSetting& setting);

  void set_turn(Pos core, const JobOwner& owner, int64_t turn);
  /// Precondition: the world's blocks are loaded.
  void read(RowReader& reader);
};

}  // namespace millwright
