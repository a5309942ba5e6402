-- The two connections to Millwright. One carries requests that a player's action waits for. The other carries
-- events and pipelined queries, which never delay a server step beyond its budget.

local import = ...
local json = import("server/json")
local messages = import("messages")
local settings = import("settings")
local socket = import("server/socket")

---@alias Command (string|number)[] The arguments of one command.
---@alias Reply {ok: boolean, data: table?, error: {code: string, message: string, index: integer?}?}

local client = {
  get_time = socket.get_time,
  ---Rises with each successful connection.
  connection_count = 0,
  ---Identifies the world's history: `world_id` and `epoch`.
  epoch = "",
}

local RECONNECT_INTERVAL = 0.5
---A timeout stalls the game, so the next attempt comes later.
local RECONNECT_INTERVAL_AFTER_TIMEOUT = 4
local TIMEOUT_FAILURE = "it did not reply in time"
---For the reads that no player waits for.
local LONG_TIMEOUT = math.max(10, settings.timeout)

local request_connection, query_connection ---@type Connection?, Connection?
local is_online = false
local failure = "it has not replied yet"
local next_connect_time = 0
local pending_queries, first_pending, last_pending = {}, 1, 0
local connect_callbacks, event_callbacks = {}, {}

---Returns why Millwright cannot be used, or nil while it can.
---@return string?
function client.describe_failure()
  return not is_online and ("Cannot use Millwright at %s: %s."):format(settings.socket_path, failure) or nil
end

---@param reason string
local function disconnect(reason)
  for _, connection in pairs({ request_connection, query_connection }) do
    connection:close(reason)
  end
  local is_new_failure = is_online or reason ~= failure
  request_connection, query_connection, is_online, failure = nil, nil, false, reason
  pending_queries, first_pending, last_pending = {}, 1, 0
  next_connect_time = socket.get_time()
    + (reason == TIMEOUT_FAILURE and RECONNECT_INTERVAL_AFTER_TIMEOUT or RECONNECT_INTERVAL)
  if is_new_failure then
    messages.tell_admins(client.describe_failure())
  end
end

local function open_connections()
  local reason
  request_connection, reason = socket.connect(settings.socket_path)
  if request_connection then
    query_connection, reason = socket.connect(settings.socket_path)
  end
  if not query_connection then
    return disconnect(reason)
  end
  -- `client list` waits for the disk, so a server that cannot save does not count as connected.
  request_connection:write_line("format json\nclient list limit=0\nstatus")
end

---@param status {world_id: string, epoch: number}
local function accept_world(status)
  -- Mirroring another world would remove every machine from the map.
  local known_id = settings.storage:get("world_id") or status.world_id
  if known_id ~= status.world_id then
    return disconnect("it serves another world than before; /millwright_attach accepts that one")
  end
  settings.storage:set_string("world_id", known_id)
  is_online = true
  client.epoch = ("%s/%.0f"):format(status.world_id, status.epoch)
  client.connection_count = client.connection_count + 1
  client.query({ "format", "json" })
  minetest.log("action", "[millwright] Connected to " .. settings.socket_path)
  for _, callback in ipairs(connect_callbacks) do
    callback()
  end
end

---@param deadline number
local function continue_handshake(deadline)
  local line = request_connection:read_line(deadline)
  local reply = line and minetest.parse_json(line)
  if reply and reply.ok and reply.data.world_id then
    accept_world(reply.data)
  elseif reply and reply.ok then
    continue_handshake(deadline)
  elseif line or request_connection.failure then
    disconnect(reply and reply.error and reply.error.message or request_connection.failure or "its reply is not JSON")
  end
end

---Starts or continues to connect, without waiting.
function client.maintain_connection()
  if not request_connection and socket.get_time() >= next_connect_time then
    open_connections()
  end
  if request_connection and not is_online then
    continue_handshake(0)
  end
end

function client.connect_blocking()
  open_connections()
  if request_connection then
    continue_handshake(socket.get_time() + LONG_TIMEOUT)
  end
end

---Accepts whichever world the server has at the next connection.
function client.detach_world()
  settings.storage:set_string("world_id", "")
end

---@return boolean
function client.is_online()
  return is_online
end

