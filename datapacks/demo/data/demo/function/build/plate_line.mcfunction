# Ore to plates, from west to east: a crusher, a washer, a kiln and a press, joined by pipes. Try `machine list`,
# `pipe network 24 1 6` and `store take 35 1 6 demo:plate 64`.
fill 11 0 3 36 0 10 demo:floor
fill 0 1 -3 11 1 -3 demo:cable
fill 11 1 -3 11 1 5 demo:cable
fill 11 1 5 31 1 5 demo:cable

fill 13 1 6 34 1 6 demo:item_pipe
multiblock place demo:crusher 16 1 6
multiblock place demo:washer 21 1 6
multiblock place demo:kiln 26 1 6
multiblock place demo:press 31 1 6
setblock 13 1 6 demo:item_extractor[facing=east]
setblock 18 1 6 demo:item_extractor[facing=east]
setblock 23 1 6 demo:item_extractor[facing=east]
setblock 28 1 6 demo:item_extractor[facing=east]
setblock 33 1 6 demo:item_extractor[facing=east]

setblock 12 1 6 demo:crate
store add 12 1 6 demo:deep_ore 100000
store add 30 1 6 demo:plate_mould 1

# A pump keeps the washer's tank full.
multiblock place demo:pump 21 2 9
setblock 21 2 8 demo:fluid_extractor[facing=north]
setblock 21 2 7 demo:fluid_pipe

# The kiln takes only dust, and a branch takes only the gravel.
setblock 24 1 7 demo:item_pipe
pipe set 24 1 7 accepts=demo:gravel
setblock 24 1 8 demo:crate

# The press stops when the bin is over half full, and starts again when it is under a quarter.
setblock 35 1 6 demo:plate_bin
setblock 35 1 7 demo:stock_sensor[facing=south]
fill 31 1 8 35 1 8 demo:red_wire
setblock 31 1 7 demo:red_wire
