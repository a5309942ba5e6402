-- Encodes JSON. minetest.write_json writes an empty list as null, and an integer with a fraction.

local json = {}

---@param character string
---@return string
local function escape_character(character)
  return ("\\u%04x"):format(character:byte())
end

---Encodes `value`. Every number must be an integer. An empty table is an array.
---@param value string|number|boolean|table
---@return string
function json.encode(value)
  if type(value) == "string" then
    return '"' .. value:gsub('[%c"\\]', escape_character) .. '"'
  elseif type(value) == "number" then
    return value == 0 and "0" or ("%.0f"):format(value) -- Never "-0".
  elseif type(value) == "boolean" then
    return tostring(value)
  end
  local parts = {}
  -- A vector has the index 1 through its metatable, but is an object.
  if rawget(value, 1) ~= nil or next(value) == nil then
    for index, item in ipairs(value) do
      parts[index] = json.encode(item)
    end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  for key, item in pairs(value) do
    parts[#parts + 1] = json.encode(key) .. ":" .. json.encode(item)
  end
  return "{" .. table.concat(parts, ",") .. "}"
end

---Decodes the value of `key` in `metadata`, or returns an empty table.
---@param metadata MetaDataRef
---@param key string
---@return table
function json.read_table(metadata, key)
  local text = metadata:get_string(key)
  return text ~= "" and minetest.parse_json(text) or {}
end

---@param metadata MetaDataRef
---@param key string
---@param value table An empty table removes `key`.
function json.write_table(metadata, key, value)
  metadata:set_string(key, next(value) and json.encode(value) or "")
end

return json
