-- Keeps count of what the machines have used and made. Try `tally` in the console.

local storage = millwright.storage

local function add(totals, amounts)
  totals = totals or {}
  for resource, amount in pairs(amounts) do
    totals[resource] = (totals[resource] or 0) + amount
  end
  return totals
end

millwright.on("machine.finished", function(job)
  storage.used = add(storage.used, job.inputs)
  storage.made = add(storage.made, job.outputs)
end)

millwright.command("tally", "Shows what the machines have used and made.", function()
  return { used = storage.used or {}, made = storage.made or {} }
end)
