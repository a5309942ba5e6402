# A backup for the workshop. The sensor has the battery behind it, and closes the breaker to the generator when
# the charge falls below 20%. It opens it again above 90%.
setblock 1 1 -6 demo:cable
setblock 2 1 -6 demo:breaker[facing=west]
setblock 3 1 -6 demo:backup_generator

setblock 2 1 -7 demo:charge_sensor[facing=east]
fill 2 2 -7 2 2 -6 demo:red_wire
setblock 3 2 -6 demo:indicator
