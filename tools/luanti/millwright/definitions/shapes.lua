-- Chooses a node's shape from its block's role, and the groups by which wires, cables and pipes connect.

local import = ...
local catalog = import("definitions/catalog")

---@class Shape
---@field node_box table? Nil for a cube.
---@field active_node_box table?
---@field connects_to string[]? Set for a shape that joins its neighbours, and so has no `facing`.
---@field is_thin boolean? Whether too little of its texture shows for an overlay.
---@field groups table<string, integer>

local shapes = {}

---Converts boxes from sixteenths of a node.
---@param ... number[]
---@return number[][]
local function scale_boxes(...)
  local boxes = { ... }
  for _, box in ipairs(boxes) do
    for index, value in ipairs(box) do
      box[index] = value / 16
    end
  end
  return boxes
end

---@param ... number[]
---@return table
local function create_fixed_box(...)
  return { type = "fixed", fixed = scale_boxes(...) }
end

---@param radius number
---@param groups table<string, integer>
---@param connects_to string[]
---@return Shape
local function create_conduit(radius, groups, connects_to)
  local low, high = -radius, radius
  local node_box = {
    type = "connected",
    fixed = scale_boxes({ low, low, low, high, high, high }),
    disconnected = scale_boxes({ -8, low, low, 8, high, high }),
    connect_top = scale_boxes({ low, high, low, high, 8, high }),
    connect_bottom = scale_boxes({ low, -8, low, high, low, high }),
    connect_front = scale_boxes({ low, low, -8, high, high, low }),
    connect_back = scale_boxes({ low, low, high, high, high, 8 }),
    connect_left = scale_boxes({ -8, low, low, low, high, high }),
    connect_right = scale_boxes({ high, low, low, 8, high, high }),
  }
  return { node_box = node_box, groups = groups, connects_to = connects_to, is_thin = true }
end

---@param prefix string
---@param key string
---@return string
local function create_group_name(prefix, key)
  return prefix .. minetest.sha1(key:lower()):sub(1, 8)
end

---@param block table
---@return table<string, integer>
local function list_role_groups(block)
  local is_wire = block.signal and block.signal.type == "wire"
  local reads_signal = block.signal and not is_wire or catalog.cores[block.id] or catalog.has_power_switch(block)
  return {
    millwright_power = #block.nodes > 0 and 1 or nil,
    millwright_signal = reads_signal and 1 or nil,
    millwright_store = #block.stores > 0 and 1 or nil,
  }
end

---@param block table
---@return boolean
local function is_cable(block)
  local node = block.nodes[1]
  return #block.nodes == 1 and node.type == "connector" and #node.faces == 6 and not block.signal
end

---@param block table The fields of `block info`.
---@return Shape
function shapes.choose_shape(block)
  local groups = list_role_groups(block)
  if #block.stores > 0 or catalog.cores[block.id] then
    return { groups = groups }
  elseif block.pipe then
    local group = create_group_name("millwright_pipe_", block.pipe.kind .. " " .. (block.pipe.color or ""))
    groups[group] = 1
    if block.pipe.extract then
      local node_box = create_fixed_box({ -6, -6, 3, 6, 6, 8 }, { -4, -4, -4, 4, 4, 3 }, { -3, -3, -8, 3, 3, -4 })
      return { node_box = node_box, groups = groups, is_thin = true }
    end
    return create_conduit(3, groups, { "group:" .. group, "group:millwright_store" })
  elseif block.signal and block.signal.type == "wire" then
    local group = create_group_name("millwright_wire_", block.signal.color or "")
    groups[group] = 1
    return create_conduit(1.5, groups, { "group:" .. group, "group:millwright_signal" })
  elseif is_cable(block) then
    return create_conduit(2, groups, { "group:millwright_power" })
  elseif catalog.is_pressable(block) then
    local is_lever = block.signal.type == "switch"
    local handle = is_lever and { -1, 2, -4, 1, 8, -2 } or { -3, 2, -3, 3, 5, 3 }
    local active_handle = is_lever and { -1, 2, 2, 1, 8, 4 } or { -3, 2, -3, 3, 3, 3 }
    return {
      node_box = create_fixed_box({ -6, -8, -6, 6, 2, 6 }, handle),
      active_node_box = create_fixed_box({ -6, -8, -6, 6, 2, 6 }, active_handle),
      groups = groups,
    }
  elseif block.signal and block.signal.type == "gate" then
    return { node_box = create_fixed_box({ -8, -8, -8, 8, 3, 8 }), groups = groups }
  end
  return { groups = groups }
end

return shapes
