std = "luajit"
max_line_length = 120

read_globals = {
  "default", "dump", "ItemStack", "minetest", "PcgRandom", "vector", "VoxelArea", "VoxelManip",
  math = { fields = { "hypot" } },
  string = { fields = { "split", "trim" } },
  table = { fields = { "copy", "indexof", "insert_all" } },
}
files["tests/luanti/driver"] = { globals = { "driver", "minetest.is_creative_enabled", "minetest.is_protected", "minetest.parse_json" } }
files["tools/bench/luanti"] = { globals = { "driver" }, read_globals = { "mesecon", "pipeworks" } }
