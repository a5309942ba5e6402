setblock ~ ~ ~ demo:indicator[lit=false]
