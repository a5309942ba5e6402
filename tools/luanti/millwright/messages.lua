-- Messages to players and admins.

local messages = {}

local PREFIX = minetest.colorize("#ffb703", "[Millwright] ")
local REPEAT_INTERVAL_US = 1e6

---Has an entry for each connected player.
---@type table<string, {text: string?, time: number?}>
local last_messages = {}

---Sends `text` to a player, unless it repeats the message of the last second.
---@param player_name string
---@param text string
function messages.tell_player(player_name, text)
  local last, now = last_messages[player_name], minetest.get_us_time()
  if last and (last.text ~= text or now - last.time > REPEAT_INTERVAL_US) then
    last_messages[player_name] = { text = text, time = now }
    minetest.chat_send_player(player_name, PREFIX .. text)
  end
end

---Logs `text`, and sends it to the connected players who have the privilege `millwright`.
---@param text string
function messages.tell_admins(text)
  minetest.log("warning", "[millwright] " .. text)
  for player_name in pairs(last_messages) do
    if minetest.check_player_privs(player_name, "millwright") then
      messages.tell_player(player_name, text)
    end
  end
end

---Returns whether the player may change `pos`. If not, reports the violation.
---@param pos Vector
---@param player_name string
---@return boolean
function messages.check_protection(pos, player_name)
  if not minetest.is_protected(pos, player_name) then
    return true
  end
  minetest.record_protection_violation(pos, player_name)
  messages.tell_player(player_name, "The block at " .. minetest.pos_to_string(pos) .. " is protected.")
  return false
end

minetest.register_on_joinplayer(function(player)
  last_messages[player:get_player_name()] = {}
end)

minetest.register_on_leaveplayer(function(player)
  last_messages[player:get_player_name()] = nil
end)

return messages
