# Ore arrives at tick 10, and an ingot takes 100 ticks in plain casing and 50 in reinforced.
function demo:build/plant
function demo:build/smelter
tick step 120
expect assembly.state == running run assembly members 0 2 -1
expect total == 1 run store get 18 1 -1

function demo:reinforce_smelter
expect ticks == 100 run machine info 15 1 -2
tick step 200
expect ticks == 50 run machine info 15 1 -2
expect total == 4 run store get 18 1 -1
