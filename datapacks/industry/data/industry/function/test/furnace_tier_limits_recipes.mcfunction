function industry:build/furnace
store add -1 0 0 industry:rutile 2
store add -1 0 0 industry:iron 1
store add -1 0 0 industry:coal 1
tick step 100
expect contents.industry:steel == 1 run store get 1 0 0
expect reason == requirement_unmet run machine info 0 0 0

# Tungsten coils reach the temperature, and halve the recipe's 80 ticks.
fill -1 1 0 1 2 2 industry:tungsten_coil replace industry:copper_coil
tick step 41
expect contents.industry:titanium == 1 run store get 1 0 0
