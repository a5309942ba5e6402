-- The settings of settingtypes.txt, with times in seconds.

---@param key string
---@param default number
---@param min number
---@param max number
---@return number
local function read_number(key, default, min, max)
  local text = minetest.settings:get("millwright." .. key)
  local value = tonumber(text or default)
  if value and value >= min and value <= max then
    return value
  end
  local message = "[millwright] millwright.%s is %q; expected a number from %g to %g. Using %g."
  minetest.log("warning", message:format(key, text, min, max, default))
  return default
end

local socket_path = minetest.settings:get("millwright.socket") or ""

return {
  socket_path = socket_path ~= "" and socket_path or minetest.get_worldpath() .. "/millwright/console.sock",
  timeout = read_number("timeout", 1, 0.05, 60),
  mirror_radius = math.floor(read_number("mirror_radius", 4, 1, 7)),
  step_budget = read_number("step_budget", 4, 0.5, 100) / 1000,
  ---Luanti gives a mod its storage only while it loads.
  storage = minetest.get_mod_storage(),
}
