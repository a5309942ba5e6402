-- A player's balance: for each resource, the amount that is due to the inventory (positive) or from it (negative).
-- It is in the player's metadata, which Luanti saves in one transaction with the inventory. Every exchange with
-- Millwright passes through it, so neither a full inventory nor an item that is gone breaks the total.

local import = ...
local json = import("server/json")
local stacks = import("items/stacks")

local balance = {}

local KEY = "millwright:balance"

---@param player ObjectRef
---@param resource string
---@param change integer
function balance.add(player, resource, change)
  local amounts = json.read_table(player:get_meta(), KEY)
  local amount = (amounts[resource] or 0) + change
  amounts[resource] = amount ~= 0 and amount or nil
  json.write_table(player:get_meta(), KEY, amounts)
end

---Removes up to `debt` of `resource` from `inventory`, parcels included, and returns the amount removed.
---@param inventory InvRef
---@param resource string
---@param debt integer
---@return integer
local function collect_debt(inventory, resource, debt)
  local remaining = debt
  for _, list_name in ipairs({ "main", "craft" }) do
    for index, stack in ipairs(inventory:get_list(list_name) or {}) do
      local stack_resource, count = stacks.read_stack(stack)
      if stack_resource == resource and remaining > 0 then
        local kept_count = math.max(0, count - remaining)
        if kept_count > 0 and stack:get_name() == stacks.PARCEL then
          stack = stacks.create_parcel(resource, kept_count)
        else
          stack:set_count(kept_count)
        end
        inventory:set_stack(list_name, index, stack)
        remaining = remaining - (count - kept_count)
      end
    end
  end
  return debt - remaining
end

---Moves as much of the balance as possible to or from the inventory. Returns whether items are waiting for space.
---It must not run inside an inventory or item callback, whose stack Luanti writes back afterwards.
---@param player ObjectRef
---@return boolean
function balance.apply_to_inventory(player)
  local inventory, is_waiting = player:get_inventory(), false
  for resource, amount in pairs(json.read_table(player:get_meta(), KEY)) do
    local moved = amount < 0 and -collect_debt(inventory, resource, -amount)
      or stacks.add_to_inventory(inventory, stacks.pack_amount(resource, amount))
    if moved ~= 0 then
      balance.add(player, resource, -moved)
    end
    is_waiting = is_waiting or amount > moved
  end
  return is_waiting
end

return balance
