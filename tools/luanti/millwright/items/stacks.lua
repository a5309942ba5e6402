-- Converts between resources and item stacks. A parcel is one item that holds any amount of one resource. It stands
-- for a resource that has no item, or for more than a few stacks.

local import = ...
local names = import("definitions/names")
local text = import("interface/text")

local stacks = { PARCEL = "millwright:parcel" }

local MAX_LOOSE_STACKS = 8

---@param resource string
---@param count integer
---@return ItemStack
function stacks.create_parcel(resource, count)
  local parcel = ItemStack(stacks.PARCEL)
  local metadata = parcel:get_meta()
  metadata:set_string("resource", resource)
  metadata:set_string("count", ("%.0f"):format(count))
  metadata:set_string("description", "Parcel of " .. text.format_amount(resource, count) .. "\nPunch to unpack")
  return parcel
end

---Returns the resource and the amount in `stack`, or nil if it is empty or a store could not give it back unchanged.
---@param stack ItemStack
---@return string? resource
---@return integer count
function stacks.read_stack(stack)
  local fields = stack:get_meta():to_table().fields
  if stack:get_name() == stacks.PARCEL then
    return fields.resource, (tonumber(fields.count) or 0) * stack:get_count()
  elseif stack:is_empty() or stack:get_wear() > 0 or next(fields) then
    return nil, 0
  end
  return names.get_resource(stack:get_name()), stack:get_count()
end

---Returns at most `max_stack_count` stacks of a resource, and the amount that they leave out.
---@param resource string
---@param count integer
---@param max_stack_count integer
---@return ItemStack[] stacks
---@return integer remainder
function stacks.split_amount(resource, count, max_stack_count)
  local item, list = names.get_item(resource), {}
  if not item then
    return { stacks.create_parcel(resource, count) }, 0
  end
  while count > 0 and #list < max_stack_count do
    local stack = ItemStack(item)
    stack:set_count(math.min(count, stack:get_stack_max()))
    list[#list + 1], count = stack, count - stack:get_count()
  end
  return list, count
end

---Returns a few stacks, or one parcel, with the whole amount.
---@param resource string
---@param count integer
---@return ItemStack[]
function stacks.pack_amount(resource, count)
  local list, remainder = stacks.split_amount(resource, count, MAX_LOOSE_STACKS)
  return remainder == 0 and list or { stacks.create_parcel(resource, count) }
end

---Adds as much of `list` as fits to the list `main`, and returns that amount.
---@param inventory InvRef
---@param list ItemStack[]
---@return integer
function stacks.add_to_inventory(inventory, list)
  local added_count = 0
  for _, stack in ipairs(list) do
    local _, count = stacks.read_stack(stack)
    local _, leftover_count = stacks.read_stack(inventory:add_item("main", stack))
    added_count = added_count + count - leftover_count
  end
  return added_count
end

minetest.register_craftitem(stacks.PARCEL, {
  description = "Parcel",
  inventory_image = "millwright_parcel.png",
  stack_max = 1,
  groups = { not_in_creative_inventory = 1 },
  on_use = function(parcel, user)
    local resource, count = stacks.read_stack(parcel)
    local inventory = user and user:get_inventory()
    if not (resource and inventory and names.get_item(resource)) then
      return nil
    end
    count = count - stacks.add_to_inventory(inventory, (stacks.split_amount(resource, count, MAX_LOOSE_STACKS)))
    return count > 0 and stacks.create_parcel(resource, count) or ItemStack()
  end,
})

return stacks
