#pragma once

#include "power/power.hpp"

// Power descriptions for command replies and `inspect`. Amounts are in watts and joules.

namespace millwright {

class PowerSystem;

/// Describes the node `ref`, or the block's load if it has no nodes and `ref` names none.
Result<Object> describe_power(const PowerSystem& power_system, NodeRef ref);
/// Like describe_power, with every node listed under `nodes` if there are several.
Object describe_power_block(const PowerSystem& power_system, Pos pos);
Object describe_network_report(const NetworkReport& network, Pos pos);
Object describe_power_link(const PowerLink& link);
Object describe_area(const Area& area, const Power& power);

/// Explains why a consumer or load is unpowered: `powered`, a machine-readable `reason`, a human-readable
/// `message`, and the limiting edges or switches. `format_error` produces the message.
Result<Object> explain_power(Power& power, NodeRef ref, const ErrorFormatter& format_error);

}  // namespace millwright
