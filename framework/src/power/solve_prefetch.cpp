#include "power/solve_prefetch.hpp"

#include "core/prefetch.hpp"

namespace millwright::power {
namespace {

/// Only this many groups of a network, and devices of a list, are prefetched. More would evict each other.
constexpr size_t max_prefetch_count = 12;

template <class T>
std::span<const T> take_prefetched_part(const std::vector<T>& items) {
  return std::span(items).first(std::min(items.size(), max_prefetch_count));
}

}  // namespace

void prefetch_solves(const Topology& topology, std::span<const NetworkId> upcoming) {
  const auto get_layout = [&](NetworkId id) { return topology.networks.get_network(id).layout.get(); };
  const auto for_each_group = [&](auto visit) {
    return [&, visit](NetworkId id) {
      if (get_layout(id) == nullptr) return;
      for (const Layout::Member& member : take_prefetched_part(get_layout(id)->members))
        visit(topology.devices.groups[member.group]);
    };
  };
  const auto for_each_chunk = [&](auto visit) {
    return for_each_group([visit](const DeviceGroup& group) {
      for (const SortedDeviceList& list : group.lists) {
        if (const auto* chunk = list.find_first_chunk()) visit(*chunk);
      }
    });
  };
  prefetch_upcoming(
      upcoming, [&](NetworkId id) { prefetch_object(get_layout(id)); },
      [&](NetworkId id) {
        if (const Layout* layout = get_layout(id)) prefetch_object(layout->members.data());
      },
      for_each_group([](const DeviceGroup& group) { prefetch_object(&group); }),
      for_each_chunk([](const SortedDeviceList::Chunk& chunk) { prefetch_object(&chunk); }),
      for_each_chunk([](const SortedDeviceList::Chunk& chunk) {
        prefetch_bytes(chunk.keys.data(), take_prefetched_part(chunk.keys).size_bytes());
      }),
      for_each_chunk([&](const SortedDeviceList::Chunk& chunk) {
        for (const SortKey& key : take_prefetched_part(chunk.keys))
          prefetch_object(&topology.devices[key.device]);
      }));
}

}  // namespace millwright::power
