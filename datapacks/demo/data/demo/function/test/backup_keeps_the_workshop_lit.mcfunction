# With no plant, the workshop takes 520 W. The battery loses 26 J a tick alone, and gains 24 J with the backup.
function demo:build/workshop
function demo:build/backup
power set 0 1 -8 stored=5000
power set 1 1 -7 stored=9500
expect switch == off run power node 2 1 -6

tick step 288
expect stored == 2012 run power node 1 1 -7
expect switch == off run power node 2 1 -6
tick step
expect switch == on run power node 2 1 -6
expect on == true run signal get 3 2 -6

tick step 292
expect stored == 8994 run power node 1 1 -7
expect flow == 1000 run power node 3 1 -6
tick step
expect switch == off run power node 2 1 -6
expect powered == true run power node -2 1 -11
