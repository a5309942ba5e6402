-- The admins' chat commands, and their notices about the packs.

local import = ...
local catalog = import("definitions/catalog")
local client = import("server/client")
local interaction = import("interface/interaction")
local json = import("server/json")
local messages = import("messages")
local mirror = import("world/mirror")
local registration = import("definitions/registration")
local settings = import("settings")
local socket = import("server/socket")
local text = import("interface/text")

---@class AdminCall One command on a connection of its own, so that a long one delays nothing else.
---@field connection Connection
---@field player_name string
---@field line string
---@field has_envelope boolean?
---@field handle_reply fun(call: AdminCall, reply: table)

local admin = {}

local MAX_LINE_COUNT, MAX_LISTED_IDS = 40, 10

local calls = {} ---@type table<AdminCall, true>

---@return string?
local function describe_unregistered_ids()
  local ids = registration.list_unregistered_ids()
  local list = table.concat(ids, ", ", 1, math.min(#ids, MAX_LISTED_IDS))
    .. (#ids > MAX_LISTED_IDS and " and others" or "")
  return #ids > 0 and ("Restart Luanti to add the new blocks and items: %s."):format(list) or nil
end

---Applies Millwright's current definitions, and tells the admins if that needs a restart.
function admin.refresh_catalog()
  catalog.refresh()
  interaction.update_nodes()
  mirror.resynchronize()
  local notice = describe_unregistered_ids()
  if notice then
    messages.tell_admins(notice)
  end
end

---@param call AdminCall
---@param output string
local function finish_call(call, output)
  local lines = output:split("\n")
  if #lines > MAX_LINE_COUNT then
    lines[MAX_LINE_COUNT] = ("... and %d more lines"):format(#lines - MAX_LINE_COUNT + 1)
  end
  for index = 1, math.min(#lines, MAX_LINE_COUNT) do
    minetest.chat_send_player(call.player_name, text.sanitize(lines[index]))
  end
  call.connection:close("finished")
  calls[call] = nil
end

---Runs the line outside a request, where the reply is the console's text.
---@param call AdminCall
local function run_as_text(call)
  call.connection:write_line("format text\nenvelope")
  call.connection:write_line(call.line)
  call.handle_reply = function(_, reply)
    if reply.text and call.has_envelope then
      finish_call(call, reply.text)
    end
    call.has_envelope = true
  end
end

---@param result table
---@return string
local function format_result(result)
  local parts = {}
  for key, value in pairs(result) do
    parts[#parts + 1] = key .. " " .. (type(value) == "table" and dump(value, ""):gsub("%s+", " ") or tostring(value))
  end
  table.sort(parts)
  return #parts > 0 and "Done: " .. table.concat(parts, ", ") or "Done"
end

---Runs the line as a request, so that the history names the player.
---@param call AdminCall
local function run_as_request(call)
  call.connection:write_line(json.encode({ by = call.player_name, commands = { call.line } }))
  call.handle_reply = function(_, reply)
    if not reply.ok and reply.error.code == "not_transactional" then
      return run_as_text(call)
    end
    finish_call(call, reply.ok and format_result(reply.data.results[1]) or "Error: " .. reply.error.message)
  end
end

---@param player_name string
---@param parameter string
local function start_call(player_name, parameter)
  local line = text.sanitize(parameter):trim()
  local connection, failure = socket.connect(settings.socket_path)
  if not connection then
    return false, "Millwright is unreachable: " .. failure .. "."
  end
  local call = { connection = connection, player_name = player_name, line = line:find("^/?%a") and line or "help" }
  calls[call] = true
  connection:write_line(json.encode({ commands = { "help " .. call.line:gsub("^/", "") } }))
  call.handle_reply = function(_, reply)
    local command = reply.ok and reply.data.results[1].commands[1]
    return (command and command.read_only and run_as_text or run_as_request)(call)
  end
  minetest.log("action", ("[millwright] %s runs: %s"):format(player_name, call.line))
  return true
end

function admin.receive_replies()
  for call in pairs(calls) do
    local line = call.connection:read_line(0)
    while line and calls[call] do
      if line:sub(1, 1) == "{" then
        call:handle_reply(minetest.parse_json(line))
      end
      line = call.connection:read_line(0)
    end
    if calls[call] and call.connection.failure then
      finish_call(call, "Millwright did not reply: " .. call.connection.failure .. ".")
    end
  end
end

minetest.register_privilege("millwright", "Can run Millwright's console commands")

minetest.register_chatcommand("millwright", {
  params = "<command>",
  description = "Run a Millwright console command. Its z is -1 minus Luanti's z",
  privs = { millwright = true },
  func = start_call,
})

minetest.register_chatcommand("millwright_attach", {
  description = "Accept a different Millwright world, whose blocks replace the machines of this map",
  privs = { millwright = true },
  func = function()
    client.detach_world()
    return true, "The next world that Millwright serves will be accepted."
  end,
})

minetest.register_on_joinplayer(function(player)
  if minetest.check_player_privs(player, "millwright") then
    for _, notice in pairs({ describe_unregistered_ids(), client.describe_failure() }) do
      messages.tell_player(player:get_player_name(), notice)
    end
  end
end)

client.on_event(function(event)
  if event.event == "reloaded" then
    admin.refresh_catalog()
  end
end)

return admin
