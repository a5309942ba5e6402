#include "power/node_callbacks.hpp"

namespace millwright::power {

Result<> NodeCallbacks::set_callback(const Id& block, NodeType type, CallbackOwner owner,
                                     NodeCallback callback) {
  if (!supports_callback(type)) return fail<"no_node.callback", "A {0} cannot have a callback">(type);
  callbacks_[{block, type}][static_cast<size_t>(owner)] =
      callback ? std::make_shared<NodeCallback>(std::move(callback)) : nullptr;
  const BlockStates& states = wiring_.get_world().get_states();
  for (const auto& placed :
       wiring_.find_blocks([&](StateId state) { return states[state].block.id == block; })) {
    wiring_.for_each_node(placed.pos, [&](const FoundNode& found) { attach_callbacks(found); });
  }
  return {};
}

void NodeCallbacks::attach_callbacks(const FoundNode& found) {
  const NodeType type = found.get_definition().spec.type;
  if (callbacks_.empty() || !supports_callback(type)) return;
  const OwnerCallbacks* callbacks =
      find_or_null(callbacks_, std::pair(wiring_.get_world().get_block_id(found.pos), type));
  if (callbacks == nullptr || std::ranges::all_of(*callbacks, std::logical_not()))
    return grid_.set_callback(found.node, {});
  grid_.set_callback(found.node, [callbacks = *callbacks, type, pos = found.pos,
                                  name = found.get_definition().name](Milliwatts amount) {
    Milliwatts accepted = 0;
    for (const SharedCallback& callback : callbacks) {
      if (!callback) continue;
      const Milliwatts returned_amount = (*callback)(pos, name, amount - accepted);
      if (type == NodeType::acceptor)
        accepted += std::clamp<Milliwatts>(returned_amount, 0, amount - accepted);
    }
    return accepted;
  });
}

}  // namespace millwright::power
