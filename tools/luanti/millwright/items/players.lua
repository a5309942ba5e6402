-- The account of each connected player, and the requests that exchange items with it.

local import = ...
local accounts = import("server/accounts")
local balance = import("items/balance")
local client = import("server/client")
local journal = import("items/journal")
local messages = import("messages")
local text = import("interface/text")

---The game's side of a request with one command. The player also receives whatever the command reports as `dropped`.
---@class PlayerMemo
---@field resource string?
---@field change integer? The gain for each unit that the command `moved`, or for its one block: 1 or -1.

local players = {}

local RETRY_INTERVAL = 1

---@type table<string, Account|{player: ObjectRef, is_due: boolean, is_waiting_for_space: boolean}>
local player_accounts = {}
local time_since_retry = 0

---@param player ObjectRef
---@return Account
local function create_account(player)
  local account = { name = player:get_player_name(), metadata = player:get_meta(), player = player, is_due = true }

  local function record_change(sequence, resource, change)
    balance.add(player, resource, change)
    journal.append(account.metadata, sequence, resource, change)
    account.is_due = true
  end

  function account.apply(memo, results, sequence)
    local result = results[1] or {}
    if memo.resource then
      record_change(sequence, memo.resource, memo.change * (result.moved or 1))
    end
    for resource, count in pairs(result.dropped or {}) do
      record_change(sequence, resource, count)
    end
  end

  function account.revert(last_kept)
    local refunds, debts = {}, {}
    for resource, change in pairs(journal.truncate(account.metadata, last_kept)) do
      balance.add(player, resource, -change)
      refunds[resource] = change < 0 and -change or nil
      debts[resource] = change > 0 and change or nil
    end
    local message = "The machines were restored from a backup. Returned to you: %s. Taken back: %s."
    messages.tell_player(account.name, message:format(text.format_amounts(refunds), text.format_amounts(debts)))
  end

  return account
end

---Returns whether `object` is a connected player, and not an entity or another mod's imitation of one.
---@param object any
---@return boolean
function players.is_connected(object)
  return type(object) == "userdata" and player_accounts[object:get_player_name()] ~= nil
end

---Records that `count` of `resource` has left (positive) or entered (negative) the player's possession in Luanti.
---@param player ObjectRef
---@param resource string
---@param count integer
function players.credit(player, resource, count)
  balance.add(player, resource, count)
  player_accounts[player:get_player_name()].is_due = true
end

---Runs a command that moves no items. Tells the player if it fails.
---@param player ObjectRef
---@param command Command
---@param is_dry_run boolean?
---@return table? result
function players.run(player, command, is_dry_run)
  local result, failure = client.run(player:get_player_name(), command, is_dry_run)
  if failure then
    messages.tell_player(player:get_player_name(), text.format_error(failure))
  end
  return result
end

---Runs a command exactly once, and applies `memo` to the player's balance. Tells the player if it fails.
---@param player ObjectRef
---@param command Command
---@param memo PlayerMemo
---@return table? result
function players.transact(player, command, memo)
  local name = player:get_player_name()
  local reply = accounts.transact(player_accounts[name], name, { command }, memo)
  if not reply.ok then
    messages.tell_player(name, text.format_error(reply.error))
  end
  return reply.ok and reply.data.results[1] or nil
end

---@param account Account
local function update_account(account)
  account.is_due = false
  accounts.synchronize(account)
  if accounts.has_request_in_flight(account) then
    return
  end
  local is_waiting = balance.apply_to_inventory(account.player)
  if is_waiting and not account.is_waiting_for_space then
    messages.tell_player(account.name, "Your inventory is full. The other items will arrive when there is room.")
  end
  account.is_waiting_for_space = is_waiting
end

---@param elapsed number
function players.step(elapsed)
  time_since_retry = time_since_retry + elapsed
  local is_retry_due = time_since_retry >= RETRY_INTERVAL
  time_since_retry = is_retry_due and 0 or time_since_retry
  for _, account in pairs(player_accounts) do
    if account.is_due or is_retry_due then
      update_account(account)
    end
  end
end

client.on_connect(function()
  time_since_retry = RETRY_INTERVAL
end)

minetest.register_on_joinplayer(function(player)
  local account = create_account(player)
  player_accounts[account.name] = account
  update_account(account)
  if not client.is_online() then
    messages.tell_player(account.name, "Millwright is unreachable, so machines cannot be used for now.")
  end
end)

minetest.register_on_leaveplayer(function(player)
  player_accounts[player:get_player_name()] = nil
end)

return players
