# With the breaker open the battery carries the workshop, and then the cell keeps the lights on longest.
function demo:build/plant
function demo:build/workshop
tick step 400
expect powered == true run power node 0 3 -13
expect stored == 10000 run power node 1 1 -7
expect flow == 520 run power node 0 2 -1

power switch 0 1 -5 off
tick step 100
expect flow == -520 run power node 1 1 -7
expect supply == grid run area info workshop

tick step 450
expect channels.equipment.on == false run area info workshop
expect channels.lighting.on == true run area info workshop
expect reason == shortfall run power explain 0 1 -8

power switch 0 1 -5 on
tick step
expect powered == true run power node -2 1 -11
