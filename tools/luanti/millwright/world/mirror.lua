-- Keeps the loaded mapblocks near players equal to Millwright's sections. Events say what to read again, and a poll
-- of section hashes finds the rest. Nothing here depends on the size of the world elsewhere.

local import = ...
local Section = import("world/section")
local client = import("server/client")
local coordinates = import("world/coordinates")
local edit_queue = import("world/edit_queue")
local settings = import("settings")

---@class Region The surroundings of one or more players.
---@field center Vector A mapblock position.
---@field box Box
---@field is_stale boolean Whether its section hashes must be read again.

local mirror = {}

local POLL_INTERVAL = 1
---Other mods can change the game's nodes with no callback, so shadows are compared at every fifth poll.
local SHADOW_POLL_PERIOD = 5
local MAX_SECTIONS_IN_FLIGHT = 8
local STRUCTURE_EVENTS = { ["multiblock.formed"] = true, ["multiblock.broken"] = true, ["multiblock.changed"] = true }
local EVENT_PREFIXES = { "block", "multiblock", "lit", "signal", "switch" }

-- The keys of these tables are hashes of mapblock positions.
local regions = {} ---@type table<number, Region>
local sections = {} ---@type table<number, Section>
---The mapblocks that may hold the mod's nodes, and so must be checked even if Millwright lists no section there.
local occupied = {} ---@type table<number, true>

local queue, is_queued = {}, {} ---@type Section[], table<Section, true>
local clock, next_poll_time, poll_count = 0, 0, 0
local is_subscription_stale = true

local hash_position = minetest.hash_node_position

