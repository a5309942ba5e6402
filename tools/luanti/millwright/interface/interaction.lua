-- What a right click on a block does.

local import = ...
local catalog = import("definitions/catalog")
local coordinates = import("world/coordinates")
local forms = import("interface/forms")
local messages = import("messages")
local names = import("definitions/names")
local players = import("items/players")

local interaction = {}

---@param player ObjectRef
---@param pos Vector
local function flip_power_switch(player, pos)
  local node = players.run(player, coordinates.create_command("power", "node", pos))
  if node then
    players.run(player, coordinates.create_command("power", "switch", pos, node.switch == "on" and "off" or "on"))
  end
end

---@param id string
---@return boolean
local function is_usable(id)
  local block = catalog.blocks[id]
  if catalog.cores[id] or not block then
    return catalog.cores[id] == true
  end
  local has_form = #block.stores > 0 or block.load ~= nil or block.apc == true
  return has_form or catalog.is_pressable(block) or catalog.has_power_switch(block)
end

local function handle_right_click(pos, node, player, stack)
  local block = catalog.blocks[names.blocks[node.name]]
  if not (players.is_connected(player) and messages.check_protection(pos, player:get_player_name())) then
    return stack
  elseif block and catalog.is_pressable(block) then
    players.run(player, coordinates.create_command("signal", "press", pos))
  elseif block and catalog.has_power_switch(block) and #block.stores == 0 then
    flip_power_switch(player, pos)
  else
    forms.open(player, pos, false)
  end
  return stack
end

---Returns the `on_rightclick` of a block. One that has no use for it has none, so that players can build against it.
---@param id string
---@return function?
function interaction.get_right_click_handler(id)
  return is_usable(id) and handle_right_click or nil
end

---Applies the current definitions to the registered nodes.
function interaction.update_nodes()
  for node_name, id in pairs(names.blocks) do
    rawset(minetest.registered_nodes[node_name], "on_rightclick", interaction.get_right_click_handler(id))
  end
end

return interaction
