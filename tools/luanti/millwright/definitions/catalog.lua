-- Millwright's definitions. They are cached in the world, so that nodes can be registered while it is down.

local import = ...
local client = import("server/client")
local textures = import("definitions/textures")

---@class MultiblockIngredients
---@field id string
---@field blocks string[]
---@field cores string[]
---@field tags table<string, string[]>

local catalog = {
  AIR = "minecraft:air",
  ---By id: the fields of `block info`. A definition that a reload removed stays, with `is_removed`.
  blocks = {}, ---@type table<string, table>
  resources = {}, ---@type table<string, {id: string, kind: string, name: string?, color: string?, tags: string[]?}>
  multiblocks = {}, ---@type table<string, MultiblockIngredients>
  ---By block id: the ids of the multiblocks that name it.
  uses = {}, ---@type table<string, string[]>
  cores = {}, ---@type table<string, true>
  ---By tag id: one of its members.
  block_tags = {}, ---@type table<string, string>
  resource_tags = {}, ---@type table<string, string>
  textures = {}, ---@type table<string, Texture>
}

local CACHE_PATH = minetest.get_worldpath() .. "/millwright_catalog.lua"
local CACHED_FIELDS = { "blocks", "resources", "multiblocks", "textures" }

local function rebuild_indexes()
  catalog.uses, catalog.cores, catalog.block_tags, catalog.resource_tags = {}, {}, {}, {}
  for id, resource in pairs(catalog.resources) do
    for _, tag in ipairs(resource.tags or {}) do
      catalog.resource_tags[tag] = id
    end
  end
  for id, multiblock in pairs(catalog.multiblocks) do
    for _, block in ipairs(multiblock.blocks) do
      catalog.uses[block] = catalog.uses[block] or {}
      table.insert(catalog.uses[block], id)
    end
    for _, block in ipairs(multiblock.cores) do
      catalog.cores[block] = true
    end
    for tag, members in pairs(multiblock.tags) do
      catalog.block_tags[tag] = members[1]
    end
  end
end

local function read_cache()
  local file = io.open(CACHE_PATH, "rb")
  local cache = file and minetest.deserialize(file:read("*a"), true)
  if file then
    file:close()
  end
  for _, field in ipairs(CACHED_FIELDS) do
    catalog[field] = type(cache) == "table" and cache[field] or {}
  end
  rebuild_indexes()
end

local function write_cache()
  local cache = {}
  for _, field in ipairs(CACHED_FIELDS) do
    cache[field] = catalog[field]
  end
  if not minetest.safe_file_write(CACHE_PATH, minetest.serialize(cache)) then
    minetest.log("error", "[millwright] Cannot write " .. CACHE_PATH)
  end
end

---Adds `items` to `by_id`, and returns whether any was new.
---@param by_id table<string, table>
---@param items {id: string}[]
---@return boolean
local function merge_by_id(by_id, items)
  local has_new_id = false
  for _, item in ipairs(items) do
    has_new_id = has_new_id or not by_id[item.id]
    by_id[item.id] = item
  end
  return has_new_id
end

---Reads the definitions from Millwright. Textures are read only if `include_textures` is set or an id is new.
---@param include_textures boolean?
function catalog.refresh(include_textures)
  local blocks = client.is_online() and client.fetch_list({ "block", "list" }, "blocks")
  local resources = blocks and client.fetch_list({ "resource", "list" }, "resources")
  local multiblocks = resources and client.fetch_list({ "multiblock", "ingredients" }, "definitions")
  if not multiblocks then
    return
  end
  for _, block in pairs(catalog.blocks) do
    block.is_removed = true
  end
  catalog.multiblocks = {}
  merge_by_id(catalog.multiblocks, multiblocks)
  local has_new_block = merge_by_id(catalog.blocks, blocks)
  local has_new_resource = merge_by_id(catalog.resources, resources)
  rebuild_indexes()
  if include_textures or has_new_block or has_new_resource then
    catalog.textures = textures.fetch({ catalog.blocks, catalog.resources, catalog.uses }) or catalog.textures
  end
  write_cache()
end

function catalog.load()
  read_cache()
  catalog.refresh(true)
  textures.publish(catalog.textures)
end

---Returns `term` if it is an id, or a member of the tag if it is a `#tag`.
---@param term string
---@param tags table<string, string> `block_tags` or `resource_tags`.
---@return string
function catalog.get_example(term, tags)
  return term:sub(1, 1) == "#" and tags[term:sub(2)] or term
end

---Returns the allowed values of each property of the block `id`. A block without a definition has no properties.
---@param id string
---@return table<string, string[]>
function catalog.get_properties(id)
  return catalog.blocks[id] and catalog.blocks[id].properties or {}
end

---@param block table The fields of `block info`.
---@return boolean
function catalog.has_power_switch(block)
  for _, edge in ipairs(block.edges) do
    if edge.switch then
      return true
    end
  end
  return false
end

---Returns whether a player can press `block`, as a lever or a button.
---@param block table
---@return boolean
function catalog.is_pressable(block)
  local signal_type = block.signal and block.signal.type
  return signal_type == "switch" or signal_type == "button" or signal_type == "sticky_button"
end

return catalog
