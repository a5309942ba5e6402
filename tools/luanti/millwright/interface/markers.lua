-- Translucent blocks that show where a structure lacks a block, or has a wrong one.

local import = ...
local catalog = import("definitions/catalog")
local coordinates = import("world/coordinates")
local names = import("definitions/names")
local text = import("interface/text")

local markers = { ENTITY = "millwright:marker" }

local LIFETIME = 60
local MAX_LABELLED_MARKERS = 6

local markers_by_player = {} ---@type table<string, ObjectRef[]>

minetest.register_entity(markers.ENTITY, {
  initial_properties = {
    visual = "cube",
    use_texture_alpha = true,
    glow = 14,
    shaded = false,
    physical = false,
    pointable = false,
    static_save = false,
  },
  age = 0,
  on_step = function(self, elapsed)
    self.age = self.age + elapsed
    local node_name = minetest.get_node(self.object:get_pos()).name
    local is_replaced = node_name ~= self.node_name and node_name ~= "air"
    if self.age > LIFETIME or is_replaced or self.expects_air and node_name == "air" then
      self.object:remove()
    end
  end,
})

---Returns the front tile of the first block that `expected` accepts, or nil.
---@param expected string An ingredient, such as `#demo:casings or demo:pipe[axis=x]`.
---@return string?
local function find_example_tile(expected)
  local id = catalog.get_example(expected:match("^[^ []*"), catalog.block_tags)
  local definition = minetest.registered_nodes[names.get_item(id) or ""]
  local tile = definition and definition.tiles and definition.tiles[#definition.tiles]
  return type(tile) == "string" and tile or nil
end

---@param mismatch {pos: Position, expected: string, found: string}
---@param has_label boolean
---@return ObjectRef?
local function add_marker(mismatch, has_label)
  local pos = coordinates.to_vector(mismatch.pos)
  local object = minetest.add_entity(pos, markers.ENTITY)
  if not object then
    return nil
  end
  local entity, node_name = object:get_luaentity(), minetest.get_node(pos).name
  entity.node_name, entity.expects_air = node_name, mismatch.expected == catalog.AIR
  local is_empty, tile = node_name == "air", find_example_tile(mismatch.expected)
  local texture = not is_empty and "millwright_marker_wrong.png"
    or (tile and ("(%s)^[opacity:150^"):format(tile) or "") .. "millwright_marker.png"
  local size = is_empty and 0.9 or 1.04
  object:set_properties({
    textures = { texture, texture, texture, texture, texture, texture },
    visual_size = { x = size, y = size, z = size },
    nametag = has_label and text.format_message(mismatch.expected) or "",
  })
  return object
end

---Replaces the markers that `player_name` asked for before.
---@param player_name string
---@param mismatches {pos: Position, expected: string, found: string}[]
function markers.show(player_name, mismatches)
  for _, object in ipairs(markers_by_player[player_name] or {}) do
    object:remove()
  end
  local objects = {}
  for _, mismatch in ipairs(mismatches) do
    objects[#objects + 1] = add_marker(mismatch, #mismatches <= MAX_LABELLED_MARKERS)
  end
  markers_by_player[player_name] = objects[1] and objects
end

minetest.register_on_leaveplayer(function(player)
  markers.show(player:get_player_name(), {})
end)

return markers
