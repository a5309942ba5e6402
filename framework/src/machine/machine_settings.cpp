#include "machine/machine_settings.hpp"

namespace millwright {
namespace {

constexpr std::string_view machine_key_columns = "x, y, z, scope, machine, master";
constexpr Table machine_locks_table{"machine_locks", machine_key_columns, "recipe"};
constexpr Table machine_turns_table{"machine_turns", machine_key_columns, "turn", TableUpdate::at_checkpoint};

void write_settings(RowWriter& writer, const Pos& core, const CoreSettings& settings) {
  for (const auto& [owner, setting] : settings) {
    if (setting.locked_recipe != Id())
      writer.put(machine_locks_table,
                 Row::from_values(core, owner.scope, owner.machine, owner.master, setting.locked_recipe));
    if (setting.turn != 0)
      writer.put(machine_turns_table,
                 Row::from_values(core, owner.scope, owner.machine, owner.master, setting.turn));
  }
}

}  // namespace

MachineSettings::MachineSettings(const World& world, ChangeSet& changes)
    : BlockRecords(world, changes, write_settings) {}

MachineSetting MachineSettings::get_setting(Pos core, const JobOwner& owner) const {
  const auto* settings = find(core);
  const MachineSetting* setting = settings != nullptr ? find_or_null(*settings, owner) : nullptr;
  return setting != nullptr ? *setting : MachineSetting();
}

void MachineSettings::set_setting(Pos core, const JobOwner& owner, const MachineSetting& setting) {
  const MachineSetting previous = get_setting(core, owner);
  if (setting != previous) modify(core)[owner] = setting;
  if (setting.locked_recipe != previous.locked_recipe && lock_observer) lock_observer(core);
}

void MachineSettings::set_turn(Pos core, const JobOwner& owner, int64_t turn) {
  CoreSettings& settings = modify(core);
  // Testing for equality is cheaper than ordering.
  const auto existing = std::ranges::find(settings, owner, &CoreSettings::value_type::first);
  (existing != settings.end() ? existing->second : settings[owner]).turn = turn;
}

void MachineSettings::read(RowReader& reader) {
  const auto read_key = [&](RowCursor& row) -> MachineSetting& {
    auto& settings = modify(row.read_pos());
    return settings[read_job_owner(row)];
  };
  reader.for_each_row(machine_locks_table, [&](RowCursor& row) {
    MachineSetting& setting = read_key(row);
    setting.locked_recipe = row.read_id();
  });
  reader.for_each_row(machine_turns_table, [&](RowCursor& row) {
    MachineSetting& setting = read_key(row);
    setting.turn = row.read_integer(1);
  });
}

}  // namespace millwright
