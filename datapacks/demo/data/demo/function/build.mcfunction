# The whole demo. tools/run builds it in a new world.
function demo:build/plant
function demo:build/adder
function demo:build/workshop
function demo:build/backup
function demo:build/smelter
function demo:build/plate_line
