# A control room at the origin, with its bunker to the west, and two plants that charge one battery.
multiblock place industry:control_room ~ ~ ~
function industry:build/plant at=~-4,~,~3
function industry:build/plant at=~5,~,~3
fill ~-5 ~ ~2 ~4 ~ ~2 industry:cable
setblock ~ ~ ~3 industry:battery
assembly form ~ ~ ~
