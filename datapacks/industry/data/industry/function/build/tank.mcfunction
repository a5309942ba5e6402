# A 3x3x3 tank from the origin, with the core in its north face and valves in its west and east faces.
fill ~ ~ ~ ~2 ~2 ~2 industry:frame hollow
setblock ~1 ~ ~1 industry:glass
setblock ~1 ~2 ~1 industry:glass
setblock ~1 ~1 ~2 industry:glass
setblock ~ ~1 ~1 industry:valve
setblock ~2 ~1 ~1 industry:valve
setblock ~1 ~1 ~ industry:tank_core
