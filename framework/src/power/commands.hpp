#pragma once

#include "millwright/events.hpp"
#include "power/block_lifecycle.hpp"
#include "power/node_selector.hpp"
#include "power/queries.hpp"

namespace millwright {

/// The validated modifications of power blocks and areas. A call that fails changes nothing.
class PowerCommands {
public:
  explicit PowerCommands(power::Components& components)
      : components_(components), blocks_(components), selector_(components.wiring), queries_(components) {}

  /// Called when the settings, load mode or charge of a block have been set.
  std::function<void(Pos)> setting_observer = [](Pos) {};
  /// Called when an area has been created or removed, or one of its channels set.
  std::function<void(EventKind, std::string_view, const Box&)> area_observer = [](EventKind, std::string_view,
                                                                                  const Box&) {};

  /// Returns the modified node, or nullopt if only a load was modified.
  Result<std::optional<FoundNode>> apply_settings(NodeRef ref, const PowerSettings& settings);
  /// Resets a block's watts, priorities and load to the values of its definition.
  Result<> reset_settings(Pos pos);
  Result<> set_mode(Pos pos, LoadMode mode);
  Result<> set_switch(Pos pos, bool on);
  Result<PowerLink> link_nodes(NodeRef from, NodeRef to, std::optional<Milliwatts> limit, bool one_way);
  /// Removes the links between two blocks, restricted to the named nodes if any. Returns the number removed.
  Result<size_t> unlink_nodes(NodeRef a, NodeRef b);
  /// Adds production and demand for the next tick.
  Result<FoundNode> queue_power(NodeRef ref, Milliwatts production, Milliwatts demand);
  /// Charges a block's batteries in order, or discharges them if `amount` is negative. Returns the energy
  /// transferred, with the sign of `amount`.
  Int128 add_energy(Pos pos, Int128 amount);

  Result<> create_area(std::string_view name, const Box& box);
  Result<> remove_area(std::string_view name);
  Result<> set_channel(std::string_view area, Channel channel, ChannelMode mode);
  Result<> use_energy(std::string_view area, Channel channel, Energy energy);

private:
  power::BlockOverrides& modify_overrides(Pos pos);
  Result<> modify_load(Pos pos, const std::function<void(power::BlockOverrides&)>& modify);
  void set_stored(const FoundNode& found, Energy stored);

  power::Components& components_;
  power::BlockLifecycle blocks_;
  power::NodeSelector selector_;
  PowerQueries queries_;
};

}  // namespace millwright
