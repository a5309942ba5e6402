# The command `tally` comes from scripts/tally.lua.
function demo:build/plant
function demo:build/smelter
tick step 220
expect made.demo:ingot == 2 run tally
expect used.demo:ore == 4 run tally
