# The core is at the origin. Three input hatches and the output hatch follow to the east.
multiblock place industry:line ~ ~ ~
setblock ~ ~2 ~ industry:power_supply
