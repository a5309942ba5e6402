-- Converts positions and directions. Luanti is left-handed, so its z is Millwright's -1 - z. Each mapblock is then
-- exactly one of Millwright's sections.

---@alias Position integer[] Millwright's `[x, y, z]`. A Vector is always in Luanti's coordinates.
---@alias Box {min: Vector, max: Vector}

local coordinates = { MIN_Y = -2048, MAX_Y = 2047 }

---The `facedir` that turns a node's front tile in each direction.
coordinates.FACEDIR_BY_FACING = { south = 0, west = 1, north = 2, east = 3, up = 4, down = 8 }

---@param position Position
---@return Vector
function coordinates.to_vector(position)
  return vector.new(position[1], position[2], -1 - position[3])
end

---@param bounds {min: Position, max: Position}
---@return Box
function coordinates.to_box(bounds)
  local min, max = vector.sort(coordinates.to_vector(bounds.min), coordinates.to_vector(bounds.max))
  return { min = min, max = max }
end

---Returns a command that ends with the options `from=` and `to=`, which are the corners of `box`.
---@param box Box
---@param ... string
---@return Command
function coordinates.create_region_command(box, ...)
  local function format_option(name, pos)
    return ("%s=%d,%d,%d"):format(name, pos.x, pos.y, -1 - pos.z)
  end
  return table.insert_all({ ... }, { format_option("from", box.min), format_option("to", box.max) })
end

---Returns a command in which each vector has become three arguments. Arguments that are nil or false are left out.
---@param ... string|number|Vector|false|nil
---@return Command
function coordinates.create_command(...)
  local command = {}
  for index = 1, select("#", ...) do
    local argument = select(index, ...)
    if type(argument) == "table" then
      table.insert_all(command, { argument.x, argument.y, -1 - argument.z })
    elseif argument then
      command[#command + 1] = argument
    end
  end
  return command
end

---@param pos Vector
---@return boolean
function coordinates.is_in_world(pos)
  return pos.y >= coordinates.MIN_Y and pos.y <= coordinates.MAX_Y
end

---Returns the `facing` that is nearest to `direction`.
---@param direction Vector
---@return string
function coordinates.to_facing(direction)
  local x, y, z = math.abs(direction.x), math.abs(direction.y), math.abs(direction.z)
  if y > x and y > z then
    return direction.y > 0 and "up" or "down"
  elseif x > z then
    return direction.x > 0 and "east" or "west"
  end
  return direction.z > 0 and "north" or "south"
end

---Returns the position of the mapblock that contains `pos`.
---@param pos Vector
---@return Vector
function coordinates.to_mapblock(pos)
  return vector.floor(vector.divide(pos, 16))
end

---Returns the nodes of the mapblocks within `radius` of `mapblock`, as far as Millwright's world reaches.
---@param mapblock Vector
---@param radius integer
---@return Box
function coordinates.get_mapblock_box(mapblock, radius)
  local min = vector.multiply(vector.subtract(mapblock, radius), 16)
  local max = vector.add(vector.multiply(vector.add(mapblock, radius), 16), 15)
  min.y, max.y = math.max(min.y, coordinates.MIN_Y), math.min(max.y, coordinates.MAX_Y)
  return { min = min, max = max }
end

---Returns the intersection of two boxes, or nil if it is empty.
---@param first Box
---@param second Box
---@return Box?
function coordinates.intersect(first, second)
  local min, max = vector.new(), vector.new()
  for _, axis in ipairs({ "x", "y", "z" }) do
    min[axis], max[axis] = math.max(first.min[axis], second.min[axis]), math.min(first.max[axis], second.max[axis])
    if min[axis] > max[axis] then
      return nil
    end
  end
  return { min = min, max = max }
end

---Returns the position of the cell with the 0-based `index` in `box`. Cells run along Millwright's x, z and y.
---@param box Box
---@param index integer
---@return integer x
---@return integer y
---@return integer z
function coordinates.locate_cell(box, index)
  local width, depth = box.max.x - box.min.x + 1, box.max.z - box.min.z + 1
  local row = math.floor(index / width)
  return box.min.x + index % width, box.min.y + math.floor(row / depth), box.max.z - row % depth
end

---The inverse of locate_cell.
---@param box Box
---@param pos Vector
---@return integer
function coordinates.get_cell_index(box, pos)
  local width, depth = box.max.x - box.min.x + 1, box.max.z - box.min.z + 1
  return ((pos.y - box.min.y) * depth + box.max.z - pos.z) * width + pos.x - box.min.x
end

---Expands a reply with `palette` and `runs` into a table from cell index to `convert(entry)`, which may be nil.
---@generic T
---@param reply {palette: any[], runs: integer[][]}
---@param convert fun(entry: any): T?
---@return table<integer, T>
function coordinates.decode_runs(reply, convert)
  local values, cells, index = {}, {}, 0
  for palette_index, entry in ipairs(reply.palette) do
    values[palette_index - 1] = convert(entry) or nil
  end
  for _, run in ipairs(reply.runs) do
    local value = values[run[1]]
    for cell = index, value and index + run[2] - 1 or -1 do
      cells[cell] = value
    end
    index = index + run[2]
  end
  return cells
end

return coordinates
