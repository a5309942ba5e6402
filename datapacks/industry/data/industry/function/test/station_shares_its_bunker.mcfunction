function industry:build/station
expect assembly.parents.0.counts.plant == 2 run assembly members -4 0 3
expect assembly.stats.power == 1000 run assembly members 0 0 0

# Each plant burns one coal from the bunker: 500 W for 5 seconds.
store add -1 0 0 industry:coal 2
tick step 120
expect total == 0 run store get -1 0 0
expect stored == 5000 run power node 0 0 3
