# The firebox is at the origin, and the dynamo to its west.
multiblock place industry:boiler ~ ~ ~
multiblock place industry:turbine ~-1 ~ ~
