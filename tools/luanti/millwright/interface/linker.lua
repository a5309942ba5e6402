-- The linking tool. Punching two blocks links their stores, wires or power nodes, or removes the link between them.

local import = ...
local blocks = import("world/blocks")
local client = import("server/client")
local coordinates = import("world/coordinates")
local messages = import("messages")
local players = import("items/players")
local text = import("interface/text")

local PARTICLES_PER_NODE, MAX_PARTICLE_COUNT = 4, 200
local LINK_COLORS = { store = "#ffb703", signal = "#ff5d5d", power = "#4cc9f0" }

local first_ends = {} ---@type table<string, Vector>

---Returns the kind of link that can join two blocks, which is also the name of its command, or nil.
---@param from table The reply of `inspect`.
---@param to table
---@return "store"|"signal"|"power"|nil
local function choose_link_type(from, to)
  local are_wires = from.signal and to.signal and from.signal.type == "wire" and to.signal.type == "wire"
  local have_nodes = from.power and to.power and from.power.node and to.power.node
  return from.store and to.store and "store" or are_wires and "signal" or have_nodes and "power" or nil
end

---@param from Vector
---@param to Vector
---@param color string
local function draw_link(from, to, color)
  local particle_count = math.min(MAX_PARTICLE_COUNT, math.ceil(vector.distance(from, to) * PARTICLES_PER_NODE))
  local step = vector.divide(vector.subtract(to, from), particle_count)
  for index = 0, particle_count - 1 do
    minetest.add_particle({
      pos = vector.add(from, vector.multiply(step, index)),
      velocity = vector.multiply(vector.normalize(step), 0.1),
      expirationtime = 4,
      size = 1.5,
      glow = 14,
      texture = "millwright_spark.png^[multiply:" .. color,
    })
  end
end

---@param player ObjectRef
---@param from Vector
---@param to Vector
local function toggle_link(player, from, to)
  local name = player:get_player_name()
  local first = players.run(player, coordinates.create_command("inspect", from))
  local second = first and players.run(player, coordinates.create_command("inspect", to))
  local link_type = second and choose_link_type(first, second)
  if not link_type then
    return second and messages.tell_player(name, "Both blocks must be stores, wires or parts of a power network.")
  end
  local unlink = coordinates.create_command(link_type, "unlink", from, to)
  local link = coordinates.create_command(link_type, "link", from, to)
  if link_type == "power" then
    -- Of several nodes, the last is the likely output and the first the likely input.
    local nodes = first.power.nodes or { first.power }
    local output = first.power.capacity and first.power or nodes[#nodes]
    table.insert_all(link, { "from=" .. output.node, "to=" .. second.power.node })
  end
  local ends = ("%s to %s."):format(
    text.format_name(blocks.parse_state(first.block).id),
    text.format_name(blocks.parse_state(second.block).id)
  )
  if client.run(name, unlink) then
    messages.tell_player(name, ("Removed the %s link from %s"):format(link_type, ends))
  elseif players.run(player, link) then
    messages.tell_player(name, ("Made a %s link from %s"):format(link_type, ends))
    draw_link(from, to, LINK_COLORS[link_type])
  end
end

local function select_end(_, player, pointed_thing)
  if not players.is_connected(player) then
    return nil
  end
  local name, pos = player:get_player_name(), pointed_thing.type == "node" and pointed_thing.under
  local from = first_ends[name]
  first_ends[name] = nil
  if not pos or from and vector.equals(from, pos) then
    messages.tell_player(name, "Punch the source block, and then the destination.")
  elseif not from and messages.check_protection(pos, name) then
    first_ends[name] = pos
    messages.tell_player(name, "Linking from " .. minetest.pos_to_string(pos) .. ". Punch the destination.")
  elseif from and messages.check_protection(from, name) and messages.check_protection(pos, name) then
    toggle_link(player, from, pos)
  end
  return nil
end

minetest.register_tool("millwright:linker", {
  description = "Linking Tool\nPunch two stores, wires or power blocks to link or unlink them",
  inventory_image = "millwright_linker.png",
  wield_scale = vector.new(0.7, 0.7, 0.7),
  on_use = select_end,
})

if minetest.registered_items["default:copper_ingot"] then
  local copper, steel = "default:copper_ingot", "default:steel_ingot"
  minetest.register_craft({
    output = "millwright:linker",
    recipe = { { copper, "", copper }, { "", steel, "" }, { "", steel, "" } },
  })
end

minetest.register_on_leaveplayer(function(player)
  first_ends[player:get_player_name()] = nil
end)

return true
