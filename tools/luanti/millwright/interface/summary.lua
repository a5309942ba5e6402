-- Describes the reply of `inspect` in a few lines.

local import = ...
local text = import("interface/text")

local summary = {}

local MAX_LISTED_RESOURCES = 3

---@param structure {definition: string, state: string, stats: table?}
---@param detail string
---@return string
local function describe_structure(structure, detail)
  local stats = text.format_stats(structure.stats)
  local line = ("%s: %s%s"):format(text.format_name(structure.definition), text.format_state(structure.state), detail)
  return stats == "" and line or ("%s (%s)"):format(line, stats)
end

---@param machine table The fields of `machine info`.
---@return string
function summary.describe_job(machine)
  local job = machine.recipe and ("%s %d%%"):format(text.format_name(machine.recipe), (machine.fraction or 0) * 100)
  return (job or "No job") .. ": " .. text.format_state(machine.state)
end

---@param power table The fields of `power node`.
---@return string?
function summary.describe_power(power)
  local flow, watts = text.format_number(math.abs(power.flow or 0)), text.format_number(power.watts or 0)
  if power.capacity then
    return ("Charge: %s of %s J"):format(
      text.format_number(math.floor(power.stored)),
      text.format_number(power.capacity)
    )
  elseif power.switch then
    return "Switch: " .. power.switch .. (power.follows_signal and ", by signal" or "")
  elseif power.type == "producer" then
    return ("Generating %s of %s W"):format(flow, watts)
  elseif power.type == "connector" then
    return nil
  end
  return power.powered and ("Drawing %s W"):format(flow) or ("No power: needs %s W"):format(watts)
end

---@param store table The fields of `store get`.
---@return string
local function describe_store(store)
  local resource_count = 0
  for _ in pairs(store.contents) do
    resource_count = resource_count + 1
  end
  if resource_count > MAX_LISTED_RESOURCES then
    return ("Holds %s of %d kinds"):format(text.format_number(store.total), resource_count)
  end
  return "Holds " .. text.format_amounts(store.contents)
end

---@param inspection table
---@return string[]
function summary.describe_structures(inspection)
  local lines = {}
  for _, multiblock in ipairs(inspection.multiblocks or {}) do
    lines[#lines + 1] = describe_structure(multiblock, "")
  end
  local assembly = inspection.assembly
  if assembly and assembly.definition then
    lines[#lines + 1] =
      describe_structure(assembly, (", %d member%s"):format(assembly.members, assembly.members == 1 and "" or "s"))
  end
  return lines
end

---@param inspection table
---@return string[]
function summary.describe_block(inspection)
  local lines, machine = summary.describe_structures(inspection), inspection.machine
  lines[#lines + 1] = machine and summary.describe_job(machine)
  lines[#lines + 1] = machine and machine.message and text.format_message(machine.message)
  lines[#lines + 1] = inspection.power and summary.describe_power(inspection.power)
  lines[#lines + 1] = inspection.store and describe_store(inspection.store)
  lines[#lines + 1] = inspection.signal and "Signal: " .. (inspection.signal.on and "on" or "off")
  lines[#lines + 1] = inspection.pipe
    and inspection.pipe.accepts
    and "Only " .. text.format_message(inspection.pipe.accepts)
  return lines
end

return summary
