-- Generates a meadow that is level at y = 0 around the factory, and rises into wooded hills beyond it.

local CENTER_X, CENTER_Z, LEVEL_RADIUS, SLOPE_WIDTH = 10, 5, 44, 40
local TREE_CHANCE, FLOWER_CHANCE, GRASS_CHANCE = 0.012, 0.02, 0.16
local FLOWERS = { "flowers:rose", "flowers:dandelion_yellow", "flowers:geranium", "flowers:dandelion_white" }
local SCHEMATICS = minetest.get_modpath("default") .. "/schematics/"

---@param x integer
---@param z integer
---@return number From 0 on the level ground to 1 in the hills.
local function get_hill_weight(x, z)
  return math.min(1, math.max(0, (math.hypot(x - CENTER_X, z - CENTER_Z) - LEVEL_RADIUS) / SLOPE_WIDTH))
end

---@param x integer
---@param z integer
---@return integer
local function get_height(x, z)
  local hills = 9 + 6 * math.sin(x / 19 + 2 * math.sin(z / 31)) + 4 * math.cos(z / 13 + x / 37)
  return math.floor(math.max(0, hills) * get_hill_weight(x, z))
end

---@param min Vector
---@param max Vector
---@param voxels VoxelManip
---@param area VoxelArea
local function fill_ground(min, max, voxels, area)
  local contents = voxels:get_data()
  local grass, dirt = minetest.get_content_id("default:dirt_with_grass"), minetest.get_content_id("default:dirt")
  local stone = minetest.get_content_id("default:stone")
  for z = min.z, max.z do
    for x = min.x, max.x do
      local height = get_height(x, z)
      for y = min.y, math.min(max.y, height) do
        contents[area:index(x, y, z)] = y == height and grass or y > height - 3 and dirt or stone
      end
    end
  end
  voxels:set_data(contents)
end

---@param pos Vector The first node above the ground.
---@param random_fraction number From 0 to 1.
---@param voxels VoxelManip
local function add_plant(pos, random_fraction, voxels)
  local is_in_factory = pos.x >= -15 and pos.x <= 38 and pos.z >= -22 and pos.z <= 28
  local variety = (pos.x * 7 + pos.z * 13) % 4 + 1
  if random_fraction < TREE_CHANCE and get_hill_weight(pos.x, pos.z) > 0 then
    local schematic = SCHEMATICS .. (variety == 1 and "aspen_tree.mts" or "apple_tree.mts")
    local ground = vector.offset(pos, 0, -1, 0)
    minetest.place_schematic_on_vmanip(voxels, ground, schematic, "random", nil, false, "place_center_x,place_center_z")
  elseif random_fraction < GRASS_CHANCE and not is_in_factory then
    voxels:set_node_at(
      pos,
      { name = random_fraction < FLOWER_CHANCE and FLOWERS[variety] or "default:grass_" .. variety }
    )
  end
end

minetest.register_on_generated(function(min, max, seed)
  local voxels, min_edge, max_edge = minetest.get_mapgen_object("voxelmanip")
  fill_ground(min, max, voxels, VoxelArea:new({ MinEdge = min_edge, MaxEdge = max_edge }))
  local random = PcgRandom(seed)
  for z = min.z, max.z do
    for x = min.x, max.x do
      local y = get_height(x, z) + 1
      if y >= min.y and y <= max.y then
        add_plant(vector.new(x, y, z), random:next(0, 9999) / 10000, voxels)
      end
    end
  end
  voxels:set_lighting({ day = 0, night = 0 }, min, max)
  voxels:calc_lighting()
  voxels:write_to_map()
end)
