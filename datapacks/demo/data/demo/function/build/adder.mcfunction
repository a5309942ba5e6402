# A four-bit adder at the north end, lowest bit to the east. Each bit has two levers, one for each number.
fill -13 0 -27 12 0 -17 demo:floor

# A half adder is an xor and an and gate, back to back between two rails. This one adds the levers.
fill 8 1 -22 10 1 -21 demo:red_wire
setblock 8 2 -21 demo:lever
setblock 10 2 -21 demo:lever
setblock 9 1 -22 demo:xor_gate
setblock 9 1 -21 demo:and_gate[facing=south]

# This one adds that sum to the carry from the bit before.
setblock 9 1 -23 demo:red_wire
fill 9 1 -25 11 1 -24 demo:red_wire
setblock 10 1 -25 demo:xor_gate
setblock 10 1 -24 demo:and_gate[facing=south]
setblock 10 1 -26 demo:indicator

# Either may carry. Blue wire runs beside red without joining it.
fill 9 1 -20 9 1 -19 demo:blue_wire
setblock 10 1 -23 demo:blue_wire
fill 11 1 -22 11 1 -19 demo:blue_wire
setblock 10 1 -19 demo:or_gate[facing=south]
fill 6 1 -18 10 1 -18 demo:red_wire
fill 6 1 -24 6 1 -19 demo:red_wire

# Three more bits, and the last carry.
clone 6 1 -26 11 2 -18 0 1 -26
clone 0 1 -26 11 2 -18 -12 1 -26
setblock -12 1 -25 demo:indicator

# It starts at 5 + 6.
signal set 8 2 -21 on
signal set -4 2 -21 on
signal set 4 2 -21 on
signal set -2 2 -21 on
