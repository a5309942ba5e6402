# Every function under test/ is a test, and starts in an empty world.
multiblock place starter:boiler 0 0 0
expect instances.0.state == formed run multiblock at 0 0 0
expect block == minecraft:lantern run getblock 0 2 0

# Without one of its bricks it breaks, and says which.
setblock 1 0 0 air
expect instances.length == 0 run multiblock at 0 0 0
expect mismatches.0.pos == [1,0,0] run multiblock explain 0 0 0
