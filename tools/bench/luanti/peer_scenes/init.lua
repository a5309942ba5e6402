-- Adds the peers' scenes to `driver`. Positions are Millwright's.

---Three seconds, counted in steps so that a server that lags does not get more to do in each.
local FEED_INTERVAL_STEPS = 3 / 0.09
local ORE, PRODUCT = "default:cobble", "default:stone"

local injectors, furnaces = {}, {}
local feed_position = 0

---Builds a chest, an injector, two tubes and a furnace along +x.
function driver.build_furnace_line(x, y, z)
  local line = {}
  for index, name in ipairs({
    "default:chest",
    "pipeworks:filter",
    "pipeworks:tube_1",
    "pipeworks:tube_1",
    "default:furnace",
  }) do
    line[index] = driver.locate(x + index - 1, y, z)
    minetest.set_node(line[index], { name = name })
  end
  pipeworks.after_place(line[3])
  pipeworks.after_place(line[4])
  minetest.get_meta(line[1]):get_inventory():add_item("main", ORE .. " 99")
  minetest.get_meta(line[5]):get_inventory():add_item("fuel", "default:coalblock 9")
  table.insert(injectors, line[2])
  table.insert(furnaces, line[5])
end

---@return integer
function driver.count_products()
  local count = 0
  for _, pos in ipairs(furnaces) do
    local stack = minetest.get_meta(pos):get_inventory():get_stack("dst", 1)
    count = count + (stack:get_name() == PRODUCT and stack:get_count() or 0)
  end
  return count
end

-- A player would pulse the injectors through wires. Calling them directly spares pipeworks that cost.
minetest.register_globalstep(function()
  local first = math.floor(feed_position)
  feed_position = feed_position + #injectors / FEED_INTERVAL_STEPS
  for index = first, math.floor(feed_position) - 1 do
    local pos = injectors[index % #injectors + 1]
    minetest.registered_nodes["pipeworks:filter"].mesecons.effector.action_on(pos, minetest.get_node(pos))
  end
end)

---@param name string
---@param output_z integer For a gate: its direction along Luanti's z, 1 or -1. Otherwise 0.
function driver.place_mesecon(x, y, z, name, output_z)
  local pos, node = driver.locate(x, y, z), { name = name, param2 = 0 }
  while output_z ~= 0 and minetest.registered_nodes[name].mesecons.receptor.rules(node)[1].z ~= output_z do
    node.param2 = node.param2 + 1
  end
  minetest.set_node(pos, node)
  mesecon.on_placenode(pos, node)
end
