# The one fuel that is alight is 200 ticks at 1,500 W, which is 750 ticks of smelting at 400 W.
function demo:build/plant
function demo:build/smelter
store unlink -3 1 -3 0 2 0
store take 0 2 0 demo:fuel 8
tick step 1000
expect reason == no_inputs run machine info 0 2 -1
expect reason == no_power run machine info 15 1 -2
expect progress == 50 run machine info 15 1 -2
expect total == 7 run store get 18 1 -1
