-- Runs the Lua that a test's player sends, and replies in chat. The global `driver` holds the tests' helpers.

driver = { protected_positions = {}, step_count = 0 }

-- The tests' client only implements the registration of a new password.
minetest.register_on_prejoinplayer(function(name)
  minetest.remove_player_auth(name)
end)

minetest.register_globalstep(function()
  driver.step_count = driver.step_count + 1
end)

function minetest.is_protected(pos)
  return driver.protected_positions[minetest.pos_to_string(pos)] == true
end

function minetest.is_creative_enabled()
  return driver.is_creative == true
end

-- The test pack uses these two ids.
minetest.register_alias("t:clay", "default:clay")
minetest.register_node(":t:anvil", {})

---Converts one of Millwright's positions.
---@return Vector
function driver.locate(x, y, z)
  return vector.new(x, y, -1 - z)
end

---Generates an area and keeps it loaded. Sets `driver.is_loaded` when it is. Generating a chunk rewrites the
---mapblocks around it, so those around the area are generated too.
---@param min Vector
---@param max Vector
function driver.load_area(min, max)
  driver.is_loaded = false
  minetest.emerge_area(vector.subtract(min, 16), vector.add(max, 16), function(mapblock, _, remaining_count)
    local corner = vector.multiply(mapblock, 16)
    if VoxelArea:new({ MinEdge = vector.subtract(min, 15), MaxEdge = max }):containsp(corner) then
      minetest.forceload_block(corner, true)
    end
    driver.is_loaded = remaining_count == 0
  end)
end

---@param names string|string[]
---@return Vector[]
function driver.find_nodes(names)
  return (minetest.find_nodes_in_area(vector.new(-16, -16, -16), vector.new(15, 15, 15), names))
end

---Pauses the server at the next reply from Millwright that contains the first of `texts`, then the second, and so on.
---Each pause creates the file `paused` in the world directory, and lasts until that file is deleted.
---@param texts string[]
function driver.pause_at_replies(texts)
  local parse_json, marker_path = minetest.parse_json, minetest.get_worldpath() .. "/paused"
  function minetest.parse_json(line, ...)
    if line:find(texts[1], 1, true) then
      table.remove(texts, 1)
      minetest.safe_file_write(marker_path, "")
      repeat
        local marker = io.open(marker_path)
      until not (marker and marker:close())
    end
    if #texts == 0 then
      minetest.parse_json = parse_json
    end
    return parse_json(line, ...)
  end
end

---Removes what a test leaves behind in Luanti.
---@param player ObjectRef
function driver.reset_game(player)
  driver.protected_positions, driver.is_creative = {}, false
  minetest.set_player_privs(player:get_player_name(), { interact = true, shout = true })
  player:get_inventory():set_list("main", {})
  minetest.bulk_set_node(driver.find_nodes({ "default:brick", "default:stone" }), { name = "air" })
  for _, entity in pairs(minetest.luaentities) do
    entity.object:remove()
  end
end

---@param totals table<string, integer>
---@param stack ItemStack
local function add_stack(totals, stack)
  local is_parcel = stack:get_name() == "millwright:parcel"
  local name = is_parcel and stack:get_meta():get_string("resource") or stack:get_name()
  if not stack:is_empty() then
    totals[name] = (totals[name] or 0)
      + (is_parcel and tonumber(stack:get_meta():get_string("count")) or stack:get_count())
  end
end

---@param player ObjectRef
---@return table<string, integer>
function driver.count_inventory(player)
  local totals = {}
  for _, stack in ipairs(player:get_inventory():get_list("main")) do
    add_stack(totals, stack)
  end
  return totals
end

---Merges the player's stacks into the first slots.
---@param player ObjectRef
function driver.compact_inventory(player)
  local inventory = player:get_inventory()
  local list = inventory:get_list("main")
  inventory:set_list("main", {})
  for _, stack in ipairs(list) do
    inventory:add_item("main", stack)
  end
end

---@return table<string, integer>
function driver.count_dropped_items()
  local totals = {}
  for _, entity in pairs(minetest.luaentities) do
    add_stack(totals, ItemStack(entity.object:get_pos() and entity.itemstring))
  end
  return totals
end

minetest.register_on_player_receive_fields(function(player, _, fields)
  if not fields.lua then
    return
  end
  local is_ok, value = pcall(function()
    return assert(loadstring("local player = ...; " .. fields.lua))(player)
  end)
  minetest.chat_send_player(player:get_player_name(), "RESULT " .. minetest.write_json({ ok = is_ok, value = value }))
  return true
end)