---@param section Section
local function enqueue_section(section)
  if not is_queued[section] then
    queue[#queue + 1], is_queued[section] = section, true
  end
end

---@param box Box
---@param visit fun(mapblock: Vector, key: number) `mapblock` is reused between calls.
local function for_each_mapblock(box, visit)
  local min, max = coordinates.to_mapblock(box.min), coordinates.to_mapblock(box.max)
  local mapblock = vector.new()
  for z = min.z, max.z do
    for y = min.y, max.y do
      for x = min.x, max.x do
        mapblock.x, mapblock.y, mapblock.z = x, y, z
        visit(mapblock, hash_position(mapblock))
      end
    end
  end
end

---Reads the mirrored sections that overlap `box` again.
---@param box Box
---@param includes_blocks boolean If false, only their states.
local function refresh_box(box, includes_blocks)
  for_each_mapblock(box, function(_, key)
    if sections[key] then
      sections[key].needs_blocks = sections[key].needs_blocks or includes_blocks
      enqueue_section(sections[key])
    end
  end)
end

---@param region Region
---@param listing {sections: Position[], hashes: string[]}
local function compare_hashes(region, listing)
  local hashes = {}
  for index, corner in ipairs(listing.sections) do
    hashes[hash_position(coordinates.to_mapblock(coordinates.to_vector(corner)))] = listing.hashes[index]
  end
  for_each_mapblock(region.box, function(mapblock, key)
    local hash = hashes[key] or occupied[key] and Section.EMPTY_HASH
    local section = hash and (sections[key] or Section.create(mapblock))
    if not (section and section:is_loaded()) then
      sections[key] = nil
      return
    end
    sections[key], occupied[key] = section, true
    if section.hash ~= hash then
      section.hash, section.needs_blocks = hash, true
      enqueue_section(section)
    end
  end)
end

---Discards the sections in `box` that no region contains, since they would miss events.
---@param box Box
local function discard_unsubscribed_sections(box)
  for_each_mapblock(box, function(_, key)
    if not sections[key] then
      return
    end
    for _, region in pairs(regions) do
      if coordinates.intersect(sections[key].box, region.box) then
        return
      end
    end
    sections[key] = nil
  end)
end

local function update_regions()
  local current = {}
  for _, player in ipairs(minetest.get_connected_players()) do
    local center = coordinates.to_mapblock(player:get_pos())
    local key = hash_position(center)
    current[key] = current[key] or regions[key]
    if not current[key] then
      local box = coordinates.get_mapblock_box(center, settings.mirror_radius)
      current[key] = box.min.y <= box.max.y and { center = center, box = box, is_stale = true } or nil
      is_subscription_stale = is_subscription_stale or current[key] ~= nil
    end
  end
  local previous = regions
  regions = current
  for key, region in pairs(previous) do
    if not current[key] then
      is_subscription_stale = true
      discard_unsubscribed_sections(region.box)
    end
  end
end

local function subscribe_to_regions()
  is_subscription_stale = false
  client.query({ "unsubscribe" })
  client.query({ "subscribe", "reloaded" })
  for _, region in pairs(regions) do
    client.query(coordinates.create_region_command(region.box, "subscribe", unpack(EVENT_PREFIXES)))
  end
end

---Power has no event for a change of flow or charge. The poll also repairs what a change of subscription missed.
local function start_poll()
  next_poll_time, poll_count = clock + POLL_INTERVAL, poll_count + 1
  for _, region in pairs(regions) do
    region.is_stale = true
  end
  local is_slow_poll = poll_count % SHADOW_POLL_PERIOD == 0
  for _, section in pairs(sections) do
    if section.has_power or is_slow_poll and not section:is_empty() then
      section.needs_blocks = section.needs_blocks or is_slow_poll and section.has_shadows
      enqueue_section(section)
    end
  end
end

---@param elapsed number
function mirror.step(elapsed)
  clock = clock + elapsed
  update_regions()
  if clock >= next_poll_time then
    start_poll()
  end
end

---Sends the next few queries. Precondition: none is pending.
function mirror.send_queries()
  if is_subscription_stale then
    subscribe_to_regions()
  end
  for key, region in pairs(regions) do
    if region.is_stale then
      region.is_stale = false
      client.query(coordinates.create_region_command(region.box, "view", "sections", "limit=4096"), function(listing)
        if listing and regions[key] == region then
          compare_hashes(region, listing)
        end
      end)
    end
  end
  -- Until Millwright has the queued edits, its blocks are out of date.
  for _ = 1, edit_queue.is_empty() and math.min(#queue, MAX_SECTIONS_IN_FLIGHT) or 0 do
    local section = table.remove(queue, 1)
    is_queued[section] = nil
    if section:is_loaded() then
      section:refresh(enqueue_section)
    else
      section.hash = nil
    end
  end
end

---Reports that the map has changed at `pos`, or that it may differ from Millwright there.
---@param pos Vector
function mirror.invalidate_position(pos)
  local key = hash_position(coordinates.to_mapblock(pos))
  occupied[key] = true
  if sections[key] then
    sections[key]:invalidate()
    enqueue_section(sections[key])
  end
end

---Reports that one of the game's nodes has changed at `pos`.
---@param pos Vector
function mirror.handle_game_node_change(pos)
  local section = sections[hash_position(coordinates.to_mapblock(pos))]
  if section and section.has_shadows then
    mirror.invalidate_position(pos)
  end
end

---Reads every mirrored section again.
function mirror.resynchronize()
  sections, queue, is_queued, next_poll_time, is_subscription_stale = {}, {}, {}, 0, true
end

client.on_connect(mirror.resynchronize)

client.on_event(function(event)
  if not (event.min or event.pos) then
    return
  end
  local box = coordinates.to_box({ min = event.min or event.pos, max = event.max or event.pos })
  for _, region in pairs(regions) do
    local part = coordinates.intersect(box, region.box)
    if part and event.event == "block.changed" then
      region.is_stale = true
    elseif part then
      refresh_box(part, STRUCTURE_EVENTS[event.event] == true)
    end
  end
end)

minetest.register_lbm({
  label = "Find the mapblocks that hold Millwright's nodes",
  name = "millwright:find_occupied",
  nodenames = { "group:millwright" },
  run_at_every_load = true,
  action = function(pos)
    occupied[hash_position(coordinates.to_mapblock(pos))] = true
  end,
})

-- Map generation also writes to the mapblocks around a chunk.
minetest.register_on_generated(function(min, max)
  refresh_box({ min = vector.subtract(min, 16), max = vector.add(max, 16) }, true)
end)

return mirror
