# The lowest tier counts, so every casing has to go. The smelter stays formed, and its next job is faster.
fill 14 1 -2 16 3 0 demo:reinforced_casing replace demo:casing
