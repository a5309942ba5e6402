#pragma once

#include <string>

#include "millwright/events.hpp"

namespace millwright {

/// Returns the object that clients and scripts receive: `event`, `tick` and the fields of the event's kind.
Object describe_event(const Event& event);
/// Appends the JSON text of describe_event(`event`) to `out`, without building the object.
void write_event_json(const Event& event, std::string& out);

}  // namespace millwright
