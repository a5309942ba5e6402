-- The copy of one of Millwright's sections, which it writes to the mapblock at the same place.

local import = ...
local blocks = import("world/blocks")
local catalog = import("definitions/catalog")
local client = import("server/client")
local coordinates = import("world/coordinates")
local edit_queue = import("world/edit_queue")
local map_writer = import("world/map_writer")
local names = import("definitions/names")
local shadows = import("world/shadows")

---@class Section
---@field box Box
---@field hash string? Millwright's hash when it was last listed or read.
---@field has_power boolean? Whether it has a block whose state can change without an event.
---@field has_shadows boolean? Whether it depends on the game's nodes.
---@field needs_blocks boolean? If not, only its states are read again.
---@field private version integer Rises when a reply that is on its way becomes out of date.
---@field private appearances table<integer, BlockAppearance> By cell index, as are the next two.
---@field private formed table<integer, true>
---@field private active table<integer, true>
---@field private states_line string? The reply that `active` was decoded from.
local Section = { EMPTY_HASH = "empty" }
Section.__index = Section

---@param mapblock Vector
---@return Section
function Section.create(mapblock)
  local box = coordinates.get_mapblock_box(mapblock, 0)
  return setmetatable({ box = box, version = 0, appearances = {}, formed = {}, active = {} }, Section)
end

---@return boolean
function Section:is_loaded()
  local node = minetest.get_node_or_nil(vector.add(self.box.min, 8))
  return node ~= nil and node.name ~= "ignore"
end

---Discards the replies that are on their way, and makes the next refresh read the blocks.
function Section:invalidate()
  self.version, self.needs_blocks = self.version + 1, true
end

---@return boolean
function Section:is_empty()
  return next(self.appearances) == nil
end

---Adds to `changes` what it takes to show the block of `cell`.
---@private
---@param cell integer
---@param changes NodeChange[]
function Section:compare_cell(cell, changes)
  local appearance, pos = self.appearances[cell], vector.new(coordinates.locate_cell(self.box, cell))
  local is_active = appearance.is_active or self.active[cell]
  local name = appearance.nodes[is_active and "active" or self.formed[cell] and "formed" or "idle"]
  local node = minetest.get_node(pos)
  if node.name ~= name or node.param2 ~= appearance.param2 then
    changes[#changes + 1] = { pos = pos, name = name, param2 = appearance.param2, old_name = node.name }
  end
end

---A game's node that came from Millwright belongs to the map from now on.
---@private
---@param cell integer
function Section:convert_to_shadow(cell)
  local state = table.copy(self.appearances[cell].state)
  state.properties.luanti = "true"
  local pos = vector.new(coordinates.locate_cell(self.box, cell))
  edit_queue.push({ pos = pos, removed = state.id, placed = blocks.format_state(state), only_in_air = true })
end

---@private
---@param frames Frame[]
function Section:write_blocks(frames)
  local changes = {}
  self.has_power, self.has_shadows = false, #frames > 0
  for cell, appearance in pairs(self.appearances) do
    local block = catalog.blocks[appearance.state.id]
    self.has_power = self.has_power or block ~= nil and (#block.nodes > 0 or block.load ~= nil)
    self.has_shadows = self.has_shadows or appearance.kind == "shadow"
    if appearance.kind ~= "shadow" then
      self:compare_cell(cell, changes)
    end
    if appearance.kind == "game" then
      self:convert_to_shadow(cell)
    end
  end
  for _, pos in ipairs(minetest.find_nodes_in_area(self.box.min, self.box.max, "group:millwright")) do
    local appearance = self.appearances[coordinates.get_cell_index(self.box, pos)]
    if not appearance or appearance.kind == "shadow" then
      changes[#changes + 1] = { pos = pos, name = "air", param2 = 0, old_name = names.UNKNOWN_NODE }
    end
  end
  map_writer.write_nodes(self.box, changes)
  if self.has_shadows then
    shadows.reconcile(self.box, self.appearances, frames)
  end
end

---@private
---@param old_active table<integer, true>
function Section:write_states(old_active)
  local changes = {}
  for _, sets in ipairs({ { self.active, old_active }, { old_active, self.active } }) do
    for cell in pairs(sets[1]) do
      if not sets[2][cell] and self.appearances[cell] and self.appearances[cell].kind == "machine" then
        self:compare_cell(cell, changes)
      end
    end
  end
  map_writer.write_nodes(self.box, changes)
end

---@param state {on: boolean?, active: boolean?, charge: number?}
---@return boolean
local function is_active_state(state)
  return state.on or state.active or (state.charge or 0) > 0
end

---@private
---@param listing {hashes: string[]}
---@param blocks_reply table
---@param members_reply table
function Section:apply_blocks(listing, blocks_reply, members_reply)
  self.hash = listing.hashes[1] or Section.EMPTY_HASH
  local frames = {}
  for _, structure in ipairs(members_reply.structures) do
    frames[#frames + 1] = shadows.get_frame(structure)
  end
  self.appearances = coordinates.decode_runs(blocks_reply, blocks.get_appearance)
  self.formed = coordinates.decode_runs(members_reply, function(is_formed)
    return is_formed
  end)
  self:write_blocks(frames)
end

---Reads the section from Millwright, and writes the differences to the map.
---@param retry fun(section: Section) Called instead if the map has changed before the reply.
function Section:refresh(retry)
  local version, min, max, results = self.version, self.box.min, self.box.max, nil
  if self.needs_blocks then
    self.needs_blocks = false
    -- One request is atomic. With the hash of an earlier listing, an edit that restores it would go unnoticed.
    local commands = {
      coordinates.create_region_command(self.box, "view", "sections"),
      coordinates.create_command("getblocks", min, max),
      coordinates.create_command("view", "members", min, max),
    }
    client.query({ commands = commands }, function(data)
      results = data and data.results
    end)
  end
  client.query(coordinates.create_command("view", "states", min, max), function(states, line)
    if version ~= self.version or not edit_queue.is_empty() or not self:is_loaded() then
      self:invalidate()
      return retry(self)
    end
    local old_active = self.active
    if states then
      self.active, self.states_line = coordinates.decode_runs(states, is_active_state), line
    end
    if results then
      self:apply_blocks(unpack(results))
    elseif states then
      self:write_states(old_active)
    end
  end, self.states_line)
end

return Section
