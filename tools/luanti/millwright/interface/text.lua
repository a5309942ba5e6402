-- Turns Millwright's data into text for players. The results are not escaped for forms.

local import = ...
local catalog = import("definitions/catalog")
local coordinates = import("world/coordinates")
local names = import("definitions/names")
local tables = import("tables")

local text = {}

local STATE_COLORS = { running = "#7ddf64", formed = "#7ddf64", idle = "#c9d1d9" }
local WARNING_COLOR = "#ffb703"

---Removes control characters, with which a pack could inject Luanti's colour and translation escapes.
---@param value string
---@return string
function text.sanitize(value)
  return (value:gsub("%c", " "))
end

---@param key string Such as `reinforced_casing`.
---@return string
function text.format_words(key)
  return (text.sanitize(key):gsub("_", " "):gsub("%f[%w]%l", string.upper))
end

---Returns the display name of a block, a resource, a definition or a `#tag`.
---@param id string
---@return string
function text.format_name(id)
  local resource = catalog.resources[id]
  local item = minetest.registered_items[names.get_item(id) or ""]
  if item and item.description ~= "" then
    return item.description:match("^[^\n]*")
  elseif resource and resource.name then
    return text.sanitize(resource.name)
  end
  return text.format_words(id:match("[^:/]*$")) .. (id:sub(1, 1) == "#" and " (any)" or "")
end

---@param x string
---@param y string
---@param z string
---@return string
local function format_position(x, y, z)
  return minetest.pos_to_string(coordinates.to_vector({ tonumber(x), tonumber(y), tonumber(z) }))
end

---Adapts one of Millwright's messages to a player: display names, Luanti's coordinates, and no advice about commands.
---@param message string
---@return string
function text.format_message(message)
  local adapted = text.sanitize(message):gsub("; see '.*'$", ""):gsub("(%-?%d+) (%-?%d+) (%-?%d+)", format_position)
  return (adapted:gsub("#?[%l_][%w_.-]*:[%w_./-]*[%w_]", text.format_name))
end

---Breaks `line` between words into lines of at most `max_length` bytes. A line with escapes stays whole.
---@param line string
---@param max_length integer
---@return string[]
function text.wrap_line(line, max_length)
  local lines = {}
  for word in line:gmatch(line:find("\27") and ".+" or "%S+") do
    if #lines > 0 and #lines[#lines] + 1 + #word <= max_length then
      lines[#lines] = lines[#lines] .. " " .. word
    else
      lines[#lines + 1] = word
    end
  end
  return lines
end

---@param failure {code: string, message: string}
---@return string
function text.format_error(failure)
  return text.format_message(failure.message)
end

---@param value number
---@return string
function text.format_number(value)
  local whole, fraction = ("%.2f"):format(value):match("^(.-)(%..*)$")
  local grouped = whole:reverse():gsub("%d%d%d", "%0,"):gsub(",(%-?)$", "%1"):reverse()
  return grouped .. fraction:gsub("%.?0+$", "")
end

---@param resource string
---@param count number
---@return string
function text.format_amount(resource, count)
  return text.format_number(count) .. " " .. text.format_name(resource)
end

---@param values table<string, number>
---@param format_entry fun(key: string, value: number): string
---@return string
local function join_entries(values, format_entry)
  local parts = {}
  for index, key in ipairs(tables.list_sorted_keys(values)) do
    parts[index] = format_entry(key, values[key])
  end
  return table.concat(parts, ", ")
end

---@param amounts table<string, number>
---@return string
function text.format_amounts(amounts)
  return next(amounts) and join_entries(amounts, text.format_amount) or "nothing"
end

---@param stats table<string, number>?
---@return string
function text.format_stats(stats)
  return join_entries(stats or {}, function(key, value)
    return text.format_words(key) .. " " .. text.format_number(value)
  end)
end

---@param state string
---@return string
function text.format_state(state)
  return minetest.colorize(STATE_COLORS[state] or WARNING_COLOR, text.sanitize(state))
end

return text
