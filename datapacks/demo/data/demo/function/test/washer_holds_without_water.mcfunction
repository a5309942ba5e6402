function demo:build/plant
function demo:build/plate_line
tick step 60
setblock 21 2 7 air
store take 21 2 6 demo:water 1000
tick step 50
expect state == paused run machine info 21 1 6
expect reason == no_inputs run machine info 21 1 6

setblock 21 2 7 demo:fluid_pipe
tick step 10
expect state == running run machine info 21 1 6
