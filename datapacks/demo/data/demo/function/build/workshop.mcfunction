# A workshop north of the plant. Try `power switch 0 1 -5 off`: the battery runs down until the backup starts.
# Without the backup (`setblock 3 1 -6 air`) the controller's cell runs down too, and sheds the lathe and then the lights.
fill -4 0 -13 4 0 -5 demo:floor
fill -4 1 -13 -4 3 -13 demo:floor
fill 4 1 -13 4 3 -13 demo:floor
fill -4 4 -13 4 4 -13 demo:floor

fill 0 1 -7 0 1 -3 demo:cable
setblock 0 1 -5 demo:breaker
setblock 1 1 -7 demo:battery
power switch 0 1 -5 on

area create workshop -4 1 -13 4 4 -8
setblock 0 1 -8 demo:area_controller
setblock -2 1 -11 demo:lathe
setblock 3 1 -12 demo:fan
fill -1 3 -13 1 3 -13 demo:ceiling_light
power mode -2 1 -11 active
power mode -1 3 -13 active
power mode 0 3 -13 active
power mode 1 3 -13 active
