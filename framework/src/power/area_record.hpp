#pragma once

#include <map>

#include "power/area.hpp"
#include "state/rows.hpp"

namespace millwright::power {

/// The saved fields of an Area.
struct AreaRecord {
  struct ChannelRecord {
    ChannelMode mode = ChannelMode::automatic;
    bool shed = false;
    Energy one_time_energy = 0;

    friend bool operator==(const ChannelRecord&, const ChannelRecord&) = default;
  };

  static AreaRecord from_area(const Area& area);

  Box box;
  AreaSupply supply = AreaSupply::none;
  EnumArray<Channel, ChannelRecord> channels{};

  friend bool operator==(const AreaRecord&, const AreaRecord&) = default;
};

void write_area_record(RowWriter& writer, const std::string& name, const AreaRecord& record);
/// Returns the records by name. Calls `create_area(name, box)` for each, and throws CorruptSave if that
/// returns false.
std::map<std::string, AreaRecord> read_area_records(
    RowReader& reader, const std::function<bool(const std::string&, const Box&)>& create_area);

}  // namespace millwright::power
