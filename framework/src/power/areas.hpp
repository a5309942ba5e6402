#pragma once

#include <map>
#include <set>

#include "core/containers.hpp"
#include "millwright/power/grid.hpp"
#include "power/area_index.hpp"
#include "power/area_record.hpp"
#include "power/wakeup_schedule.hpp"
#include "state/record_table.hpp"

namespace millwright::power {

/// All areas and controllers. A controller runs only when its supply or load changes, or when a timer
/// indicates that its cell has reached a threshold.
class Areas {
public:
  using AreaMap = std::map<std::string, Area, std::less<>>;
  struct Flip {
    const Area* area;
    Channel channel;
  };

  Areas(ChangeSet& changes, PowerGrid& grid);

  const AreaMap& get_all() const { return areas_; }
  Result<const Area*> find(std::string_view name) const;
  /// Returns null if `pos` is outside every area.
  const Area* find_at(Pos pos) const { return index_.find_first_overlapping(Box::from_pos(pos)); }

  /// The caller must then call add_load for each load inside `box`.
  Result<> create(std::string_view name, const Box& box);
  Result<> remove(std::string_view name);
  Result<> set_mode(std::string_view name, Channel channel, ChannelMode mode);
  Result<> use_energy(std::string_view name, Channel channel, Energy energy);

  /// Adds `delta` to the load of `channel` in the area that contains `pos`, if any.
  void add_load(Pos pos, Channel channel, Milliwatts delta);
  void add_controller(Pos pos, PowerNode consumer, PowerNode cell);
  void remove_controller(Pos pos);
  /// Finishes an edit: powers off each area left without a controller. Shed flags are cleared only if
  /// `is_permanent`, which is false for a reload that may be reverted.
  void power_off_uncontrolled(bool is_permanent);

  /// Updates the grid demand of each stale controller and marks it due.
  void update_demands();
  bool are_demands_current() const { return stale_controllers_.empty(); }
  /// Handles a grid notification. Returns whether `pos` is a controller.
  bool handle_notification(Pos pos) {
    if (!controllers_.contains(pos)) return false;
    due_controllers_.push_back(pos);
    return true;
  }
  /// Runs the due controllers; call it after the grid's tick. Returns those whose cell rate changed.
  std::vector<Pos> run_controllers();
  /// Whether any one-time energy is queued for the next tick.
  bool has_one_time_energy() const { return !one_time_energy_areas_.empty(); }

  bool has_flips() const { return !changed_areas_.empty(); }
  /// Returns the channels that turned on or off since the last call, sorted by area name.
  std::vector<Flip> take_flips();

  /// Returns the boxes of the areas that it created. The caller must call add_load for each load in them.
  std::vector<Box> roll_back();
  void write_all(RowWriter& writer) const;
  void read(RowReader& reader);

private:
  struct Controller {
    PowerNode consumer;
    PowerNode cell;
    /// The area that contains it, or null.
    Area* area;

    /// Returns `area` if this controller, which is at `pos`, is its active one. Otherwise returns null.
    Area* find_controlled_area(Pos pos) const {
      return area != nullptr && *area->controllers.begin() == pos ? area : nullptr;
    }
  };

  Result<Area*> find_for_update(std::string_view name);
  Area& insert_area(const std::string& name, const Box& box);
  void erase_area(Area& area);
  void restore_area(Area& area, const AreaRecord& record);
  void invalidate_demand(const Area& area);
  /// Call it before `area` is modified.
  void record_area(Area& area);
  Milliwatts run_controller(Pos pos, const Controller& controller, Area& area);

  PowerGrid& grid_;
  AreaMap areas_;
  AreaIndex index_;
  HashMap<Pos, Controller> controllers_;
  HashSet<Pos> stale_controllers_;
  std::vector<Pos> due_controllers_;
  WakeupSchedule timers_;
  using NameSet = std::set<std::string, std::less<>>;
  /// Exactly the areas in which a channel has one-time energy.
  NameSet one_time_energy_areas_;
  /// The areas that lost a controller in the current edit.
  NameSet uncontrolled_areas_;
  /// The areas whose channels may have flipped.
  NameSet changed_areas_;
  RecordTable<std::string, AreaRecord> records_;
};

}  // namespace millwright::power
