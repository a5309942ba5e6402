-- Edits that have already happened in the map and must reach Millwright: explosions, other mods' changes and shadows.
-- They are sent in batches. While Millwright is unreachable they wait in the mod's storage.

local import = ...
local accounts = import("server/accounts")
local client = import("server/client")
local coordinates = import("world/coordinates")
local json = import("server/json")
local settings = import("settings")
local stacks = import("items/stacks")

---@class Edit
---@field pos Vector
---@field removed string? The id of the block to remove, if it is still there.
---@field placed string? The block state to place.
---@field only_in_air boolean? Whether `placed` yields to any other block.
---@field drops_block boolean? Whether the removed block becomes an item.
---@field by string?

local edit_queue = {}

local STORAGE_KEY = "edits"
local BATCH_SIZE = 100

local edits = json.read_table(settings.storage, STORAGE_KEY) ---@type Edit[]
local edits_by_position = {} ---@type table<number, Edit>
local is_storage_stale = false

---@param pos Vector
---@param resource string
---@param count integer
local function drop_resource(pos, resource, count)
  minetest.load_area(pos)
  for _, stack in ipairs(stacks.pack_amount(resource, count)) do
    minetest.add_item(pos, stack)
  end
end

---A batch whose reply was lost is sent again. Its block must not drop twice, even if the batch also replaces it.
---@param pos Vector
local function mark_block_dropped(pos)
  for index = 1, math.min(#edits, BATCH_SIZE) do
    if edits[index].drops_block and vector.equals(edits[index].pos, pos) then
      edits[index].drops_block, is_storage_stale = nil, true
      return
    end
  end
end

---What edits drop lies in the world, and so belongs to this account. No player's name has a colon.
---@type Account
local world_account = { name = "luanti:world", metadata = settings.storage }

function world_account.apply(memo, results)
  for index, target in ipairs(memo.targets or {}) do
    local pos = vector.new(target[1], target[2], target[3])
    if target[4] and results[index].changed > 0 then
      drop_resource(pos, target[4], 1)
      mark_block_dropped(pos)
    end
    for resource, count in pairs(results[index].dropped or {}) do
      drop_resource(pos, resource, count)
    end
  end
end

---Queues `edit`, or merges it with the one that is waiting for the same position.
---@param edit Edit
function edit_queue.push(edit)
  if not coordinates.is_in_world(edit.pos) then
    return
  end
  local key = minetest.hash_node_position(edit.pos)
  local earlier = edits_by_position[key]
  if earlier and not edit.drops_block then
    earlier.removed = earlier.removed or edit.removed
    earlier.placed, earlier.only_in_air = edit.placed, edit.only_in_air
  else
    edit.pos = vector.copy(edit.pos)
    edits[#edits + 1], edits_by_position[key] = edit, edit
  end
  is_storage_stale = true
end

---@return boolean
function edit_queue.is_empty()
  return #edits == 0
end

---Returns the commands for the first `count` edits, and for each command its memo entry and the index of its edit.
---@param count integer
---@return Command[] commands
---@return table[] targets
---@return integer[] edit_indexes
local function create_batch(count)
  local commands, targets, edit_indexes = {}, {}, {}
  for index = 1, count do
    local edit = edits[index]
    local pos, by = edit.pos, edit.by and "by=" .. edit.by
    local function add_command(dropped_block, ...)
      table.insert(commands, coordinates.create_command("fill", pos, pos, ...))
      table.insert(targets, { pos.x, pos.y, pos.z, dropped_block })
      table.insert(edit_indexes, index)
    end
    -- A block that is only turned keeps its contents.
    local is_turned = edit.placed and not edit.drops_block and edit.placed:match("^[^[]*") == edit.removed
    if edit.removed then
      add_command(
        edit.drops_block and edit.removed or nil,
        is_turned and edit.placed or "air",
        "replace",
        edit.removed,
        by
      )
    end
    if edit.placed then
      add_command(nil, edit.placed, edit.only_in_air and "keep", by)
    end
  end
  return commands, targets, edit_indexes
end

---@param first integer
---@param last integer
local function remove_edits(first, last)
  local removed_count = last - first + 1
  for index = first, #edits do
    if index <= last then
      edits_by_position[minetest.hash_node_position(edits[index].pos)] = nil
    end
    edits[index] = edits[index + removed_count]
  end
  is_storage_stale = true
end

---Returns whether the queue has become shorter.
---@return boolean
local function send_batch()
  local count = math.min(#edits, BATCH_SIZE)
  local commands, targets, edit_indexes = create_batch(count)
  local reply = accounts.transact(world_account, nil, commands, { targets = targets })
  local failed_index = not reply.ok and reply.error.index and edit_indexes[reply.error.index + 1]
  if reply.ok then
    remove_edits(1, count)
  elseif failed_index then
    local pos = minetest.pos_to_string(edits[failed_index].pos)
    minetest.log("warning", ("[millwright] Discarding the edit at %s: %s"):format(pos, reply.error.message))
    remove_edits(failed_index, failed_index)
  end
  return reply.ok or failed_index ~= nil
end

local function save_edits()
  if is_storage_stale then
    json.write_table(settings.storage, STORAGE_KEY, edits)
    is_storage_stale = false
  end
end

---Sends edits until none is left, Millwright fails, or `deadline` has passed. It sends at least one batch.
---@param deadline number
function edit_queue.flush(deadline)
  local can_continue = client.is_online() and accounts.synchronize(world_account).ok
  while can_continue and #edits > 0 do
    can_continue = send_batch() and client.get_time() < deadline
  end
  if #edits == 0 or not client.is_online() then
    save_edits()
  end
end

minetest.register_on_shutdown(save_edits)

return edit_queue
