-- Changes the map on Millwright's behalf, so that the node callbacks do not forward the change back.

local import = ...
local names = import("definitions/names")

---@alias NodeChange {pos: Vector, name: string, param2: integer, old_name: string}

local map_writer = {}

---Above this many changes, one bulk write is faster than lighting each node.
local MAX_SINGLE_WRITES = 64

local own_position = nil ---@type Vector?

---Returns whether the change that is being made at `pos` is already in Millwright.
---@param pos Vector
---@return boolean
function map_writer.is_own_change(pos)
  return own_position ~= nil and vector.equals(own_position, pos)
end

---Calls `action(...)`, whose change at `pos` is already in Millwright.
---@param pos Vector
---@param action function
function map_writer.run_own_change(pos, action, ...)
  local outer_position = own_position
  own_position = pos
  action(...)
  own_position = outer_position
end

---Returns whether replacing a node called `name` needs no callback.
---@param name string
---@return boolean
local function is_passive(name)
  return name == "air" or names.is_machine_node(name)
end

---Applies `changes`, which are all in the mapblock `box`.
---@param box Box
---@param changes NodeChange[]
function map_writer.write_nodes(box, changes)
  local bulk_changes = {}
  for _, change in ipairs(changes) do
    local node = { name = change.name, param2 = change.param2 }
    if change.name == "air" then
      -- Neither kind of write below removes the node's inventory.
      minetest.get_meta(change.pos):from_table(nil)
    end
    if not (is_passive(change.old_name) and is_passive(change.name)) then
      map_writer.run_own_change(change.pos, minetest.set_node, change.pos, node)
    elseif #changes <= MAX_SINGLE_WRITES then
      minetest.swap_node(change.pos, node)
    else
      bulk_changes[#bulk_changes + 1] = change
    end
  end
  if #bulk_changes == 0 then
    return
  end
  local voxels = VoxelManip(box.min, box.max)
  for _, change in ipairs(bulk_changes) do
    voxels:set_node_at(change.pos, { name = change.name, param2 = change.param2 })
  end
  voxels:write_to_map()
end

return map_writer