---@return Reply
function client.create_offline_reply()
  return { ok = false, error = { code = "offline", message = "Millwright is unreachable. Try again later." } }
end

---Sends a request or a command, and waits for its reply. After `timeout` it disconnects, so a stalled server delays
---only one step. The error code `no_reply` means that the request may have been applied.
---@param message table
---@param timeout number? Seconds. The default is the setting.
---@return Reply
function client.send(message, timeout)
  if not is_online then
    return client.create_offline_reply()
  end
  request_connection:write_line(json.encode(message))
  local line = request_connection:read_line(socket.get_time() + (timeout or settings.timeout))
  local reply = line and minetest.parse_json(line)
  if reply then
    return reply
  end
  disconnect(request_connection.failure or TIMEOUT_FAILURE)
  local text = "Millwright did not reply. Your action will be completed or refunded when it does."
  return { ok = false, error = { code = "no_reply", message = text } }
end

---Runs one command for the player `by`.
---@param by string?
---@param command Command
---@param is_dry_run boolean?
---@return table? result
---@return {code: string, message: string}? error
function client.run(by, command, is_dry_run)
  local reply = client.send({ by = by, commands = { command }, dry_run = is_dry_run })
  return reply.ok and reply.data.results[1] or nil, reply.error
end

---Returns the whole list `field` of a command that takes `offset=`, or nil after logging the error.
---@param command Command
---@param field string
---@return table[]?
function client.fetch_list(command, field)
  local items = {}
  repeat
    local reply = client.send(table.insert_all(table.copy(command), { "offset=" .. #items }), LONG_TIMEOUT)
    if not reply.ok then
      minetest.log("warning", ("[millwright] %s %s failed: %s"):format(command[1], command[2], reply.error.message))
      return nil
    end
    table.insert_all(items, reply.data[field])
  until #items >= reply.data.total or #reply.data[field] == 0
  return items
end

---Sends a command or a request without waiting. `callback` is never called if the connection is lost first.
---@param command Command|{commands: Command[]}
---@param callback fun(data: table?, line: string)? `data` is nil after an error, or if the reply is `known_line`.
---@param known_line string? An earlier reply, which is not decoded again.
function client.query(command, callback, known_line)
  if is_online then
    query_connection:write_line(json.encode(command))
    last_pending = last_pending + 1
    pending_queries[last_pending] = { callback = callback, known_line = known_line, time = socket.get_time() }
  end
end

---@return integer
function client.count_pending_queries()
  return last_pending - first_pending + 1
end

---@return boolean
local function has_overdue_query()
  local oldest = pending_queries[first_pending]
  return oldest ~= nil and socket.get_time() > oldest.time + LONG_TIMEOUT
end

---@param line string
local function dispatch_line(line)
  if line:sub(1, 8) == '{"event"' then
    local event = minetest.parse_json(line)
    for _, callback in ipairs(event_callbacks) do
      callback(event)
    end
    return
  end
  local query = pending_queries[first_pending]
  pending_queries[first_pending], first_pending = nil, first_pending + 1
  if query.callback then
    query.callback(line ~= query.known_line and minetest.parse_json(line).data or nil, line)
  end
end

---Handles events and replies until none is expected, or until `deadline`. It handles at least one if it can.
---@param deadline number
---@param send_queries fun() Called whenever no reply is pending, to send what the messages so far call for.
function client.dispatch_messages(deadline, send_queries)
  while is_online do
    local connection = query_connection
    local line = connection:read_line(client.count_pending_queries() > 0 and deadline or 0)
    if line then
      dispatch_line(line)
    elseif connection.failure then
      return disconnect(connection.failure)
    elseif has_overdue_query() then
      return disconnect(TIMEOUT_FAILURE)
    end
    local is_late = socket.get_time() >= deadline
    if (is_late or not line) and client.count_pending_queries() == 0 then
      send_queries()
    end
    if is_late or not line and client.count_pending_queries() == 0 then
      return
    end
  end
end

---@param callback fun() Called after each connection.
function client.on_connect(callback)
  table.insert(connect_callbacks, callback)
end

---@param callback fun(event: table)
function client.on_event(callback)
  table.insert(event_callbacks, callback)
end

return client
