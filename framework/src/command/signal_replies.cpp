#include "command/signal_replies.hpp"

namespace millwright {

Object describe_signal_block(const SignalInfo& info) {
  const SignalType& type = *info.type;
  Object data = Object().with("on", info.on).with("type", type.kind);
  if (type.kind == SignalKind::wire) {
    if (!type.color.empty()) data.add("color", type.color);
    data.add("drivers_on", info.active_driver_count).add("links", to_array(info.links));
  }
  if (type.kind == SignalKind::gate) {
    data.add("op", type.op).add("delay", type.delay);
    data.add("inputs", to_array(info.inputs)).add("output", info.outputs.front());
  }
  if (type.kind == SignalKind::sensor) data.add("reads", type.reads);
  if (info.next_change_tick) data.add("changes_at", *info.next_change_tick);
  return data;
}

}  // namespace millwright
