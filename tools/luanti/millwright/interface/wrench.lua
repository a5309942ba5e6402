-- The wrench. A punch forms a structure or marks what it lacks, and a right click opens a block's settings.

local import = ...
local blocks = import("world/blocks")
local catalog = import("definitions/catalog")
local client = import("server/client")
local coordinates = import("world/coordinates")
local forms = import("interface/forms")
local markers = import("interface/markers")
local messages = import("messages")
local names = import("definitions/names")
local players = import("items/players")
local shadows = import("world/shadows")
local text = import("interface/text")

---@param explanation table The fields of `multiblock explain`.
---@return string
local function describe_obstacle(explanation)
  local needs, parts = {}, {}
  for _, mismatch in ipairs(explanation.mismatches) do
    needs[mismatch.expected] = (needs[mismatch.expected] or 0) + 1
  end
  for expected, count in pairs(needs) do
    parts[#parts + 1] = ("%d %s"):format(count, expected == catalog.AIR and "empty space" or expected)
  end
  for _, count in ipairs(explanation.counts) do
    local limit = count.found < count.min and "at least " .. count.min or "at most " .. count.max
    parts[#parts + 1] = ("%s of %s, not %d"):format(limit, count.ingredient, count.found)
  end
  table.sort(parts)
  local detail = #parts > 0 and " It needs " .. table.concat(parts, ", ") .. "." or ""
  return text.format_message(("%s: %s.%s"):format(explanation.definition, explanation.summary, detail))
end

---Tries to form the assembly of the structure at `pos`, and says how it stands. Returns "" if it can be in none.
---@param player_name string
---@param pos Vector
---@return string
local function form_assembly(player_name, pos)
  local result = client.run(player_name, coordinates.create_command("assembly", "form", pos)) or {}
  local parts = { "" }
  if result.assembly then
    parts[2] = ("%s: %s."):format(result.assembly.definition, result.assembly.state)
  end
  for _, reason in ipairs(result.reasons or {}) do
    parts[#parts + 1] = reason.code ~= "no_role" and reason.message or nil
  end
  return text.format_message(table.concat(parts, " "))
end

local function form_structure(_, player, pointed_thing)
  local pos = pointed_thing.type == "node" and pointed_thing.under
  if not (pos and players.is_connected(player) and messages.check_protection(pos, player:get_player_name())) then
    return nil
  end
  local name, node = player:get_player_name(), minetest.get_node(pos)
  local id = names.blocks[node.name]
  local state = id and blocks.parse_state(id) or shadows.create_shadow(node, false)
  if state then
    shadows.forward_structure(pos, state)
  end
  local formed = players.run(player, coordinates.create_command("multiblock", "form", pos))
  local instance = formed and formed.instances[1]
  local explanation = formed
    and not instance
    and players.run(player, coordinates.create_command("multiblock", "explain", pos))
  markers.show(name, explanation and explanation.mismatches or {})
  if instance or explanation and explanation.formed then
    local definition = (instance or explanation).definition
    messages.tell_player(name, text.format_name(definition) .. " is formed." .. form_assembly(name, pos))
  elseif explanation then
    messages.tell_player(name, describe_obstacle(explanation))
  end
  return nil
end

local function open_settings(stack, player, pointed_thing)
  if players.is_connected(player) and names.is_machine_node(minetest.get_node(pointed_thing.under).name) then
    forms.open(player, pointed_thing.under, true)
    return stack
  end
  return (minetest.item_place(stack, player, pointed_thing))
end

minetest.register_tool("millwright:wrench", {
  description = "Wrench\nPunch: form a structure, or mark what it lacks\nRight click: a block's settings",
  inventory_image = "millwright_wrench.png",
  wield_scale = vector.new(0.7, 0.7, 0.7),
  on_use = form_structure,
  on_place = open_settings,
})

if minetest.registered_items["default:steel_ingot"] then
  local ingot = "default:steel_ingot"
  minetest.register_craft({
    output = "millwright:wrench",
    recipe = { { ingot, "", ingot }, { "", ingot, "" }, { "", ingot, "" } },
  })
end

return true
