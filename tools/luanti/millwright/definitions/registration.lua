-- Registers a node for each block of the catalogue, and an item for each resource that the game lacks.

local import = ...
local catalog = import("definitions/catalog")
local interaction = import("interface/interaction")
local names = import("definitions/names")
local shapes = import("definitions/shapes")
local tables = import("tables")
local text = import("interface/text")
local tiles = import("definitions/tiles")

local registration = {}

local VARIANTS = { "idle", "formed", "active" }
local FLUID_STACK_SIZE = 1000

---@param block table
---@return integer
local function get_active_light(block)
  local is_lamp = block.load and block.load.channel == "lighting" or block.signal and block.signal.type == "device"
  return is_lamp and 13 or catalog.cores[block.id] and 8 or 0
end

---@param block table
---@param variant Variant
---@return table
local function create_node_definition(block, variant)
  local shape = shapes.choose_shape(block)
  local is_transparent = tiles.is_transparent(block.id)
  local groups = shape.groups
  groups.millwright, groups.cracky, groups.oddly_breakable_by_hand = 1, 3, 3
  groups.not_in_creative_inventory = (variant ~= "idle" or block.is_removed) and 1 or nil
  return {
    description = text.format_name(block.id),
    tiles = tiles.create_tiles(block, shape, variant),
    drawtype = shape.node_box and "nodebox" or is_transparent and "glasslike" or "normal",
    node_box = variant == "active" and shape.active_node_box or shape.node_box,
    connects_to = shape.connects_to,
    paramtype = (shape.node_box or is_transparent) and "light" or "none",
    paramtype2 = shape.connects_to and "none" or "facedir",
    sunlight_propagates = shape.node_box ~= nil or is_transparent,
    use_texture_alpha = is_transparent and "clip" or "opaque",
    light_source = variant == "active" and get_active_light(block) or 0,
    groups = groups,
  }
end

---@param name string
---@param definition table
---@param callback_sets table[]
local function register_node(name, definition, callback_sets)
  definition.is_ground_content = false
  definition.sounds = minetest.global_exists("default")
      and default.node_sound_metal_defaults
      and default.node_sound_metal_defaults()
    or nil
  for _, callbacks in ipairs(callback_sets) do
    for key, callback in pairs(callbacks) do
      definition[key] = callback
    end
  end
  minetest.register_node(":" .. name, definition)
end

---@param block table
---@param callback_sets table[]
local function register_block(block, callback_sets)
  local item, nodes = names.choose_item_name(block.id), {}
  for _, variant in ipairs(VARIANTS) do
    local name = variant == "idle" and item or names.choose_item_name(item .. "__" .. variant)
    local definition = create_node_definition(block, variant)
    definition.drop, definition.on_rightclick = item, interaction.get_right_click_handler(block.id)
    register_node(name, definition, callback_sets)
    nodes[variant], names.blocks[name] = name, block.id
  end
  names.nodes[block.id] = nodes
  names.bind_item(block.id, item)
end

---Binds `id` to the game's item of that name or alias, if there is one. Returns whether it has an item.
---@param id string
---@return boolean
local function bind_existing_item(id)
  local definition = minetest.registered_items[id]
  if definition and not names.nodes[id] then
    names.bind_item(id, definition.name)
  end
  return names.get_item(id) ~= nil
end

---@param callback_sets table[] Fields that every node of the mod receives.
function registration.register_all(callback_sets)
  for _, id in ipairs(tables.list_sorted_keys(catalog.blocks)) do
    register_block(catalog.blocks[id], callback_sets)
  end
  for _, id in ipairs(tables.list_sorted_keys(catalog.uses)) do
    if id ~= catalog.AIR and not bind_existing_item(id) then
      register_block({ id = id, stores = {}, nodes = {}, edges = {} }, callback_sets)
    end
  end
  for _, id in ipairs(tables.list_sorted_keys(catalog.resources)) do
    if not bind_existing_item(id) then
      local resource, item = catalog.resources[id], names.choose_item_name(id)
      minetest.register_craftitem(":" .. item, {
        description = text.format_name(id),
        inventory_image = tiles.create_item_image(resource),
        stack_max = resource.kind ~= "item" and FLUID_STACK_SIZE or nil,
      })
      names.bind_item(id, item)
    end
  end
  register_node(names.UNKNOWN_NODE, {
    description = "Unknown Millwright Block",
    tiles = { "millwright_panel.png^millwright_unknown.png" },
    groups = { millwright = 1, cracky = 3, oddly_breakable_by_hand = 3, not_in_creative_inventory = 1 },
    drop = "",
  }, callback_sets)
end

---Returns the sorted ids of the blocks and resources that have been added since registration.
---@return string[]
function registration.list_unregistered_ids()
  local missing = {}
  for _, by_id in ipairs({ catalog.blocks, catalog.resources, catalog.uses }) do
    for id in pairs(by_id) do
      local is_registered = names.nodes[id] or by_id ~= catalog.blocks and names.get_item(id)
      missing[id] = missing[id] or id ~= catalog.AIR and not is_registered or nil
    end
  end
  return tables.list_sorted_keys(missing)
end

return registration
