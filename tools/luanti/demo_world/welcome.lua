-- Gives a new player the starter kit, and says what to try.

local KIT = {
  "millwright:wrench",
  "demo:casing 64",
  "demo:crusher_core 2",
  "demo:input_hatch 8",
  "demo:output_hatch 8",
  "demo:rotor 4",
  "demo:cable 99",
  "demo:ore 99",
  "millwright:linker",
  "default:pick_steel",
  "demo:smelter_core 2",
  "demo:window 16",
  "demo:crate 8",
  "demo:item_pipe 64",
  "demo:item_extractor 8",
  "demo:backup_generator 2",
  "demo:battery 2",
  "demo:lever 8",
  "demo:red_wire 99",
  "demo:indicator 8",
}

local HINTS = {
  "Welcome to the demo factory. Look at a block to see what it does, and right-click a machine or a crate.",
  "To build a crusher, place its core and punch it with the wrench: that marks each missing block.",
  "Then run a cable from the core to the factory's, and put ore in the input hatch.",
}

minetest.register_on_newplayer(function(player)
  for _, stack in ipairs(KIT) do
    player:get_inventory():add_item("main", stack)
  end
  player:set_look_horizontal(0.85 * math.pi)
  minetest.after(1, minetest.chat_send_player, player:get_player_name(), table.concat(HINTS, "\n"))
end)
