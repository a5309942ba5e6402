-- Shows a summary of the block that a player looks at.

local import = ...
local blocks = import("world/blocks")
local client = import("server/client")
local coordinates = import("world/coordinates")
local names = import("definitions/names")
local summary = import("interface/summary")
local text = import("interface/text")

---@class Panel
---@field background integer The ids of its HUD elements, as are `title` and `body`.
---@field title integer
---@field body integer
---@field content string What it shows now.
---@field target Vector? The block that the player looks at.
---@field is_waiting boolean? Whether a query is pending.

local hud = {}

local UPDATE_INTERVAL = 0.25
local REACH = 8
local LINE_HEIGHT, CHARACTER_WIDTH, PADDING, MAX_LINE_LENGTH = 19, 8, 10, 44

local panels = {} ---@type table<string, Panel>
local time_since_update = 0

---@param player ObjectRef
---@return Vector?
local function find_pointed_block(player)
  local eye = vector.offset(player:get_pos(), 0, player:get_properties().eye_height, 0)
  local hit = minetest.raycast(eye, vector.add(eye, vector.multiply(player:get_look_dir(), REACH)), false, false):next()
  return hit and names.is_machine_node(minetest.get_node(hit.under).name) and hit.under or nil
end

---@param player ObjectRef
---@param panel Panel
---@param title string Empty to hide the panel.
---@param lines string[]
local function show_panel(player, panel, title, lines)
  local body = table.concat(lines, "\n")
  if panel.content == title .. body then
    return
  end
  panel.content = title .. body
  local length = 0
  for _, line in ipairs(table.insert_all({ title }, lines)) do
    length = math.max(length, #minetest.strip_colors(minetest.get_translated_string("", line)))
  end
  local size = { x = length * CHARACTER_WIDTH + 2 * PADDING, y = (#lines + 1) * LINE_HEIGHT + 2 * PADDING }
  player:hud_change(panel.background, "scale", size)
  player:hud_change(panel.background, "text", title == "" and "" or "millwright_hud.png")
  player:hud_change(panel.title, "text", title)
  player:hud_change(panel.body, "text", body)
end

---@param name string
---@param pos Vector
---@param inspection table?
local function show_inspection(name, pos, inspection)
  local player, panel = minetest.get_player_by_name(name), panels[name]
  if not (player and panel) then
    return
  end
  panel.is_waiting = false
  if inspection and panel.target and vector.equals(panel.target, pos) then
    local lines = {}
    for _, line in ipairs(summary.describe_block(inspection)) do
      table.insert_all(lines, text.wrap_line(line, MAX_LINE_LENGTH))
    end
    if minetest.check_player_privs(name, "millwright") then
      lines[#lines + 1] = "Console position: " .. table.concat(inspection.pos, " ")
    end
    show_panel(player, panel, text.format_name(blocks.parse_state(inspection.block).id), lines)
  end
end

---@param name string
---@param panel Panel
local function update_panel(name, panel)
  local player = minetest.get_player_by_name(name)
  local pos = find_pointed_block(player)
  panel.target = pos
  if not pos then
    show_panel(player, panel, "", {})
  elseif not client.is_online() then
    panel.is_waiting = false
    show_panel(player, panel, "Millwright is unreachable", {})
  elseif not panel.is_waiting then
    panel.is_waiting = true
    client.query(coordinates.create_command("inspect", pos), function(inspection)
      show_inspection(name, pos, inspection)
    end)
  end
end

---@param elapsed number
function hud.step(elapsed)
  time_since_update = time_since_update + elapsed
  if time_since_update >= UPDATE_INTERVAL then
    time_since_update = 0
    for name, panel in pairs(panels) do
      update_panel(name, panel)
    end
  end
end

---@param player ObjectRef
---@param element_type string
---@param y integer
---@param color integer
---@return integer
local function add_element(player, element_type, y, color)
  return player:hud_add({
    -- Luanti 5.9 renamed this field.
    [minetest.features.hud_def_type_field and "type" or "hud_elem_type"] = element_type,
    position = { x = 1, y = 0 },
    alignment = { x = -1, y = 1 },
    offset = { x = element_type == "image" and -PADDING or -2 * PADDING, y = y },
    scale = { x = 1, y = 1 },
    text = "",
    number = color,
    z_index = element_type == "image" and 0 or 1,
  })
end

minetest.register_on_joinplayer(function(player)
  panels[player:get_player_name()] = {
    background = add_element(player, "image", PADDING, 0),
    title = add_element(player, "text", 2 * PADDING, 0xffb703),
    body = add_element(player, "text", 2 * PADDING + LINE_HEIGHT, 0xffffff),
    content = "",
  }
end)

minetest.register_on_leaveplayer(function(player)
  panels[player:get_player_name()] = nil
end)

client.on_connect(function()
  for _, panel in pairs(panels) do
    panel.is_waiting = false
  end
end)

return hud
