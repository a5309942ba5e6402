-- The open forms: it keeps each current, and runs its buttons.

local import = ...
local catalog = import("definitions/catalog")
local client = import("server/client")
local coordinates = import("world/coordinates")
local form_layout = import("interface/form_layout")
local messages = import("messages")
local names = import("definitions/names")
local players = import("items/players")
local store_view = import("items/store_view")

---@class FormSession
---@field pos Vector
---@field shows_properties boolean
---@field page integer Of the stores' rows.
---@field recipes table[] Those of the machine `machine_id`.
---@field machine_id string?
---@field recipe string? The id that the lock button applies to.
---@field formspec string?
---@field actions table<string, function>
---@field age number Seconds since its last query.

local forms = { FORM_NAME = "millwright:block" }

local REFRESH_INTERVAL = 0.5
local MAX_DISTANCE = 12

local sessions = {} ---@type table<string, FormSession>

---@param name string
local function end_session(name)
  if sessions[name] then
    store_view.close(sessions[name].pos, name)
    sessions[name] = nil
    -- This also closes an update that crossed the player's own closing.
    minetest.close_formspec(name, forms.FORM_NAME)
  end
end

---@param name string
---@param session FormSession
---@param inspection table
local function show_inspection(name, session, inspection)
  if not names.is_machine_node(minetest.get_node(session.pos).name) then
    return end_session(name)
  end
  local machine_id = inspection.machine and inspection.machine.machine
  if machine_id ~= session.machine_id then
    local result = machine_id and client.run(name, { "recipe", "list", "machine=" .. machine_id })
    session.machine_id, session.recipes, session.recipe = machine_id, result and result.recipes or {}, nil
  end
  local form = form_layout.create_form(session, inspection, store_view.update(session.pos, name, inspection.store))
  local formspec = form:finish()
  session.actions = form.actions
  if formspec ~= session.formspec then
    session.formspec = formspec
    minetest.show_formspec(name, forms.FORM_NAME, formspec)
  end
end

---@param name string
---@param session FormSession
local function refresh_session(name, session)
  session.age = 0
  client.query(coordinates.create_command("inspect", session.pos), function(inspection)
    if inspection and sessions[name] == session then
      show_inspection(name, session, inspection)
    end
  end)
end

---@param player ObjectRef
---@param pos Vector
---@param shows_properties boolean
function forms.open(player, pos, shows_properties)
  local name = player:get_player_name()
  local inspection = messages.check_protection(pos, name)
    and players.run(player, coordinates.create_command("inspect", pos))
  if not inspection or inspection.block == catalog.AIR then
    return
  end
  end_session(name)
  sessions[name] = { pos = vector.copy(pos), shows_properties = shows_properties, page = 0, recipes = {}, age = 0 }
  show_inspection(name, sessions[name], inspection)
end

---@param elapsed number
function forms.step(elapsed)
  for name, session in pairs(sessions) do
    session.age = session.age + elapsed
    local is_near = vector.distance(minetest.get_player_by_name(name):get_pos(), session.pos) <= MAX_DISTANCE
    if not client.is_online() then
      messages.tell_player(name, client.create_offline_reply().error.message)
      end_session(name)
    elseif not (is_near and names.is_machine_node(minetest.get_node(session.pos).name)) then
      end_session(name)
    elseif session.age >= REFRESH_INTERVAL or store_view.take_stale_flag(session.pos) then
      refresh_session(name, session)
    end
  end
end

minetest.register_on_player_receive_fields(function(player, form_name, fields)
  local name = player:get_player_name()
  local session = sessions[name]
  if not session or form_name == "" then
    return
  elseif form_name ~= forms.FORM_NAME or fields.quit then
    return end_session(name)
  end
  for field in pairs(fields) do
    if session.actions[field] and messages.check_protection(session.pos, name) then
      session.actions[field](player, fields)
      return refresh_session(name, session)
    end
  end
end)

minetest.register_on_leaveplayer(function(player)
  end_session(player:get_player_name())
end)

client.on_event(function(event)
  for _, session in pairs(event.event == "reloaded" and sessions or {}) do
    session.machine_id = nil
  end
end)

return forms
