-- Exactly-once requests. An account keeps the last applied sequence number in metadata that Luanti saves together
-- with the account's items. After a crash or a timeout, Millwright's client log supplies what is missing.

local import = ...
local client = import("server/client")

---@class Account
---@field name string The `client` of its requests.
---@field metadata MetaDataRef
---@field apply fun(memo: table, results: table[], sequence: integer) Makes the game's side of a successful request.
---@field revert (fun(last_kept: integer))? Reverses the requests after `last_kept`, which Millwright has lost.
---@field synchronized_connection integer? The `client.connection_count` at which it was last synchronized.

local accounts = {}

local SEQUENCE_KEY = "millwright:sequence"
local EPOCH_KEY = "millwright:epoch"
local EPOCH_START_KEY = "millwright:epoch_start"
local IN_FLIGHT_KEY = "millwright:in_flight"
local MAX_SYNCHRONIZE_ATTEMPTS = 3

-- Luanti does not report its saves, so a request is acknowledged only when several save intervals have passed.
local ACKNOWLEDGE_INTERVAL = 3 * math.max(1, tonumber(minetest.settings:get("server_map_save_interval")) or 5.3)
local recent_sequences, older_sequences, time_since_acknowledgement = {}, {}, 0

---@param account Account
---@param sequence integer
local function set_sequence(account, sequence)
  account.metadata:set_int(SEQUENCE_KEY, sequence)
  recent_sequences[account.name] = sequence
end

---@param account Account
---@param entry {sequence: integer, memo: table?, reply: Reply}
local function apply_entry(account, entry)
  if entry.reply.ok and type(entry.memo) == "table" then
    account.apply(entry.memo, entry.reply.data.results, entry.sequence)
  end
  set_sequence(account, entry.sequence)
end

---Returns the last sequence number that the account and a restored `log` have in common.
---@param account Account
---@param log table
---@return integer
local function find_last_common_sequence(account, log)
  local epoch, epoch_start = account.metadata:get_string(EPOCH_KEY), account.metadata:get_int(EPOCH_START_KEY)
  local last_common = math.min(log.sequence, account.metadata:get_int(SEQUENCE_KEY))
  for _, entry in ipairs(log.requests) do
    if entry.sequence >= epoch_start and type(entry.memo) == "table" and entry.memo.epoch ~= epoch then
      return math.min(last_common, entry.sequence - 1)
    end
  end
  return last_common
end

---Applies the logged requests that the account lacks. Returns whether the log could be read.
---@param account Account
---@return boolean
local function replay_log(account)
  local metadata = account.metadata
  local sequence = metadata:get_int(SEQUENCE_KEY)
  local is_same_epoch = metadata:get_string(EPOCH_KEY) == client.epoch
  local log = client.send({ "client", "log", account.name, "since=" .. (is_same_epoch and sequence or 0) }).data
  if not log then
    return false
  end
  if not is_same_epoch then
    local last_common = find_last_common_sequence(account, log)
    if last_common < sequence and account.revert then
      account.revert(last_common)
    end
    sequence = last_common
    metadata:set_string(EPOCH_KEY, client.epoch)
    metadata:set_int(EPOCH_START_KEY, log.sequence + 1)
  end
  for _, entry in ipairs(log.requests) do
    if entry.sequence > sequence then
      apply_entry(account, entry)
    end
  end
  set_sequence(account, log.sequence)
  return true
end

---@param account Account
---@param by string?
---@param commands Command[]
---@param memo table
---@return Reply
local function send_next_request(account, by, commands, memo)
  local sequence = account.metadata:get_int(SEQUENCE_KEY) + 1
  memo.epoch = client.epoch
  account.metadata:set_string(IN_FLIGHT_KEY, "true")
  local reply = client.send({ client = account.name, sequence = sequence, by = by, memo = memo, commands = commands })
  if reply.ok then
    apply_entry(account, { sequence = sequence, memo = memo, reply = reply })
  end
  -- Some failures use their sequence number and others do not. The log tells which.
  if reply.ok or replay_log(account) then
    account.metadata:set_string(IN_FLIGHT_KEY, "")
  else
    account.synchronized_connection = nil
  end
  return reply
end

---Returns whether a request of the account may still be applied, so that its items must stay reserved.
---@param account Account
---@return boolean
function accounts.has_request_in_flight(account)
  return account.metadata:contains(IN_FLIGHT_KEY)
end

---Brings the account up to date, once for each connection. It fails with Millwright's error.
---@param account Account
---@return Reply
function accounts.synchronize(account)
  local reply = client.create_offline_reply()
  if client.is_online() and account.synchronized_connection == client.connection_count then
    return { ok = true }
  end
  for _ = 1, MAX_SYNCHRONIZE_ATTEMPTS do
    if not replay_log(account) then
      break
    end
    -- An empty request uses the next number, so that a request of an earlier connection cannot arrive later.
    local is_unused = account.metadata:get_int(SEQUENCE_KEY) == 0 and not accounts.has_request_in_flight(account)
    reply = is_unused and { ok = true } or send_next_request(account, nil, {}, {})
    if reply.ok then
      account.synchronized_connection = client.connection_count
      break
    end
  end
  return reply
end

---Runs `commands` exactly once. If they succeed, now or later, `account.apply` receives `memo`.
---@param account Account
---@param by string?
---@param commands Command[]
---@param memo table
---@return Reply
function accounts.transact(account, by, commands, memo)
  local reply = accounts.synchronize(account)
  return reply.ok and send_next_request(account, by, commands, memo) or reply
end

---@param elapsed number
function accounts.acknowledge_saved_requests(elapsed)
  time_since_acknowledgement = time_since_acknowledgement + elapsed
  if time_since_acknowledgement < ACKNOWLEDGE_INTERVAL then
    return
  end
  for name, sequence in pairs(older_sequences) do
    if sequence > 0 then
      client.query({ "client", "ack", name, sequence })
    end
  end
  recent_sequences, older_sequences, time_since_acknowledgement = {}, recent_sequences, 0
end

-- In another epoch the same numbers mean other requests.
client.on_connect(function()
  recent_sequences, older_sequences = {}, {}
end)

return accounts
