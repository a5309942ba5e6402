-- Operations on tables that Lua and Luanti lack.

local tables = {}

---Returns the keys of `map` in ascending order, so that a result does not depend on the order of a hash table.
---@param map table<string, any>
---@return string[]
function tables.list_sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

return tables
