-- The balance changes of at least a player's last 4,000 requests, so that they can be reversed after a restore.
-- It is a ring of chunks in the player's metadata, and a new chunk replaces the oldest.
-- A line is `SEQUENCE RESOURCE CHANGE`.

local journal = {}

local CHUNK_SIZE, CHUNK_COUNT = 64, 64

---@param chunk integer
---@return string
local function get_chunk_key(chunk)
  return "millwright:journal_" .. chunk % CHUNK_COUNT
end

---@param metadata MetaDataRef
---@param sequence integer
---@param resource string
---@param change integer
function journal.append(metadata, sequence, resource, change)
  local chunk = math.floor(sequence / CHUNK_SIZE)
  local text = metadata:get_string(get_chunk_key(chunk))
  if math.floor((tonumber(text:match("^%d+")) or sequence) / CHUNK_SIZE) ~= chunk then
    text = ""
  end
  metadata:set_string(get_chunk_key(chunk), ("%s%d %s %.0f\n"):format(text, sequence, resource, change))
end

---Removes the lines after the sequence number `last_kept`, and returns their sum for each resource.
---@param metadata MetaDataRef
---@param last_kept integer
---@return table<string, integer>
function journal.truncate(metadata, last_kept)
  local changes = {}
  local function remove_if_later(sequence, resource, change)
    if tonumber(sequence) <= last_kept then
      return nil
    end
    changes[resource] = (changes[resource] or 0) + tonumber(change)
    return ""
  end
  for chunk = 0, CHUNK_COUNT - 1 do
    local key = get_chunk_key(chunk)
    metadata:set_string(key, (metadata:get_string(key):gsub("(%d+) (%S+) (%S+)\n", remove_if_later)))
  end
  return changes
end

return journal
