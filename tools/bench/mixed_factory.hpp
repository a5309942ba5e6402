#pragma once

// A factory as players build it. A production line has a fuelled generator and three chains of crusher,
// smelter and press, a battery whose sensor closes a breaker to a backup, an indicator with hooks, and an
// area with a lamp. Every third line is short of fuel.

#include "support/server_fixture.hpp"

namespace millwright {

enum class FactoryVariant : uint8_t {
  /// Each line is one network.
  separate,
  /// Plain cable joins all lines.
  grid,
  /// Each line has a link of 500 W to that cable.
  limited,
  /// As `separate`, with 300 recipes for each machine, tags, chance, and pipes from the presses.
  modded
};

/// Starts `server` frozen, builds the factory through its socket, and runs it until every stage is working.
Client start_mixed_factory(ServerFixture& server, int machine_count, FactoryVariant variant);

}  // namespace millwright
