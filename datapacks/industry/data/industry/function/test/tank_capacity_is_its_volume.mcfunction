function industry:build/tank
store add 0 1 1 industry:diesel 100000
expect contents.industry:diesel == 27000 run store get 2 1 1

# Raise the roof by one block. The contents stay.
clone 0 2 0 2 2 2 0 3 0
fill 0 2 1 2 2 1 industry:glass
fill 1 2 0 1 2 2 industry:glass
setblock 1 2 1 air
expect capacity == 36000 run store get 1 1 0
store take 2 1 1 industry:diesel 7000
expect contents.industry:diesel == 20000 run store get 1 1 0
