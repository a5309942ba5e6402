#include "power/area_record.hpp"

namespace millwright::power {
namespace {

constexpr Table areas_table{"power_areas", "name", "x1, y1, z1, x2, y2, z2, supply"};
constexpr Table channels_table{"power_channels", "area, channel", "mode, shed, one_off"};

}  // namespace

AreaRecord AreaRecord::from_area(const Area& area) {
  AreaRecord record{area.box, area.supply};
  for (const Channel channel : all_channels) {
    const Area::ChannelState& state = area[channel];
    record.channels[channel] = {state.mode, state.shed, state.one_time_energy};
  }
  return record;
}

void write_area_record(RowWriter& writer, const std::string& name, const AreaRecord& record) {
  writer.put(areas_table, Row::from_values(name, record.box.min, record.box.max, record.supply));
  for (const Channel channel : all_channels) {
    const auto& [mode, shed, one_time_energy] = record.channels[channel];
    writer.put(channels_table, Row::from_values(name, channel, mode, shed, one_time_energy));
  }
}

std::map<std::string, AreaRecord> read_area_records(
    RowReader& reader, const std::function<bool(const std::string&, const Box&)>& create_area) {
  std::map<std::string, AreaRecord> records;
  reader.for_each_row(areas_table, [&](RowCursor& row) {
    const std::string name = row.read_text();
    const Box box{row.read_pos(), row.read_pos()};
    if (box.empty() || !create_area(name, box)) row.throw_corrupt_save();
    records[name] = {box, row.read_enum<AreaSupply>()};
  });
  reader.for_each_row(channels_table, [&](RowCursor& row) {
    AreaRecord* record = find_or_null(records, row.read_text());
    if (record == nullptr) row.throw_corrupt_save();
    AreaRecord::ChannelRecord& channel = record->channels[row.read_enum<Channel>()];
    channel = {row.read_enum<ChannelMode>(), row.read_integer(0, 1) != 0, row.read_integer(0, max_energy)};
  });
  return records;
}

}  // namespace millwright::power
