-- Shows a block's stores as lists of its node inventory. The lists are views: only Millwright's reply moves an item.
-- Luanti may move fewer items than a callback allowed, or none. So a withdrawal is committed before Luanti moves
-- anything, a deposit after it, and the player's balance carries any difference.

local import = ...
local coordinates = import("world/coordinates")
local messages = import("messages")
local players = import("items/players")
local stacks = import("items/stacks")
local tables = import("tables")

---@class StoreView
---@field name string? Nil for a block's only, unnamed store.
---@field list_name string
---@field row_count integer
---@field data table The fields of `store get`.

local store_view = { COLUMN_COUNT = 8 }

local LIST_PREFIX = "millwright_view_"
local MAX_ROW_COUNT = 128

---@type table<number, {views: StoreView[], viewers: table<string, true>, is_stale: boolean?}>
local open_blocks = {}
---The slot that Luanti is about to change, as it was before.
local previous_stack = ItemStack()

---Gives each resource at least one slot, and leaves one slot free for deposits.
---@param contents table<string, integer>
---@param min_row_count integer
---@return ItemStack[]
local function lay_out_contents(contents, min_row_count)
  local resources = tables.list_sorted_keys(contents)
  local row_count = math.max(min_row_count, math.ceil((#resources + 1) / store_view.COLUMN_COUNT))
  local slot_count, list = math.min(row_count, MAX_ROW_COUNT) * store_view.COLUMN_COUNT, {}
  for index = 1, math.min(#resources, slot_count - 1) do
    local free_count = math.max(1, slot_count - 1 - #list - (#resources - index))
    table.insert_all(list, (stacks.split_amount(resources[index], contents[resources[index]], free_count)))
  end
  for index = #list + 1, slot_count do
    list[index] = ItemStack()
  end
  return list
end

---@param store table? The field `store` of `inspect`.
---@return StoreView[]
local function list_views(store)
  local views = {}
  for name, data in pairs(store and store.stores or {}) do
    views[#views + 1] = { name = name, data = data }
  end
  table.sort(views, function(left, right)
    local left_is_output, right_is_output = left.data.role == "output", right.data.role == "output"
    return left_is_output == right_is_output and left.name < right.name or right_is_output and not left_is_output
  end)
  return #views == 0 and store and { { data = store } } or views
end

---Removes the views from `first_index` on. On a node without this file's callbacks, they would be real items.
---@param pos Vector
---@param first_index integer
local function remove_lists(pos, first_index)
  local inventory, index = minetest.get_meta(pos):get_inventory(), first_index
  while inventory:get_size(LIST_PREFIX .. index) > 0 do
    inventory:set_size(LIST_PREFIX .. index, 0)
    index = index + 1
  end
end

---Writes `store` to the node inventory at `pos`, and lets `player_name` use it. Precondition: the node is the mod's.
---@param pos Vector
---@param player_name string
---@param store table? The field `store` of `inspect`.
---@return StoreView[]
function store_view.update(pos, player_name, store)
  local key, inventory = minetest.hash_node_position(pos), minetest.get_meta(pos):get_inventory()
  local block = open_blocks[key] or { viewers = {} }
  open_blocks[key], block.viewers[player_name], block.views = block, true, list_views(store)
  for index, view in ipairs(block.views) do
    local list = lay_out_contents(view.data.contents, #block.views == 1 and 2 or 1)
    view.list_name, view.row_count = LIST_PREFIX .. index, #list / store_view.COLUMN_COUNT
    if inventory:get_size(view.list_name) ~= #list then
      inventory:set_size(view.list_name, #list)
    end
    for slot, stack in ipairs(list) do
      if inventory:get_stack(view.list_name, slot):to_string() ~= stack:to_string() then
        inventory:set_stack(view.list_name, slot, stack)
      end
    end
  end
  remove_lists(pos, #block.views + 1)
  return block.views
end

---@param pos Vector
---@param player_name string
function store_view.close(pos, player_name)
  local key = minetest.hash_node_position(pos)
  local block = open_blocks[key]
  if not block then
    return
  end
  block.viewers[player_name] = nil
  if not next(block.viewers) then
    open_blocks[key] = nil
    remove_lists(pos, 1)
  end
end

---Returns whether a player has tried to move items at `pos` since the last call.
---@param pos Vector
---@return boolean
function store_view.take_stale_flag(pos)
  local block = open_blocks[minetest.hash_node_position(pos)] or {}
  local is_stale = block.is_stale == true
  block.is_stale = false
  return is_stale
end

---Returns the view that `player` may use as `list_name` at `pos`, or nil.
---@param pos Vector
---@param list_name string
---@param player any
---@return StoreView?
local function find_view(pos, list_name, player)
  local block = open_blocks[minetest.hash_node_position(pos)]
  if not (block and players.is_connected(player) and block.viewers[player:get_player_name()]) then
    return nil
  end
  block.is_stale = true
  return block.views[tonumber(list_name:match("^" .. LIST_PREFIX .. "(%d+)$"))]
end

---@param verb "add"|"take"
---@param pos Vector
---@param view StoreView
---@param resource string
---@param count integer
---@return Command
local function create_command(verb, pos, view, resource, count)
  return coordinates.create_command("store", verb, pos, resource, count, view.name and "store=" .. view.name)
end

---@param pos Vector
---@param list_name string
---@param index integer
---@return ItemStack
local function get_slot(pos, list_name, index)
  return minetest.get_meta(pos):get_inventory():get_stack(list_name, index)
end

local function allow_put(pos, list_name, index, stack, player)
  local view = find_view(pos, list_name, player)
  if not (view and messages.check_protection(pos, player:get_player_name())) then
    return 0
  end
  local resource, count = stacks.read_stack(stack)
  if not resource then
    messages.tell_player(player:get_player_name(), "A store cannot hold an item with wear or metadata.")
    return 0
  end
  previous_stack = get_slot(pos, list_name, index)
  local result = players.run(player, create_command("add", pos, view, resource, count), true)
  if result and result.moved == 0 then
    messages.tell_player(player:get_player_name(), "That store is full, or does not accept this item.")
  end
  return math.min(result and result.moved or 0, stack:get_count())
end

local function allow_take(pos, list_name, index, stack, player)
  local view = find_view(pos, list_name, player)
  local resource, count = stacks.read_stack(stack)
  if not (view and resource and messages.check_protection(pos, player:get_player_name())) then
    return 0
  end
  previous_stack = get_slot(pos, list_name, index)
  local command = create_command("take", pos, view, resource, count)
  local result = players.transact(player, command, { resource = resource, change = 1 })
  local moved = result and result.moved or 0
  if stack:get_name() == stacks.PARCEL then
    return moved == count and 1 or 0
  end
  return moved
end

---Accounts for what Luanti has moved. It compares the slot, because the callback's stack can overstate the amount.
local function handle_slot_change(pos, list_name, index, _, player)
  local view = find_view(pos, list_name, player)
  local old_resource, taken_count = stacks.read_stack(previous_stack)
  previous_stack = get_slot(pos, list_name, index)
  local resource, put_count = stacks.read_stack(previous_stack)
  if resource == old_resource then
    taken_count, put_count = math.max(0, taken_count - put_count), math.max(0, put_count - taken_count)
  end
  if view and taken_count > 0 then
    players.credit(player, old_resource, -taken_count)
  end
  if view and put_count > 0 then
    players.credit(player, resource, put_count)
    players.transact(
      player,
      create_command("add", pos, view, resource, put_count),
      { resource = resource, change = -1 }
    )
  end
end

minetest.register_lbm({
  label = "Remove the store views that were open when the map was saved",
  name = "millwright:remove_views",
  nodenames = { "group:millwright_store" },
  run_at_every_load = true,
  action = function(pos)
    if not open_blocks[minetest.hash_node_position(pos)] then
      remove_lists(pos, 1)
    end
  end,
})

store_view.node_callbacks = {
  allow_metadata_inventory_move = function()
    return 0
  end,
  allow_metadata_inventory_put = allow_put,
  allow_metadata_inventory_take = allow_take,
  on_metadata_inventory_put = handle_slot_change,
  on_metadata_inventory_take = handle_slot_change,
}

return store_view
