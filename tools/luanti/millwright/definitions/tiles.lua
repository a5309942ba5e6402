-- Chooses the images of a block or a resource: the pack's textures, or ones made from its colour and its role.

local import = ...
local catalog = import("definitions/catalog")

local tiles = {}

local OVERLAYS = { idle = "", formed = "^millwright_formed.png", active = "^millwright_active.png" }
local FRAME_DURATION = 0.15

---Returns `color` if it is safe in a texture string, or else a colour that depends only on `id`.
---@param id string
---@param color string?
---@return string
local function choose_color(id, color)
  if color and (color:match("^#%x%x%x$") or color:match("^#%x%x%x%x%x%x$") or color:match("^%a+$")) then
    return color
  end
  local red, green, blue = minetest.sha1(id, true):byte(1, 3)
  return ("#%02x%02x%02x"):format(96 + red % 160, 96 + green % 160, 96 + blue % 160)
end

---@param id string
---@param directory "block"|"item"
---@param suffix string
---@return Texture?
local function find_texture(id, directory, suffix)
  return catalog.textures[id:gsub(":", ":" .. directory .. "/", 1) .. suffix]
end

---@param texture Texture
---@return string
local function get_first_frame(texture)
  return texture.file .. (texture.frame_count > 1 and ("^[verticalframe:%d:0"):format(texture.frame_count) or "")
end

---@param texture Texture
---@param overlay string
---@return string|table
local function create_tile(texture, overlay)
  if texture.frame_count == 1 then
    return texture.file .. overlay
  end
  local length = texture.frame_count * FRAME_DURATION
  return { name = texture.file, animation = { type = "vertical_frames", aspect_w = 1, aspect_h = 1, length = length } }
end

---Returns the name of the mod's image that shows the role of `block` on `face`, or nil.
---@param block table
---@param face "top"|"side"|"front"
---@return string?
local function choose_symbol(block, face)
  local signal_type = block.signal and block.signal.type
  if signal_type == "gate" or signal_type == "sensor" or catalog.has_power_switch(block) then
    return face == "top" and "arrow" or nil
  elseif catalog.cores[block.id] then
    return face == "front" and "core" or nil
  elseif #block.stores > 0 then
    return "store"
  end
  return #block.nodes > 0 and face ~= "top" and "power" or nil
end

---@param block table
---@param shape Shape
---@param face "top"|"side"|"front"
---@param variant Variant
---@return string|table
local function choose_tile(block, shape, face, variant)
  -- A running core is also formed, and only its front has the lamp.
  local is_core_side = variant == "active" and catalog.cores[block.id] and face ~= "front"
  local overlay = shape.is_thin and "" or OVERLAYS[is_core_side and "formed" or variant]
  for _, suffix in ipairs({ "_" .. face, "" }) do
    local exact = find_texture(block.id, "block", suffix .. "_" .. variant)
    local texture = exact or find_texture(block.id, "block", suffix)
    if texture then
      return create_tile(texture, exact and "" or overlay)
    end
  end
  local color = "^[multiply:" .. choose_color(block.id, block.color or block.signal and block.signal.color)
  if shape.is_thin then
    return "millwright_tube.png" .. color .. (block.signal and variant ~= "active" and "^[multiply:#707070" or "")
  end
  local symbol = choose_symbol(block, face)
  return "millwright_panel.png" .. color .. (symbol and ("^millwright_%s.png"):format(symbol) or "") .. overlay
end

---@param block table The fields of `block info`.
---@param shape Shape
---@param variant Variant
---@return (string|table)[]
function tiles.create_tiles(block, shape, variant)
  local top, side = choose_tile(block, shape, "top", variant), choose_tile(block, shape, "side", variant)
  -- The upper edge of a top texture points to the block's front. Luanti puts it at the back.
  top = type(top) == "string" and top .. "^[transformR180" or top
  return { top, top, side, side, side, choose_tile(block, shape, "front", variant) }
end

---@param block_id string
---@return boolean
function tiles.is_transparent(block_id)
  local texture = find_texture(block_id, "block", "")
  return texture ~= nil and texture.has_alpha and not find_texture(block_id, "block", "_front")
end

---@param resource {id: string, kind: string, color: string?}
---@return string
function tiles.create_item_image(resource)
  local texture = find_texture(resource.id, "item", "")
  if texture then
    return get_first_frame(texture)
  end
  local base = resource.kind == "item" and "millwright_item.png" or "millwright_fluid.png"
  return base .. "^[multiply:" .. choose_color(resource.id, resource.color)
end

return tiles
