setblock ~ ~ ~ demo:indicator[lit=true]
