-- The correspondence between Millwright's ids and Luanti's item names.

---@alias Variant "idle"|"formed"|"active"

local names = {
  ---The node for a block that was not known when Luanti started.
  UNKNOWN_NODE = "millwright:unknown",
  ---By block id: the node name of each variant. The idle variant is also its item.
  nodes = {}, ---@type table<string, table<Variant, string>>
  ---By node name: the block id.
  blocks = {}, ---@type table<string, string>
}

local items, resources = {}, {}

---@param character string
---@return string
local function escape_character(character)
  return ("_%02x"):format(character:byte())
end

---Returns an unused item name for `id`: the id itself, if Luanti allows it.
---@param id string
---@return string
function names.choose_item_name(id)
  local name = id:gsub("[^%w_:]", escape_character)
  while minetest.registered_items[name] do
    name = "millwright:" .. name:gsub(":", "_")
  end
  return name
end

---@param resource string
---@param item string
function names.bind_item(resource, item)
  items[resource], resources[item] = item, resource
end

---Returns the item of a resource: the mod's, or the game's own item of that id, or nil.
---@param resource string
---@return string?
function names.get_item(resource)
  local definition = minetest.registered_items[resource]
  return items[resource] or definition and definition.name == resource and not resources[resource] and resource or nil
end

---Returns the resource of an item, or nil if get_item would not give that item back.
---@param item string
---@return string?
function names.get_resource(item)
  return resources[item] or not items[item] and item or nil
end

---Returns whether Millwright owns the nodes called `node_name`.
---@param node_name string
---@return boolean
function names.is_machine_node(node_name)
  return names.blocks[node_name] ~= nil or node_name == names.UNKNOWN_NODE
end

return names
