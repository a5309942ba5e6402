# A reactor with three turbines, each at the end of a pipe.
fill -10 0 -4 10 0 10 demo:floor
multiblock place demo:reactor 0 2 -1
multiblock place demo:turbine -7 2 -1
multiblock place demo:turbine 7 2 -1
multiblock place demo:turbine 0 2 8 facing=south

fill -5 2 0 -2 2 0 demo:flange
fill -4 2 0 -3 2 0 demo:pipe[axis=x]
clone -5 2 0 -2 2 0 2 2 0
fill 0 2 2 0 2 5 demo:flange
fill 0 2 3 0 2 4 demo:pipe[axis=z]

# A crate keeps one fuel rod topped up. The plant burns only what its cable takes.
setblock -3 1 -3 demo:crate
store add -3 1 -3 demo:fuel 100000
store link -3 1 -3 0 2 0 ticks=20
store move -3 1 -3 0 2 0 demo:fuel 8
setblock 0 2 -2 demo:cable
setblock 0 1 -2 demo:cable
