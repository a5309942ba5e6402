function industry:build/tower
store add -1 0 0 industry:crude_oil 20
tick step 50
expect contents.industry:heavy_oil == 10 run store get 0 1 0
expect contents.industry:diesel == 6 run store get 0 2 0
expect contents.industry:naphtha == 4 run store get 0 3 0

setblock 1 2 1 industry:output_hatch
expect instances.length == 0 run multiblock at 0 0 0
expect reason == counts run multiblock explain 0 0 0
setblock 0 2 0 industry:casing
expect instances.length == 1 run multiblock at 0 0 0
