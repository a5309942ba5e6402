# A smelter east of the plant, between a crate of ore and a crate for ingots. Try `machine info 15 1 -2`, and
# `function demo:reinforce_smelter` to double its speed.
fill 11 0 -4 20 0 2 demo:floor
multiblock place demo:smelter 15 1 -2
fill 0 1 -3 15 1 -3 demo:cable

setblock 12 1 -1 demo:crate
setblock 18 1 -1 demo:crate
store add 12 1 -1 demo:ore 1000000
store link 12 1 -1 14 2 -1 amount=2 ticks=10
store link 16 2 -1 18 1 -1 ticks=10
