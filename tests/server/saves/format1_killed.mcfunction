# Millwright 0.1.0 served format1.db, made these changes and was killed. They are only in the write-ahead log, and the
# blocks only in its rows of block_log.
expect tick == 280 run status
expect blocks == 30962 run status
expect block == minecraft:iron_block run getblock 300 0 0
expect block == minecraft:air run getblock -19980 -2030 -19980
expect instances.0.formed_by == survivor run multiblock at 310 0 0
expect contents.demo:ore == 53 run store get 14 2 -1
expect stored == 19 run power node 160 0 0
expect jobs == 2 run status
