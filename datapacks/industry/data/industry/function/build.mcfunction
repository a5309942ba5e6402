# One of each machine, south of the demo factory.
function industry:build/furnace at=-12,1,20
function industry:build/tower at=-6,1,20
function industry:build/line at=-1,1,20
function industry:build/tank at=7,1,20
function industry:build/station at=0,1,30
store add -13 1 20 industry:iron 32
store add -13 1 20 industry:coal 32
store add -7 1 20 industry:crude_oil 60
store add 7 2 21 industry:diesel 10000
store add -1 1 30 industry:coal 1000
