-- Lays out the form of a block, with one panel for each part of its `inspect` reply.

local import = ...
local FormBuilder = import("interface/form_builder")
local blocks = import("world/blocks")
local catalog = import("definitions/catalog")
local coordinates = import("world/coordinates")
local names = import("definitions/names")
local players = import("items/players")
local store_view = import("items/store_view")
local summary = import("interface/summary")
local text = import("interface/text")

local form_layout = {}

local MARGIN, WIDTH = FormBuilder.MARGIN, FormBuilder.WIDTH
local ROW_HEIGHT, ROWS_PER_PAGE, MAX_RECIPE_ICONS, BUTTONS_PER_ROW = 1.1, 2, 4, 3
local FACINGS = { "north", "east", "south", "west", "up", "down" }
local LOAD_MODES = { "off", "idle", "active" }
local ACCENT_COLOR, MUTED_COLOR = "#ffb703", "#9aa7b5"

---Returns a button's action that runs the command `...`.
---@return fun(player: ObjectRef)
local function create_action(...)
  local command = coordinates.create_command(...)
  return function(player)
    players.run(player, command)
  end
end

---@param values string[]
---@param current string?
---@param step integer
---@return string
local function get_next_value(values, current, step)
  return values[(math.max(1, table.indexof(values, current)) - 1 + step) % #values + 1]
end

---@param form FormBuilder
---@param inspection table
local function add_header(form, inspection)
  local id = blocks.parse_state(inspection.block).id
  form:add("item_image[%g,%g;0.7,0.7;%s]", MARGIN, form.y - 0.1, names.get_item(id) or names.UNKNOWN_NODE)
  form:add("style_type[label;font=bold;font_size=*1.25]")
  form:add("label[%g,%g;%s]", MARGIN + 0.9, form.y + 0.25, text.format_name(id))
  form:add("style_type[label;font=normal;font_size=*1]")
  form.y = form.y + 0.7
  for _, line in ipairs(summary.describe_structures(inspection)) do
    form:add_line(line)
  end
end

---Adds the icons of a recipe's entries, from `x` in the direction `step`.
---@param form FormBuilder
---@param entries {resource: string|string[], count: integer}[]
---@param x number
---@param step number
local function add_recipe_icons(form, entries, x, step)
  for index = 1, math.min(#entries, MAX_RECIPE_ICONS) do
    local entry, left = entries[index], MARGIN + x + (index - 1) * step
    local filter = type(entry.resource) == "table" and table.concat(entry.resource, ",") or entry.resource
    form:add("box[%g,%g;0.8,0.8;#343c48ff]", left, form.y)
    local item = names.get_item(catalog.get_example(filter:match("^[^,]*"), catalog.resource_tags))
    if item then
      form:add("item_image[%g,%g;0.7,0.7;%s]", left + 0.05, form.y + 0.05, item)
    end
    form:add("label[%g,%g;%s]", left + 0.05, form.y + 0.66, text.format_number(entry.count))
    form:add(
      "tooltip[%g,%g;0.8,0.8;%s]",
      left,
      form.y,
      text.format_number(entry.count) .. " " .. text.format_message(filter)
    )
  end
end

---@param amounts table<string, integer>?
---@param per_tick table<string, integer>?
---@return {resource: string, count: integer}[]
local function list_job_entries(amounts, per_tick)
  local entries = {}
  for _, source in ipairs({ amounts or {}, per_tick or {} }) do
    for resource, count in pairs(source) do
      entries[#entries + 1] = { resource = resource, count = count }
    end
  end
  table.sort(entries, function(left, right)
    return left.resource < right.resource
  end)
  return entries
end

---Shows the job, or while there is none the recipe that is selected.
---@param form FormBuilder
---@param machine table
---@param recipe table?
local function add_job(form, machine, recipe)
  local inputs = list_job_entries(machine.inputs, machine.inputs_per_tick)
  local outputs = list_job_entries(machine.outputs, machine.outputs_per_tick)
  if recipe and not machine.recipe then
    inputs, outputs = table.insert_all(table.copy(recipe.inputs), recipe.catalysts), recipe.outputs
  end
  add_recipe_icons(form, inputs, 2.7, -0.9)
  form:add_bar(
    3.7,
    form.y + 0.25,
    2.35,
    machine.fraction or 0,
    machine.state == "running" and "#7ddf64" or ACCENT_COLOR
  )
  add_recipe_icons(form, outputs, 6.25, 0.9)
  form.y = form.y + 0.9
end

---@param form FormBuilder
---@param session FormSession
---@param machine table
local function add_machine(form, session, machine)
  local recipe_ids = {}
  for index, recipe in ipairs(session.recipes) do
    recipe_ids[index] = recipe.id
  end
  session.recipe = session.recipe or machine.locked or machine.recipe or recipe_ids[1]
  form:add_separator()
  local watts = machine.watts and ", needs %s W" or machine.generates and ", generates up to %s W" or ""
  form:add_line(
    summary.describe_job(machine) .. watts:format(text.format_number(machine.watts or machine.generates or 0))
  )
  add_job(form, machine, session.recipes[table.indexof(recipe_ids, session.recipe)])
  -- There is always a line, so that the slots stay in place when the machine starts or stops.
  form:add_line(
    machine.message and text.format_message(machine.message) or "Working",
    machine.message and ACCENT_COLOR or MUTED_COLOR
  )
  if not session.recipe then
    return
  end
  form.y = form.y + 0.1
  for step, label in pairs(#recipe_ids > 1 and { [-1] = "<", [1] = ">" } or {}) do
    form:add_button(step < 0 and 0 or WIDTH - 0.8, 0.8, "recipe " .. label, label, function()
      session.recipe = get_next_value(recipe_ids, session.recipe, step)
    end)
  end
  local is_locked = machine.locked == session.recipe
  local action = is_locked and create_action("machine", "unlock", session.pos)
    or create_action("machine", "lock", session.pos, session.recipe)
  local label = (is_locked and "Unlock " or "Lock to ") .. text.format_name(session.recipe)
  form:add_button(1, WIDTH - 2, label, label, action)
  form.y = form.y + 0.7
end

---@param form FormBuilder
---@param pos Vector
---@param power table
local function add_power(form, pos, power)
  form:add_line(summary.describe_power(power), MUTED_COLOR)
  if power.capacity then
    form:add_bar(0, form.y, WIDTH, power.stored / math.max(1, power.capacity), "#4cc9f0")
    form.y = form.y + 0.45
  end
  if power.mode then
    local mode = get_next_value(LOAD_MODES, power.mode, 1)
    form:add_button(0, 3, "mode", "Mode: " .. power.mode, create_action("power", "mode", pos, mode))
    form.y = form.y + 0.7
  end
end

---@param form FormBuilder
---@param pos Vector
---@param pipe table
local function add_pipe(form, pos, pipe)
  form:add_separator()
  form.y = form.y + 0.4
  form:add("field[%g,%g;5.6,0.6;accepts;Only these ids or #tags;%s]", MARGIN, form.y, pipe.accepts or "")
  form:add("field[%g,%g;1.8,0.6;priority;Priority;%s]", MARGIN + 5.8, form.y, tostring(pipe.priority))
  form:add("field_close_on_enter[accepts;false]field_close_on_enter[priority;false]")
  form:add_button(7.8, WIDTH - 7.8, "pipe", "Set", function(player, fields)
    local accepts = (fields.accepts or ""):gsub("%s", "")
    local priority = "priority=" .. (fields.priority or "0"):trim()
    players.run(
      player,
      coordinates.create_command("pipe", "set", pos, "accepts=" .. (accepts == "" and "*" or accepts), priority)
    )
  end)
  form.y = form.y + 0.8
end

---Adds a button for each property, which sets its next value.
---@param form FormBuilder
---@param pos Vector
---@param state BlockState
local function add_properties(form, pos, state)
  local values, property_names = { facing = FACINGS }, {}
  for name, allowed in pairs(catalog.get_properties(state.id)) do
    values[name] = allowed
  end
  for name, allowed in pairs(values) do
    -- Structures and hooks set the boolean properties.
    property_names[#property_names + 1] = table.indexof(allowed, "true") < 0 and name or nil
  end
  table.sort(property_names)
  form:add_separator()
  for index, name in ipairs(property_names) do
    local current, changed = blocks.get_property(state, name), table.copy(state)
    changed.properties[name] = get_next_value(values[name], current, 1)
    local action = create_action("setblock", pos, blocks.format_state(changed), "if=" .. state.id)
    local column = (index - 1) % BUTTONS_PER_ROW
    form:add_button(column * 3.3, 3.15, "property " .. name, text.format_words(name) .. ": " .. current, action)
    form.y = form.y + ((column == BUTTONS_PER_ROW - 1 or index == #property_names) and 0.7 or 0)
  end
end

---Returns every row of every store.
---@param views StoreView[]
---@return {view: StoreView, index: integer}[]
local function list_rows(views)
  local rows = {}
  for _, view in ipairs(views) do
    for index = 0, view.row_count - 1 do
      rows[#rows + 1] = { view = view, index = index }
    end
  end
  return rows
end

---@param form FormBuilder
---@param session FormSession
---@param views StoreView[]
local function add_stores(form, session, views)
  local rows, pos, shown_view = list_rows(views), session.pos, nil
  local page_size = #views > 1 and ROWS_PER_PAGE + 1 or ROWS_PER_PAGE
  local page_count = math.ceil(#rows / page_size)
  local first = session.page % page_count * page_size + 1
  local location = ("nodemeta:%d,%d,%d"):format(pos.x, pos.y, pos.z)
  form:add_separator()
  local ring = {}
  for index = first, math.min(#rows, first + page_size - 1) do
    local view = rows[index].view
    if view ~= shown_view then
      local label = text.format_words(view.name or view.data.role ~= "both" and view.data.role or "contents")
      form:add_line(
        ("%s: %s of %s"):format(label, text.format_number(view.data.total), text.format_number(view.data.capacity))
      )
      shown_view, ring[#ring + 1] = view, view.list_name
    end
    form:add(
      "list[" .. location .. ";%s;%g,%g;8,1;%d]",
      view.list_name,
      MARGIN,
      form.y,
      rows[index].index * store_view.COLUMN_COUNT
    )
    form.y = form.y + ROW_HEIGHT
  end
  if page_count > 1 then
    form:add_button(0, 3, "page", ("Page %d of %d"):format(session.page % page_count + 1, page_count), function()
      session.page = session.page + 1
    end)
    form.y = form.y + 0.7
  end
  form:add_separator()
  form:add("list[current_player;main;%g,%g;8,4;]", MARGIN, form.y)
  form.y = form.y + 4 * ROW_HEIGHT
  for _, list_name in ipairs(ring) do
    form:add("listring[current_player;main]listring[" .. location .. ";%s]", list_name)
  end
end

---@param session FormSession
---@param inspection table
---@param views StoreView[]
---@return FormBuilder
function form_layout.create_form(session, inspection, views)
  local form = FormBuilder.create()
  form:add("style_type[list;spacing=0.25,0.1]")
  add_header(form, inspection)
  if inspection.machine then
    add_machine(form, session, inspection.machine)
  end
  if inspection.power then
    add_power(form, session.pos, inspection.power)
  end
  if inspection.pipe then
    add_pipe(form, session.pos, inspection.pipe)
  end
  if session.shows_properties then
    add_properties(form, session.pos, blocks.parse_state(inspection.block))
  end
  if #views > 0 then
    add_stores(form, session, views)
  end
  return form
end

return form_layout
