#pragma once

#include <span>
#include <vector>

#include "multiblock/instance_record.hpp"
#include "simulation/history/entry.hpp"
#include "state/change_set.hpp"

// Entry::structures lists the multiblock instances that an entry changed.

namespace millwright {
class InstanceRegistry;
}

namespace millwright::history {

/// A structure that stayed formed while the entry replaced some of its blocks, which then had `property`.
struct PropertyOwner {
  InstanceId id = 0;
  Box bounds;
  std::string property;
};

struct InstanceChanges {
  std::vector<InstanceRecord> records;
  std::vector<PropertyOwner> property_owners;
};

/// Writes the instances that have changed since `since`. Their cores become the `bounds` if there are none.
void write_instance_records(ByteWriter& writer, const InstanceRegistry& registry, Epoch since,
                            BoundsBuilder& bounds);
void write_property_owner(ByteWriter& writer, const PropertyOwner& owner);
InstanceChanges read_instance_changes(const Entry& entry);

}  // namespace millwright::history
