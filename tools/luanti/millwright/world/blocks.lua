-- Converts between Millwright's block states and Luanti's nodes.
--
-- Millwright owns the blocks of the packs, and the map owns the game's nodes. Where a structure depends on one of the
-- latter, Millwright holds a shadow of it: a block with the property `luanti=true`.

local import = ...
local catalog = import("definitions/catalog")
local coordinates = import("world/coordinates")
local names = import("definitions/names")

---@class BlockState
---@field id string
---@field properties table<string, string> Those that are not at their default.

---@class BlockAppearance How a block state appears in the map.
---@field state BlockState
---@field kind "machine"|"shadow"|"game" `game` is a node of the game that was placed from Millwright's side.
---@field nodes table<Variant, string>
---@field param2 integer
---@field is_active boolean? Whether a property such as `lit` is true.

local blocks = { TERRAIN = "luanti:terrain" }

local ACTIVE_PROPERTIES = { "lit", "active", "on", "powered" }
local FACEDIR_BY_AXIS = { x = 12, z = 4 }

---@param text string `ns:id[property=value,...]`
---@return BlockState
function blocks.parse_state(text)
  local id, property_list = text:match("^([^[]*)(.*)")
  local properties = {}
  for name, value in property_list:gmatch("([^][,=]+)=([^],]*)") do
    properties[name] = value
  end
  return { id = id, properties = properties }
end

---@param state BlockState
---@return string
function blocks.format_state(state)
  local assignments = {}
  for name, value in pairs(state.properties) do
    assignments[#assignments + 1] = name .. "=" .. value
  end
  table.sort(assignments)
  return #assignments == 0 and state.id or ("%s[%s]"):format(state.id, table.concat(assignments, ","))
end

---@param state BlockState
---@param name string
---@return string?
function blocks.get_property(state, name)
  local values = catalog.get_properties(state.id)[name]
  return state.properties[name] or values and values[1] or name == "facing" and "north" or nil
end

---@param node_name string
---@param state BlockState
---@return integer
function blocks.get_param2(node_name, state)
  if minetest.registered_nodes[node_name].paramtype2 ~= "facedir" then
    return 0
  end
  local facedir = coordinates.FACEDIR_BY_FACING[blocks.get_property(state, "facing")]
  return FACEDIR_BY_AXIS[blocks.get_property(state, "axis")] or facedir or 0
end

---Returns how the block state `text` appears, or nil for air.
---@param text string
---@return BlockAppearance?
function blocks.get_appearance(text)
  local state = blocks.parse_state(text)
  if state.id == catalog.AIR then
    return nil
  elseif state.properties.luanti then
    return { state = state, kind = "shadow" }
  end
  local appearance = { state = state, kind = "machine", nodes = names.nodes[state.id] }
  if not appearance.nodes then
    local item = not catalog.blocks[state.id] and names.get_item(state.id)
    appearance.kind = item and minetest.registered_nodes[item] and "game" or "machine"
    local name = appearance.kind == "game" and item or names.UNKNOWN_NODE
    appearance.nodes = { idle = name, formed = name, active = name }
  end
  appearance.param2 = blocks.get_param2(appearance.nodes.idle, state)
  for _, name in ipairs(ACTIVE_PROPERTIES) do
    appearance.is_active = appearance.is_active or blocks.get_property(state, name) == "true"
  end
  return appearance
end

---Returns the block `id`, turned as `node` is.
---@param id string
---@param node {name: string, param2: integer}
---@return BlockState
function blocks.read_orientation(id, node)
  local properties = {}
  if minetest.registered_nodes[node.name].paramtype2 ~= "facedir" then
    return { id = id, properties = properties }
  end
  local allowed = catalog.get_properties(id)
  for name, facedirs in pairs({ facing = coordinates.FACEDIR_BY_FACING, axis = allowed.axis and FACEDIR_BY_AXIS }) do
    for value, facedir in pairs(facedirs) do
      if facedir == node.param2 and (not allowed[name] or table.indexof(allowed[name], value) > 0) then
        properties[name] = value
      end
    end
  end
  properties.facing = not properties.axis and properties.facing or nil
  return { id = id, properties = properties }
end

return blocks
