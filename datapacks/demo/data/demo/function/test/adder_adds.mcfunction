# 5 + 6 is 01011, reading the indicators from the west.
function demo:build/adder
tick step 10
expect on == false run signal get -12 1 -25
expect on == true run signal get -8 1 -26
expect on == false run signal get -2 1 -26
expect on == true run signal get 4 1 -26
expect on == true run signal get 10 1 -26

# 13 + 7 is 10100.
signal press -10 2 -21
signal press 10 2 -21
tick step 10
expect on == true run signal get -12 1 -25
expect on == false run signal get -8 1 -26
expect on == true run signal get -2 1 -26
expect on == false run signal get 4 1 -26
expect on == false run signal get 10 1 -26
expect block == demo:indicator[lit=true] run getblock -12 1 -25
