#pragma once

#include <array>
#include <vector>

#include "power/allocation.hpp"
#include "power/topology.hpp"

namespace millwright::power {

/// Computes one tick of one network. An instance is reused between solves only for its buffers.
class Solver {
public:
  explicit Solver(Devices& devices) : devices_(devices) {}

  /// Uses the battery charges after `tick` ticks. Modifies no device.
  void solve(Layout& layout, int64_t tick);
  /// Returns the share of each acceptor and battery in the last solve.
  std::span<const Claim> get_sink_claims() const { return sink_claims_; }
  /// Writes the result of the last solve to the devices.
  void publish_results();
  /// Sets the charge rate of each battery, and returns the first tick on which a charge may change the
  /// result.
  int64_t update_battery_rates();

  /// A consumer's deficit on the next tick, and the vertices that share that deficit.
  struct Shortage {
    Int128 missing = 0;
    std::span<const Vertex> vertices;
    /// Whether any vertex has unused supply.
    bool has_surplus_elsewhere = false;
  };
  Shortage compute_shortage(Layout& layout, DeviceId consumer);

private:
  /// The supply and consumption of one sub-network in the steps completed so far.
  struct Balance {
    Int128 production = 0;
    /// The maximum output of its batteries until allocate_battery_output, and the actual output afterwards.
    Int128 battery_output = 0;
    Int128 consumption = 0;
    Int128 demand = 0;
    uint8_t kind_mask = 0;
  };
  struct MergeEntry {
    SortKey key;
    Vertex vertex;
  };

  DeviceGroup& get_device_group(size_t member_index) {
    return devices_.groups[layout_->members[member_index].group];
  }
  std::span<SortedDeviceList::Chunk> get_sorted_chunks(size_t member_index, DeviceKind kind);
  template <class Visitor>
  void for_each_in_order(DeviceKind kind, Visitor&& visit);
  std::span<const uint32_t> sort_merge_entries(DeviceKind kind);
  template <class SupplyFunction>
  Int128 set_supplies(SupplyFunction&& compute_supply);
  void accumulate_shares(std::span<const Claim> claims, Int128 Balance::*field);

  void collect_inputs();
  void serve_drains();
  void admit_consumers();
  void admit_by_chunks(Int128 total_supply);
  void allocate_battery_output();
  void allocate_surplus();
  void allocate_production();

  Devices& devices_;
  FlowNetwork single_vertex_flow_;
  Layout* layout_ = nullptr;
  FlowNetwork* flow_ = nullptr;
  int64_t tick_ = 0;
  /// Whether every consumer needs a claim, not only those whose result may have changed.
  bool needs_all_consumer_claims_ = false;
  uint8_t kind_mask_ = 0;

  /// Indexed by vertex. Only the entries of the layout's members are valid.
  std::vector<uint32_t> balance_indices_;
  std::vector<Balance> balances_;
  std::vector<size_t> matching_members_;
  std::vector<MergeEntry> merge_entries_;
  /// The last result of sort_merge_entries for each DeviceKind. It only speeds up the next sort.
  std::array<std::vector<uint32_t>, std::tuple_size_v<decltype(DeviceGroup::lists)>> merge_orders_;
  std::vector<std::pair<SortedDeviceList::Chunk*, PoweredState>> chunk_results_;
  std::vector<Claim> drains_;
  std::vector<Claim> consumers_;
  std::vector<Claim> surplus_sinks_;
  std::vector<Claim> battery_claims_;
  std::vector<Claim> sink_claims_;
  std::vector<Claim> producers_;
  PoweredState powered_state_ = PoweredState::all;
  /// How much the supply can grow before an unpowered consumer might become powered.
  Int128 margin_ = 0;
};

}  // namespace millwright::power
