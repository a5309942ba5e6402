function industry:build/furnace
setblock 0 1 0 industry:tungsten_coil
expect instances.length == 0 run multiblock at 0 0 0
expect reason == uniform run multiblock explain 0 0 0
fill -1 1 0 1 2 2 industry:tungsten_coil replace industry:copper_coil
expect instances.0.stats.temperature == 3000 run multiblock at 0 0 0
