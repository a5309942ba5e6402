# A hook runs at the core, so ~ ~ ~ is the firebox.
setblock ~ ~2 ~ minecraft:lantern
