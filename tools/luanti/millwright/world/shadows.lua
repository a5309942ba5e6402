-- Forwards the game's own nodes that matter to a structure: those that its definition names, and solid ones where
-- its shape needs air.

local import = ...
local blocks = import("world/blocks")
local catalog = import("definitions/catalog")
local client = import("server/client")
local coordinates = import("world/coordinates")
local edit_queue = import("world/edit_queue")
local names = import("definitions/names")

---@class Frame : Box The bounds of a structure that depends on the game's nodes.
---@field needs_air boolean

local shadows = {}

---How far from a player's action nodes are forwarded at once. The mirror does the rest once a structure has formed.
local MAX_FRAME_RADIUS = 16
local NEIGHBOURHOOD_RADIUS = 2

---By content id.
local node_names = setmetatable({}, {
  __index = function(cache, content_id)
    cache[content_id] = minetest.get_name_from_content_id(content_id)
    return cache[content_id]
  end,
})

---Returns the frame of a structure, or nil if its definition does not depend on the game's nodes.
---@param structure {definition: string, min: Position, max: Position}
---@return Frame?
function shadows.get_frame(structure)
  local needs_air, names_game_node = false, false
  for _, id in ipairs((catalog.multiblocks[structure.definition] or { blocks = {} }).blocks) do
    needs_air = needs_air or id == catalog.AIR
    names_game_node = names_game_node or not (id == catalog.AIR or names.nodes[id] or catalog.blocks[id])
  end
  if not (needs_air or names_game_node) then
    return nil
  end
  local frame = coordinates.to_box(structure)
  frame.needs_air = needs_air
  return frame
end

---Returns the shadow of a game's node, or nil if it needs none.
---@param node {name: string, param2: integer}
---@param includes_terrain boolean
---@param kept_id string? An id that counts as named.
---@return BlockState?
function shadows.create_shadow(node, includes_terrain, kept_id)
  local definition = minetest.registered_nodes[node.name]
  if not definition or names.is_machine_node(node.name) then
    return nil
  end
  local id = names.get_resource(node.name)
  local state = id and (catalog.uses[id] or id == kept_id) and blocks.read_orientation(id, node)
    or includes_terrain and definition.walkable and { id = blocks.TERRAIN, properties = {} }
  if state then
    state.properties.luanti = "true"
  end
  return state or nil
end

---Queues the edits that make the existing shadows in `box`, and those that `frames` need, agree with the map.
---@param box Box
---@param appearances table<integer, BlockAppearance> Millwright's blocks in `box`, by cell index.
---@param frames Frame[]
function shadows.reconcile(box, appearances, frames)
  local voxels = VoxelManip()
  local min_edge, max_edge = voxels:read_from_map(box.min, box.max)
  local area = VoxelArea:new({ MinEdge = min_edge, MaxEdge = max_edge })
  local contents, param2s = voxels:get_data(), voxels:get_param2_data()
  local function reconcile_cell(x, y, z, old, includes_terrain)
    local index = area:index(x, y, z)
    local node = { name = node_names[contents[index]], param2 = param2s[index] }
    local new = shadows.create_shadow(node, includes_terrain, old and old.id)
    local is_same = old
      and new
      and old.id == new.id
      and blocks.get_property(old, "facing") == blocks.get_property(new, "facing")
    if (old or new) and not is_same and node.name ~= "ignore" then
      local placed = new and blocks.format_state(new)
      edit_queue.push({ pos = vector.new(x, y, z), removed = old and old.id, placed = placed, only_in_air = true })
    end
  end
  for cell, appearance in pairs(appearances) do
    if appearance.kind == "shadow" then
      local x, y, z = coordinates.locate_cell(box, cell)
      reconcile_cell(x, y, z, appearance.state, true)
    end
  end
  for _, frame in ipairs(frames) do
    local part = coordinates.intersect(frame, box)
    for index in part and area:iterp(part.min, part.max) or ipairs({}) do
      local pos = contents[index] ~= minetest.CONTENT_AIR and area:position(index)
      if pos and not appearances[coordinates.get_cell_index(box, pos)] then
        reconcile_cell(pos.x, pos.y, pos.z, nil, frame.needs_air)
      end
    end
  end
end

---Forwards the nodes of `frame` that are within `radius` of `pos`, and waits until Millwright has them.
---@param frame Frame
---@param pos Vector
---@param radius integer
local function forward_frame(frame, pos, radius)
  local box = coordinates.intersect(frame, { min = vector.subtract(pos, radius), max = vector.add(pos, radius) })
  local reply = box and client.run(nil, coordinates.create_command("getblocks", box.min, box.max))
  if reply then
    shadows.reconcile(box, coordinates.decode_runs(reply, blocks.get_appearance), { frame })
    edit_queue.flush(math.huge)
  end
end

---Returns whether any multiblock that names `block_id` depends on the game's nodes.
---@param block_id string
---@return boolean
local function depends_on_game_nodes(block_id)
  for _, definition in ipairs(catalog.uses[block_id] or {}) do
    if shadows.get_frame({ definition = definition, min = { 0, 0, 0 }, max = { 0, 0, 0 } }) then
      return true
    end
  end
  return false
end

---Forwards the nodes of the structure that the block `state` at `pos` would best be part of. Doing so before the block
---is placed keeps a structure from forming around terrain.
---@param pos Vector
---@param state BlockState
function shadows.forward_structure(pos, state)
  if not depends_on_game_nodes(state.id) then
    return
  end
  forward_frame(coordinates.get_mapblock_box(coordinates.to_mapblock(pos), 1), pos, NEIGHBOURHOOD_RADIUS)
  local commands = {
    coordinates.create_command("fill", pos, pos, blocks.format_state(state), "keep"),
    coordinates.create_command("multiblock", "explain", pos),
  }
  local reply = client.send({ commands = commands, dry_run = true })
  local frame = reply.ok and shadows.get_frame(reply.data.results[2])
  if frame then
    forward_frame(frame, pos, MAX_FRAME_RADIUS)
  end
end

return shadows
