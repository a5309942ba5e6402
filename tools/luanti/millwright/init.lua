-- Loads the modules, and lists the phases of a server step.

local mod_path = minetest.get_modpath("millwright")
local modules = {}

---Loads the file of the module `name` once. Each file receives this function as its argument.
---@param name string
---@return any
local function import(name)
  if not modules[name] then
    modules[name] = assert(loadfile(mod_path .. "/" .. name .. ".lua"))(import)
  end
  return modules[name]
end

-- Only server/socket.lua receives anything from the insecure environment, and no module is global.
local insecure_environment = minetest.request_insecure_environment()
if insecure_environment then
  import("server/socket").initialize(select(2, pcall(insecure_environment.require, "ffi")))
end

local accounts = import("server/accounts")
local admin = import("interface/admin")
local building = import("world/building")
local catalog = import("definitions/catalog")
local client = import("server/client")
local edit_queue = import("world/edit_queue")
local forms = import("interface/forms")
local hud = import("interface/hud")
local mirror = import("world/mirror")
local players = import("items/players")
local registration = import("definitions/registration")
local settings = import("settings")
local store_view = import("items/store_view")
import("interface/linker")
import("interface/wrench")

-- The game's own items are known only after every mod has loaded.
minetest.register_on_mods_loaded(function()
  client.connect_blocking()
  catalog.load()
  registration.register_all({ building.node_callbacks, store_view.node_callbacks })
  client.on_connect(admin.refresh_catalog)
end)
-- Mods such as `tnt` index the registered nodes in the same phase, so this callback must be the first.
table.insert(minetest.registered_on_mods_loaded, 1, table.remove(minetest.registered_on_mods_loaded))

minetest.register_globalstep(function(elapsed)
  local deadline = client.get_time() + settings.step_budget
  client.maintain_connection()
  edit_queue.flush(deadline)
  players.step(elapsed)
  accounts.acknowledge_saved_requests(elapsed)
  forms.step(elapsed)
  hud.step(elapsed)
  admin.receive_replies()
  mirror.step(elapsed)
  client.dispatch_messages(deadline, mirror.send_queries)
end)
