#pragma once

#include "power/wiring.hpp"

namespace millwright {

/// Like PowerCallback, for the nodes of blocks. It must not modify the world or any system.
using NodeCallback = std::function<Milliwatts(Pos pos, std::string_view node, Milliwatts amount)>;

/// Each may have a callback for the same block. Both receive the flow of a producer. An acceptor's share
/// is offered to the script's callback first, and the declined part to the host's.
enum class CallbackOwner : uint8_t { script, host };

namespace power {

/// The callbacks of producers and acceptors, by block id. They are not saved.
class NodeCallbacks {
public:
  NodeCallbacks(const Wiring& wiring, PowerGrid& grid) : wiring_(wiring), grid_(grid) {}

  /// Sets the callback of every node of `type` in each block with id `block`. An empty `callback` removes it.
  /// Scans the world for those blocks.
  Result<> set_callback(const Id& block, NodeType type, CallbackOwner owner, NodeCallback callback);
  /// Gives a new node the callbacks of its block.
  void attach_callbacks(const FoundNode& found);

private:
  using SharedCallback = std::shared_ptr<const NodeCallback>;
  /// Indexed by CallbackOwner.
  using OwnerCallbacks = std::array<SharedCallback, 2>;

  const Wiring& wiring_;
  PowerGrid& grid_;
  HashMap<std::pair<Id, NodeType>, OwnerCallbacks> callbacks_;
};

}  // namespace power
}  // namespace millwright
