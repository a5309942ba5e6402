multiblock place industry:control_room 0 0 0
function industry:build/plant at=-4,0,3
expect reasons.0.code == role_short run assembly form 0 0 0

# A neighbour's plant does not count.
multiblock place industry:boiler 0 0 -5 by=neighbour
multiblock place industry:turbine -1 0 -5 by=neighbour
assembly form 0 0 0
expect assembly == null run assembly members 0 0 0

function industry:build/plant at=5,0,3
expect assembly == null run assembly members 0 0 0
assembly form 0 0 0
expect assembly.counts.plant == 2 run assembly members 0 0 0
