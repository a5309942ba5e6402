# The core is at the origin, with the input hatch to its west and the three output hatches above it.
fill ~-1 ~ ~ ~1 ~4 ~2 industry:casing hollow
setblock ~ ~ ~ industry:tower_core
setblock ~-1 ~ ~ industry:input_hatch
setblock ~ ~ ~2 industry:power_hatch
fill ~ ~1 ~ ~ ~3 ~ industry:output_hatch
setblock ~ ~ ~3 industry:power_supply
