function industry:build/line
store add 1 0 0 industry:wire 4
store add 2 0 0 industry:steel 2
store add 3 0 0 industry:magnet 1
tick step 40
expect reason == no_inputs run machine info 0 0 0
store add 1 0 0 industry:steel 2
store add 2 0 0 industry:wire 4
tick step 40
expect contents.industry:motor == 1 run store get 4 0 0

# The order turns with the line: facing south, it runs west.
multiblock place industry:line 0 0 10 facing=south
setblock 0 2 10 industry:power_supply
store add -1 0 10 industry:steel 2
store add -2 0 10 industry:wire 4
store add -3 0 10 industry:magnet 1
tick step 40
expect contents.industry:motor == 1 run store get -4 0 10
