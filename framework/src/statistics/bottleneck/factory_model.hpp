#pragma once

#include "statistics/bottleneck/machine_capacity.hpp"
#include "statistics/bottleneck/rate_network.hpp"
#include "statistics/bottleneck/resource_routing.hpp"

namespace millwright {

/// A FactoryGraph as a RateNetwork. Each resource in a group is a buffer. So is the time of a machine, a link
/// or an extractor, which the recipes or resources that it handles take from.
class FactoryModel {
public:
  using Group = FactoryGraph::Group;
  using MachineNode = FactoryGraph::MachineNode;

  struct MachineTime {
    const MachineNode* node;
    /// For its first recipe.
    MachineCapacity capacity;
  };
  struct TransferTime {
    const FactoryGraph::Transfer* transfer;
    /// The most that one move carries, which a small store makes less than the transfer's own amount.
    int64_t amount;
  };
  struct Stock {
    const Group* group;
    /// The first member, for an input that has several.
    Id resource;
    /// The resource, or the filter of that input.
    std::string name;
  };
  using BufferSubject = std::variant<MachineTime, TransferTime, Stock>;
  /// Empty for a process that passes a member of a filter to the buffer of that filter.
  using ProcessSubject = std::variant<std::monostate, const MachineNode*, const FactoryGraph::Route*>;
  using CapacityEstimator = std::function<MachineCapacity(const MachineNode&, const Recipe&)>;

  /// The process of the first recipe of the first machine. Buffer 0 is the time of that machine.
  static constexpr size_t root_process = 0;

  /// All arguments must outlive this object.
  FactoryModel(const FactoryGraph& graph, const ResourceRouting& routing, const Statistics& statistics,
               const CapacityEstimator& estimate_capacity);

  RateNetwork network;
  /// By their indexes in `network`.
  std::vector<BufferSubject> buffer_subjects;
  std::vector<ProcessSubject> process_subjects;

private:
  size_t add_buffer(BufferSubject subject, const RateNetwork::Buffer& buffer);
  size_t add_process(ProcessSubject subject);
  size_t get_resource_buffer(const Group& group, const Id& resource);
  size_t get_input_buffer(const Group& group, const ResourceFilter& filter);
  std::vector<Id> list_present_members(const Group& group, const ResourceFilter& filter) const;
  void add_machine(const MachineNode& node, const CapacityEstimator& estimate_capacity);
  void add_inputs(size_t process, const MachineNode& node, const Recipe& recipe,
                  const MachineCapacity& capacity);
  void add_outputs(size_t process, const MachineNode& node, const Recipe& recipe,
                   const MachineCapacity& capacity);
  void add_route(const FactoryGraph::Route& route);

  const ResourceRouting& routing_;
  const Statistics& statistics_;
  /// By group index, and the text of a resource or filter.
  HashMap<std::pair<size_t, std::string>, size_t> stock_buffers_;
  HashMap<const FactoryGraph::Transfer*, size_t> transfer_buffers_;
};

}  // namespace millwright
