# The plant goes on without a turbine, and takes it back once it is mended.
function demo:build/plant
expect assembly.stats.power == 1500 run assembly members 0 2 -1

setblock 7 2 0 air
expect assembly.stats.power == 1000 run assembly members 0 2 -1

setblock 7 2 0 demo:rotor
expect assembly.stats.power == 1500 run assembly members 0 2 -1
