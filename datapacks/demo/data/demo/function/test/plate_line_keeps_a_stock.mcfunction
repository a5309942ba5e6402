function demo:build/plant
function demo:build/plate_line
tick step 2000
expect total == 33 run store get 35 1 6
expect reason == switched_off run machine info 31 1 6
expect contents.demo:plate_mould == 1 run store get 30 1 6
expect contents.demo:gravel > 10 run store get 24 1 8

# It stays off until the stock is low.
store take 35 1 6 demo:plate 17
tick step 100
expect total == 16 run store get 35 1 6
store take 35 1 6 demo:plate 1
tick step 500
expect total == 33 run store get 35 1 6
