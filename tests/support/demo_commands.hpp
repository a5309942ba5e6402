#pragma once

#include <string_view>

namespace millwright {

/// The commands that act on a world, for one in which `function demo:build` has run. The sequence can be
/// repeated.
inline constexpr std::string_view demo_command_lines = R"(status
digest
help
complete multi
say hello
tally
tick step
getblock 0 2 -1
getblocks -13 0 -27 20 4 10
inspect 0 2 -1
expect on == true run signal get 8 2 -21
setblock 0 9 0 stone
clone -8 1 -1 -6 3 1 0 10 0
multiblock place demo:reactor 0 20 0
multiblock unform 0 20 0
multiblock explain 0 20 0
multiblock form 0 20 0
fill -2 9 -2 4 24 4 air
multiblock list
multiblock info demo:reactor
multiblock instances
multiblock at 0 2 -1
multiblock export -1 1 -1 1 4 1
assembly list
assembly info demo:steam_plant
assembly members 0 2 -1
assembly explain 0 2 -1
assembly form 0 2 -1
assembly state 0 2 -1 formed
assembly energy 0 2 -1
assembly store 0 2 -1
assembly export 1
power node 1 1 -7
power network 1 1 -7
power networks
power explain 15 1 -2
power set 1 1 -7 stored=5000
power reset 3 1 -6
power feed 1 1 -7 5
power drain 1 1 -7 5
power link 3 1 -6 1 1 -7 limit=10
power unlink 3 1 -6 1 1 -7
power switch 0 1 -5 on
power mode -2 1 -11 active
area create shed 0 30 0 4 34 4
area remove shed
area list
area info workshop
area channel workshop lighting auto
area use workshop lighting 1
signal set 10 2 -21 on
signal lit -13 0 -27 20 4 10
signal link 6 1 -18 9 1 -23
signal unlink 6 1 -18 9 1 -23
store add 18 1 -1 demo:slag 2
store move 18 1 -1 -3 1 -3 demo:slag 1
store take -3 1 -3 demo:slag 1
store get 18 1 -1
store link 18 1 -1 -3 1 -3
store unlink 18 1 -1 -3 1 -3
machine info 15 1 -2
view assemblies
view block demo:cable
view sections
view states -13 0 -27 20 4 10
view structures -13 0 -27 20 4 10)";

/// The commands that report on the machines and the history of such a world.
inline constexpr std::string_view demo_report_lines = R"(machine stats 15 1 -2
machine bottleneck 15 1 -2
machine list limit=10
production
history list limit=10)";

}  // namespace millwright
