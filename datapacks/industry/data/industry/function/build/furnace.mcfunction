# The core is at the origin, between the input hatch (west) and the output hatch (east).
multiblock place industry:furnace ~ ~ ~
setblock ~ ~ ~3 industry:power_supply
