-- Placing and removing the mod's nodes. A player's edit is a request that Millwright must accept first. Any other
-- edit is forwarded afterwards.

local import = ...
local blocks = import("world/blocks")
local catalog = import("definitions/catalog")
local client = import("server/client")
local coordinates = import("world/coordinates")
local edit_queue = import("world/edit_queue")
local map_writer = import("world/map_writer")
local messages = import("messages")
local mirror = import("world/mirror")
local names = import("definitions/names")
local players = import("items/players")
local shadows = import("world/shadows")

local building = {}

---Returns where Luanti would place a node, or nil if it would refuse.
---@param pointed_thing table
---@return Vector?
local function find_target(pointed_thing)
  for _, pos in ipairs({ pointed_thing.under, pointed_thing.above }) do
    local node = minetest.get_node_or_nil(pos)
    if node and node.name ~= "ignore" and (minetest.registered_nodes[node.name] or {}).buildable_to then
      return pos
    end
  end
  return nil
end

---Extractors and sensors face away from the block that they are placed against, gates and switches face away from
---the player, and other blocks face the player.
---@param id string
---@param player ObjectRef
---@param pointed_thing table
---@return BlockState
local function choose_state(id, player, pointed_thing)
  local block = catalog.blocks[id] or { properties = {}, edges = {} }
  local normal = vector.subtract(pointed_thing.above, pointed_thing.under)
  local look = minetest.yaw_to_dir(player:get_look_horizontal())
  local signal_type = block.signal and block.signal.type
  local direction = (block.pipe and block.pipe.extract or signal_type == "sensor") and normal
    or (signal_type == "gate" or #block.edges > 0) and look
    or vector.multiply(look, -1)
  local properties =
    { axis = normal.x ~= 0 and "x" or normal.z ~= 0 and "z" or "y", facing = coordinates.to_facing(direction) }
  for name, value in pairs(properties) do
    local allowed = block.properties[name] or name == "facing" and not block.properties.axis and { value } or {}
    properties[name] = table.indexof(allowed, value) > 0 and value or nil
  end
  if minetest.registered_nodes[names.nodes[id].idle].paramtype2 ~= "facedir" then
    properties.facing = nil
  end
  return { id = id, properties = properties }
end

---Returns Millwright's block at `pos`, once it has every earlier edit. Tells the player if it cannot.
---@param player ObjectRef
---@param pos Vector
---@return BlockState?
local function fetch_state(player, pos)
  edit_queue.flush(math.huge)
  local result = players.run(player, coordinates.create_command("getblock", pos))
  return result and blocks.parse_state(result.block)
end

---@param player ObjectRef
---@param pos Vector
local function report_stale_node(player, pos)
  messages.tell_player(player:get_player_name(), "That block has just changed. Try again.")
  mirror.invalidate_position(pos)
end

local function place_node(stack, player, pointed_thing)
  if not players.is_connected(player) then
    return client.is_online() and minetest.item_place_node(stack, player, pointed_thing) or stack
  end
  local pos, name, id = find_target(pointed_thing), player:get_player_name(), names.blocks[stack:get_name()]
  if not (pos and id and messages.check_protection(pos, name)) then
    return stack
  elseif not coordinates.is_in_world(pos) then
    messages.tell_player(
      name,
      ("Machines must be between the heights %d and %d."):format(coordinates.MIN_Y, coordinates.MAX_Y)
    )
    return stack
  end
  local state = choose_state(id, player, pointed_thing)
  shadows.forward_structure(pos, state)
  local previous = fetch_state(player, pos)
  if not previous then
    return stack
  elseif previous.id ~= catalog.AIR and not previous.properties.luanti then
    report_stale_node(player, pos)
    return stack
  end
  local memo = minetest.is_creative_enabled(name) and {} or { resource = id, change = -1 }
  if memo.resource then
    stack:take_item()
    players.credit(player, id, 1)
  end
  local command = coordinates.create_command("setblock", pos, blocks.format_state(state), "if=" .. previous.id)
  if players.transact(player, command, memo) then
    local node_name = names.nodes[id].idle
    local param2 = blocks.get_param2(node_name, state)
    map_writer.run_own_change(pos, minetest.item_place_node, ItemStack(node_name), player, pointed_thing, param2)
  end
  mirror.invalidate_position(pos)
  return stack
end

local function handle_place(stack, player, pointed_thing)
  local node = pointed_thing.type == "node" and minetest.get_node(pointed_thing.under)
  local on_rightclick = node and (minetest.registered_nodes[node.name] or {}).on_rightclick
  if on_rightclick and player and not player:get_player_control().sneak then
    return on_rightclick(pointed_thing.under, node, player, stack, pointed_thing) or stack
  end
  return node and place_node(stack, player, pointed_thing) or stack
end

local function handle_dig(pos, node, player)
  if not players.is_connected(player) then
    return client.is_online() and minetest.node_dig(pos, node, player)
  end
  local name = player:get_player_name()
  local state = messages.check_protection(pos, name) and fetch_state(player, pos)
  if not state then
    return false
  elseif
    state.id == catalog.AIR
    or state.properties.luanti
    or names.blocks[node.name] ~= (names.nodes[state.id] and state.id)
  then
    report_stale_node(player, pos)
    return false
  end
  local has_item = minetest.is_creative_enabled(name)
    and player:get_inventory():contains_item("main", names.get_item(state.id))
  local command = coordinates.create_command("setblock", pos, "air", "if=" .. state.id)
  local result = players.transact(player, command, has_item and {} or { resource = state.id, change = 1 })
  if result then
    map_writer.run_own_change(pos, minetest.node_dig, pos, node, player)
  end
  mirror.invalidate_position(pos)
  return result ~= nil
end

---A player receives the block through the balance, so Luanti must not drop it too.
local function remove_own_drops(pos, _, _, drops)
  for index = map_writer.is_own_change(pos) and #drops or 0, 1, -1 do
    drops[index] = nil
  end
end

local function handle_blast(pos)
  local id = names.blocks[minetest.get_node(pos).name]
  if id and client.is_online() then
    edit_queue.push({ pos = pos, removed = id, drops_block = true })
    map_writer.run_own_change(pos, minetest.remove_node, pos)
    mirror.invalidate_position(pos)
  end
end

---@param pos Vector
---@param is_placement boolean
local function forward_foreign_change(pos, is_placement)
  if map_writer.is_own_change(pos) then
    return
  end
  local node = minetest.get_node(pos)
  local id = names.blocks[node.name]
  if id and is_placement then
    edit_queue.push({ pos = pos, placed = blocks.format_state(blocks.read_orientation(id, node)) })
  elseif id then
    edit_queue.push({ pos = pos, removed = id })
  end
  mirror.invalidate_position(pos)
end

building.node_callbacks = {
  on_place = handle_place,
  on_dig = handle_dig,
  preserve_metadata = remove_own_drops,
  on_blast = handle_blast,
  on_construct = function(pos)
    forward_foreign_change(pos, true)
  end,
  on_destruct = function(pos)
    forward_foreign_change(pos, false)
  end,
  -- A screwdriver turns a node with no callback.
  on_rotate = false,
}

minetest.register_on_placenode(function(pos, node, placer)
  local shadow = coordinates.is_in_world(pos) and shadows.create_shadow(node, false)
  if shadow then
    local by = players.is_connected(placer) and placer:get_player_name() or nil
    edit_queue.push({
      pos = pos,
      removed = blocks.TERRAIN,
      placed = blocks.format_state(shadow),
      only_in_air = true,
      by = by,
    })
    shadows.forward_structure(pos, shadow)
  end
  mirror.handle_game_node_change(pos)
end)

minetest.register_on_dignode(function(pos, node, digger)
  local shadow = shadows.create_shadow(node, false)
  if shadow then
    edit_queue.push({
      pos = pos,
      removed = shadow.id,
      by = players.is_connected(digger) and digger:get_player_name() or nil,
    })
  end
  mirror.handle_game_node_change(pos)
end)

return building
