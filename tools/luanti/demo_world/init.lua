local mod_path = minetest.get_modpath("demo_world")

dofile(mod_path .. "/terrain.lua")
dofile(mod_path .. "/welcome.lua")
