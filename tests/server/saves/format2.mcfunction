# What format2.db holds. Its packs are on no disk, so every definition comes from the save.
expect tick == 260 run status
expect blocks == 31226 run status
expect block == minecraft:stone run getblock -19980 -2030 -19980
expect packs.2.enabled == false run datapack list

expect multiblocks == 17 run status
expect instances.0.stats.heat == 600 run multiblock at 0 2 -1
expect instances.0.formed_by == builder run multiblock at 100 0 0
expect total == 0 run multiblock at 110 0 0
expect instances.0.state == dormant run multiblock at 120 0 0
expect assembly.id == 1 run assembly members 0 2 -1
expect assembly.state == running run assembly members 0 2 -1
expect assembly.stats.power == 1500 run assembly members 0 2 -1

expect stored == 6.25 run power node 160 0 0
expect links.0.limit == 12.5 run power node 160 0 0
expect links.0.one_way == true run power node 160 0 0
expect watts == 700 run power node 170 0 0
expect priority == 3 run power node 170 0 0
expect mode == off run power node 180 0 0
expect stored == 3900 run area info workshop
expect channels.lighting.queued == 2 run area info workshop

expect on == true run signal get 150 0 0
expect changes_at == 300 run signal get 130 0 0

expect progress == 59.466 run machine info 0 2 -1
expect contents.demo:ore == 46 run store get 14 2 -1
expect made.demo:ingot == 7 run tally

expect locked == more:bake run machine info 200 0 0
expect inputs.demo:deep_ore == 1 run machine info 200 0 0
expect assembly.parents.0.definition == more:street run assembly members 200 0 0
expect targets.0.accepts == demo:gravel run pipe network 24 1 6
expect per_tick.demo:water == -5 run store get 21 2 6
expect requests.0.memo == greeting run client log game
expect events.0.sequence == 1 run stream read feed

# What was under way goes on: a script's timer, a button, a gate's delay, a battery, a queued feed, a job and a conveyor.
tick step 19
expect block == minecraft:air run getblock 100 9 0
tick step 1
expect block == minecraft:bell run getblock 100 9 0
tick step 20
expect on == false run signal get 150 0 0
expect on == true run signal get 130 0 0
expect stored == 31.5 run power node 160 0 0
tick step 40
expect made.demo:ingot == 11 run tally
expect contents.demo:plate == 7 run store get 35 1 6
expect contents.demo:ingot == 3 run store get 18 1 -1

# The tank that was taken apart by hand stays so, and ids go on from where they were.
expect total == 0 run multiblock at 110 0 0
expect instances.0.id == 19 run multiblock form 110 0 0

# The burner kept 100 of its 1,000 watt-ticks, so two more fuel power the 300 W heater for 7 ticks.
store add 190 0 0 more:peat 2
tick step 7
expect powered == true run power node 191 0 0
tick step 1
expect powered == false run power node 191 0 0
