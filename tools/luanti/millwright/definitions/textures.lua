-- Copies the packs' textures from Millwright into the world's directory, and sends them to clients.

local import = ...
local client = import("server/client")

---@class Texture
---@field file string Its name as a Luanti texture. It is a hash of the content, so a file is never modified.
---@field frame_count integer An image that is taller than wide is an animation of square frames.
---@field has_alpha boolean

local textures = {}

local DIRECTORY = minetest.get_worldpath() .. "/millwright_textures"
local PNG_HEADER = "\137PNG\r\n\26\n\0\0\0\rIHDR"
local PNG_ALPHA_COLOR_TYPES = { [4] = true, [6] = true }

---@param bytes string
---@param offset integer
---@return integer
local function read_uint32(bytes, offset)
  local a, b, c, d = bytes:byte(offset, offset + 3)
  return ((a * 256 + b) * 256 + c) * 256 + d
end

---Writes the PNG `bytes` to the directory. Returns nil if they are not a PNG or cannot be written.
---@param bytes string
---@return Texture?
local function save_texture(bytes)
  if #bytes < 33 or bytes:sub(1, #PNG_HEADER) ~= PNG_HEADER then
    return nil
  end
  local file = "millwright_" .. minetest.sha1(bytes) .. ".png"
  local existing = io.open(DIRECTORY .. "/" .. file, "rb")
  local is_saved = existing and existing:close() or minetest.safe_file_write(DIRECTORY .. "/" .. file, bytes)
  return is_saved
      and {
        file = file,
        frame_count = math.max(1, math.floor(read_uint32(bytes, 21) / math.max(1, read_uint32(bytes, 17)))),
        has_alpha = PNG_ALPHA_COLOR_TYPES[bytes:byte(26)] or bytes:find("tRNS", 1, true) ~= nil,
      }
    or nil
end

---Fetches the block and item textures of the namespaces in which the keys of `id_sets` are.
---@param id_sets table<string, any>[]
---@return table<string, Texture>? by_id Nil if Millwright did not reply.
function textures.fetch(id_sets)
  local command, namespaces, by_id = { "texture", "list" }, {}, {}
  for _, ids in ipairs(id_sets) do
    for id in pairs(ids) do
      namespaces[id:match("^[^:]*")] = true
    end
  end
  for namespace in pairs(namespaces) do
    table.insert_all(command, { namespace .. ":block/", namespace .. ":item/" })
  end
  local entries = client.fetch_list(command, "textures")
  minetest.mkdir(DIRECTORY)
  for _, entry in ipairs(entries or {}) do
    by_id[entry.id] = save_texture(minetest.decode_base64(entry.png or "") or "")
    if not by_id[entry.id] then
      minetest.log("warning", ("[millwright] Skipping the texture %s: %s"):format(entry.id, entry.error or "not a PNG"))
    end
  end
  return entries and by_id
end

---Adds the files of `by_id` to the media that clients receive on joining, and deletes all others.
---@param by_id table<string, Texture>
function textures.publish(by_id)
  local is_used = {}
  for _, texture in pairs(by_id) do
    is_used[texture.file] = true
  end
  for _, file in ipairs(minetest.get_dir_list(DIRECTORY, false)) do
    if is_used[file] then
      -- Luanti 5.6 accepts dynamic media only once the server runs.
      minetest.after(0, minetest.dynamic_add_media, { filepath = DIRECTORY .. "/" .. file }, function() end)
    else
      os.remove(DIRECTORY .. "/" .. file)
    end
  end
end

return textures
