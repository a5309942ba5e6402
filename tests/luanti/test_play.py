"""What a player can do while both servers run."""

import hashlib
import shutil

from fixture import GameTest
from player import Interaction, Position, format_node_inventory
from servers import SOURCE_DIRECTORY, load_area

CORE, LEFT, RIGHT, CHEST = (0, 1, 2), (-1, 1, 2), (1, 1, 2), (2, 1, 0)
OVEN: dict[Position, str] = {LEFT: "t:wall", CORE: "t:core", RIGHT: "t:wall"}
TEXTURE = SOURCE_DIRECTORY / "tools/luanti/millwright/textures/millwright_panel.png"


class PlayTest(GameTest):
    @classmethod
    def prepare_game(cls) -> None:
        directory = cls.game.pack / "assets/t/textures/block"
        directory.mkdir(parents=True)
        shutil.copy(TEXTURE, directory / "chest.png")
        (directory / "wall.png").write_text("not an image")

    def count_structures(self) -> int:
        return int(self.run_commands("multiblock instances")["total"])

    def list_markers(self) -> object:
        return self.player.evaluate(
            "local list = {} for _, entity in pairs(minetest.luaentities) do"
            " local pos = entity.object:get_pos()"
            " list[#list + 1] = pos and minetest.pos_to_string(pos) end"
            " table.sort(list) return list"
        )

    def test_nodes_have_the_pack_texture_or_one_from_their_color(self) -> None:
        get_tile = "return minetest.registered_nodes['{}'].tiles[3]"
        name = f"millwright_{hashlib.sha1(TEXTURE.read_bytes()).hexdigest()}.png"
        self.assertEqual(self.player.evaluate(get_tile.format("t:chest")), name)
        self.assertIn(name.encode(), self.player.announced_media)
        self.assertIn(
            "[multiply:#808080", self.player.evaluate(get_tile.format("t:wall"))
        )

    def test_nodes_turn_with_facing_and_axis(self) -> None:
        fronts = {
            "north": [0, 0, 1],
            "east": [1, 0, 0],
            "west": [-1, 0, 0],
            "up": [0, 1, 0],
        }
        for x, (facing, expected) in enumerate(fronts.items()):
            self.build({(x, 1, -1): f"t:wall[facing={facing}]"})
            param2 = self.get_node((x, 1, -1))["param2"]
            back = self.player.evaluate(f"return minetest.facedir_to_dir({param2})")
            self.assertEqual([-back["x"], -back["y"], -back["z"]], expected, facing)
        self.build({CORE: "t:odd.name-1[axis=x]"})
        node = self.get_node(CORE)
        self.assertEqual((node["name"], node["param2"]), ("t:odd_2ename_2d1", 12))

    def test_placing_and_digging_form_and_break_a_machine(self) -> None:
        self.give("t:wall 3", "t:core")
        self.place(LEFT)
        self.place(CORE, slot=1)
        self.assertEqual(self.get_block(CORE), "t:core[facing=south]")
        self.assertEqual(self.count_structures(), 0)
        self.place(RIGHT)
        self.assertEqual(self.count_structures(), 1)
        self.wait_for_node(LEFT, "t:wall__formed")
        self.wait_for_inventory({"t:wall": 1})

        self.run_commands("store add 0 1 2 t:ore 4")
        self.act(Interaction.DIG, CORE)
        self.assertEqual(self.count_structures(), 0)
        self.assertEqual(
            self.run_commands("history list limit=1")["entries"][0]["by"], "alice"
        )
        self.wait_for_node(LEFT, "t:wall")
        self.wait_for_inventory({"t:wall": 1, "t:core": 1, "t:ore": 4})

    def test_a_machine_is_fed_and_emptied_through_its_form(self) -> None:
        self.build(OVEN)
        self.give("t:ore 25", "default:dirt 5")
        self.open_form(CORE)
        self.wait_for_form("Its input stores lack 1 Ore\\]\\;button\\[")
        self.deposit(CORE, 5, slot=1)
        self.wait_for_chat("does not accept")
        self.deposit(CORE, 25)
        self.wait_for_inventory({"t:ore": 15, "default:dirt": 5})
        self.wait_for_form("No power: needs 50 W")
        self.wait_for_form("The consumer at (0\\,1\\,-3) has no power")
        self.build({(0, 1, 3): "t:generator"})
        self.wait_for_form("Output: 10 of 10")
        self.withdraw(CORE, 10, view=2)
        self.wait_for_inventory(
            {"t:ore": 15, "default:dirt": 5, "default:steel_ingot": 10}
        )
        self.assertEqual(self.get_contents(CORE), {})

    def test_the_form_locks_and_unlocks_a_recipe(self) -> None:
        self.build(OVEN)
        self.open_form(CORE)
        self.press_button("Lock to Smelt")
        self.assertEqual(self.run_commands("machine info 0 1 2")["locked"], "t:smelt")
        self.press_button("Unlock Smelt")
        self.assertNotIn("locked", self.run_commands("machine info 0 1 2"))

    def test_partial_moves_swaps_and_drops_keep_the_totals(self) -> None:
        self.build({CHEST: "t:chest"})
        self.run_commands("store add 2 1 0 t:ore 90")
        self.give("t:ore 50", "t:wall 7", "t:ore 95")
        self.open_form(CHEST)
        self.deposit(CHEST, 50, store_slot=0)
        self.assertEqual(self.get_contents(CHEST), {"t:ore": 99})
        self.withdraw(CHEST, 10, slot=2)
        self.wait_for_inventory({"t:ore": 146, "t:wall": 7})
        self.wait_for_form("89 of 1")
        self.deposit(CHEST, 7, slot=1, store_slot=0)
        self.wait_for_inventory({"t:ore": 235})
        self.assertEqual(self.get_contents(CHEST), {"t:wall": 7})
        self.wait_for_form("7 of 1")
        view = f"{format_node_inventory(CHEST)} millwright_view_1"
        self.player.send_inventory_action(f"Drop 3 {view} 0")
        self.player.send_inventory_action(
            f"MoveSomewhere 99 current_player main 2 {view}"
        )
        self.wait_for_inventory({"t:ore": 136})
        self.assertEqual(self.get_contents(CHEST), {"t:wall": 4, "t:ore": 99})
        self.assertEqual(self.count_dropped_items(), {"t:wall": 3})

    def test_an_out_of_date_view_gives_only_what_the_store_has(self) -> None:
        self.build({CHEST: "t:chest"})
        self.run_commands("store add 2 1 0 t:ore 3")
        self.open_form(CHEST)
        self.player.evaluate(
            f"minetest.get_meta(driver.locate{CHEST}):get_inventory()"
            ":set_stack('millwright_view_1', 1, 't:ore 50')"
        )
        self.withdraw(CHEST, 50)
        self.wait_for_steps()
        self.assertEqual(self.count_inventory(), {"t:ore": 3})

    def test_a_removed_block_leaves_no_view_behind(self) -> None:
        self.build({CHEST: "t:chest"})
        inventory = f"minetest.get_meta(driver.locate{CHEST}):get_inventory()"
        self.player.evaluate(
            f"{inventory}:set_list('millwright_view_1', {{'t:ore 50'}})"
        )
        self.run_commands("setblock 2 1 0 air")
        self.wait_for_node(CHEST, "air")
        self.withdraw(CHEST, 50)
        self.assertEqual(self.count_inventory(), {})

    def test_items_with_wear_or_metadata_are_rejected(self) -> None:
        self.build({CHEST: "t:chest"})
        self.give("default:pick_steel 1 500", "default:book")
        self.player.evaluate(
            "local book = ItemStack('default:book')"
            " book:get_meta():set_string('a', 'b')"
            " player:get_inventory():set_stack('main', 2, book)"
        )
        self.open_form(CHEST)
        self.deposit(CHEST, 1, slot=0)
        self.deposit(CHEST, 1, slot=1)
        self.wait_for_chat("wear or metadata")
        self.assertEqual(self.get_contents(CHEST), {})

    def test_large_and_unknown_contents_become_parcels(self) -> None:
        self.build({CHEST: "t:chest", CORE: "t:chest"})
        self.run_commands("store add 2 1 0 t:ore 900000", "store add 2 1 0 u:relic 3")
        self.act(Interaction.DIG, CHEST)
        self.wait_for_inventory({"t:chest": 1, "t:ore": 900000, "u:relic": 3})
        for slot in range(3):
            self.act(Interaction.USE, CORE, slot)
        has_stacks = "return player:get_inventory():contains_item('main', 't:ore 792')"
        self.assertTrue(self.player.evaluate(has_stacks))
        self.open_form(CORE)
        for slot in range(3):
            self.deposit(CORE, 1, slot, store_slot=15)
            self.wait_for_steps()
        self.assertEqual(
            self.get_contents(CORE), {"t:chest": 1, "t:ore": 899208, "u:relic": 3}
        )
        self.assertEqual(self.count_inventory(), {"t:ore": 792})

    def test_two_players_cannot_take_the_same_stack(self) -> None:
        self.build({CHEST: "t:chest"})
        self.run_commands("store add 2 1 0 t:ore 50")
        other = self.game.luanti.join("bob")
        self.addCleanup(other.leave)
        other.evaluate("")
        view = f"{format_node_inventory(CHEST)} millwright_view_1"
        for player in (self.player, other):
            player.interact(Interaction.PLACE, CHEST)
            player.send_inventory_action(f"Move 30 {view} 0 current_player main 1")
            player.evaluate("")
        self.wait_for_steps()
        self.assertEqual(self.count_inventory(), {"t:ore": 30})
        self.assertEqual(
            other.evaluate("return driver.count_inventory(player)"), {"t:ore": 20}
        )

    def test_an_alias_stands_for_a_resource_and_a_taken_id_is_renamed(self) -> None:
        self.build({CHEST: "t:chest", CORE: "t:anvil"})
        self.assertEqual(self.get_node(CORE)["name"], "millwright:t_anvil")
        self.give("default:clay 4")
        self.open_form(CHEST)
        self.deposit(CHEST, 4)
        self.assertEqual(self.get_contents(CHEST), {"t:clay": 4})
        self.act(Interaction.DIG, CHEST)
        self.wait_for_inventory({"t:chest": 1, "default:clay": 4})

    def test_creative_mode_neither_takes_nor_repeats_a_block(self) -> None:
        self.player.evaluate("driver.is_creative = true")
        self.give("t:wall")
        self.place(LEFT)
        self.place(RIGHT)
        self.act(Interaction.DIG, LEFT)
        self.wait_for_steps()
        self.assertEqual(self.run_commands("status")["blocks"], 1)
        self.assertEqual(self.count_inventory(), {"t:wall": 1})

    def test_drops_wait_for_space_in_the_inventory(self) -> None:
        self.build({CHEST: "t:chest"})
        self.give(*["default:dirt 99"] * 32)
        self.act(Interaction.DIG, CHEST)
        self.wait_for_chat("inventory is full")
        self.give("")
        self.wait_for_inventory({"default:dirt": 31 * 99, "t:chest": 1})

    def test_an_explosion_drops_blocks_and_their_contents(self) -> None:
        self.build({**OVEN, (8, 1, 2): "t:wall"})
        self.run_commands("store add 0 1 2 t:ore 6")
        self.player.evaluate(
            f"tnt.boom(driver.locate{(0, 2, 2)}, {{radius = 2, explode_center = true}})"
        )
        self.wait_for(self.count_dropped_items, {"t:wall": 2, "t:core": 1, "t:ore": 6})
        self.assertEqual(self.run_commands("status")["blocks"], 1)
        self.assertEqual(self.count_machine_nodes(), 1)

    def test_other_mods_edits_are_forwarded(self) -> None:
        for position, name in OVEN.items():
            self.set_node(position, name)
        self.wait_for_node(CORE, "t:core__formed")
        self.run_commands("store add 0 1 2 t:ore 6")
        self.set_node(CORE, "air")
        self.wait_for(self.count_dropped_items, {"t:ore": 6})
        self.assertEqual(self.get_block(CORE), "minecraft:air")

    def test_a_mapblock_is_reconciled_when_a_player_returns(self) -> None:
        self.build({LEFT: "t:wall"})
        self.player.move_to((0, 500, 0))
        self.wait_for_steps()
        self.run_commands("setblock -1 1 2 air", "fill 0 1 0 9 1 9 t:wall")
        self.wait_for_steps(10)
        self.assertEqual(self.count_machine_nodes(), 1)
        self.player.move_to((0, 3, 0))
        self.wait_for_node(LEFT, "air")
        self.wait_for(self.count_machine_nodes, 100)

    def test_the_wrench_marks_each_missing_block(self) -> None:
        self.build({CORE: "t:core", LEFT: "t:wall"})
        self.give("millwright:wrench", "t:wall")
        self.act(Interaction.USE, CORE)
        self.wait_for_chat("Oven: 1 block is missing or wrong. It needs 1 Wall.")
        self.assertEqual(self.list_markers(), ["(1,1,-3)"])
        self.place(RIGHT, slot=1)
        self.wait_for(self.list_markers, None)
        self.act(Interaction.USE, CORE)
        self.wait_for_chat("Oven is formed. Bakery: formed.")

    def test_named_nodes_and_terrain_count_in_a_structure(self) -> None:
        base, flue, top = (3, 1, 0), (3, 2, 0), (3, 3, 0)
        self.give(
            "millwright:wrench",
            "t:chimney",
            "default:stone",
            "default:brick",
            "default:pick_steel",
        )
        self.set_node(base, "default:brick")
        self.set_node(flue, "default:stone")
        self.place(top, slot=1)
        self.act(Interaction.USE, top)
        self.wait_for_chat("It needs 1 empty space.")
        self.act(Interaction.DIG, flue, slot=4)
        self.act(Interaction.USE, top)
        self.wait_for_chat("Stack is formed.")
        self.wait_for_node(top, "t:chimney__formed")
        self.place(flue, slot=2)
        self.wait_for(self.count_structures, 0)
        self.act(Interaction.DIG, base, slot=4)
        self.wait_for(lambda: self.get_block(base), "minecraft:air")
        self.place(base, slot=3)
        self.wait_for(
            lambda: self.get_block(base), "default:brick[facing=south,luanti=true]"
        )

    def test_a_game_node_from_the_console_appears_in_the_map(self) -> None:
        self.run_commands("multiblock place t:stack 3 3 0")
        self.wait_for_node((3, 1, 0), "default:brick")
        self.wait_for(lambda: "luanti=true" in self.get_block((3, 1, 0)), True)
        self.assertEqual(self.count_structures(), 1)

    def test_a_lever_lights_its_wire_and_lamp(self) -> None:
        self.build({LEFT: "t:lever", CORE: "t:wire", RIGHT: "t:lamp"})
        for suffix in ("__active", ""):
            self.act(Interaction.PLACE, LEFT)
            self.wait_for_node(LEFT, f"t:lever{suffix}")
            self.wait_for_node(CORE, f"t:wire{suffix}")
            self.wait_for_node(RIGHT, f"t:lamp{suffix}")

    def test_a_right_click_closes_a_breaker(self) -> None:
        self.build({CORE: "t:breaker"})
        self.act(Interaction.PLACE, CORE)
        self.assertEqual(self.run_commands("power node 0 1 2")["switch"], "on")
        self.wait_for_node(CORE, "t:breaker__active")

    def test_a_placed_extractor_and_a_filtered_pipe_move_items(self) -> None:
        self.build({(0, 0, 2): "t:chest", (0, 3, 2): "t:chest"})
        self.give("t:extractor", "t:pipe", "millwright:wrench")
        self.place((0, 1, 2))
        self.place((0, 2, 2), slot=1)
        self.open_form((0, 2, 2), slot=2)
        self.press_button("Set", accepts="t:ore", priority="2")
        self.run_commands("store add 0 0 2 t:ore 5", "store add 0 0 2 t:wall 5")
        self.wait_for(lambda: self.get_contents((0, 3, 2)), {"t:ore": 5})
        self.press_button("Set", accepts="t:ore", priority="high")
        self.wait_for_chat("high")

    def test_the_wrench_turns_a_block(self) -> None:
        self.build({CHEST: "t:chest"})
        self.give("millwright:wrench")
        self.open_form(CHEST, slot=0)
        self.press_button("Facing: north")
        self.assertEqual(self.get_block(CHEST), "t:chest[facing=east]")

    def test_the_linking_tool_toggles_each_kind_of_link(self) -> None:
        self.give("millwright:linker")
        ends = {
            "store": ("t:chest", "t:chest"),
            "signal": ("t:wire", "t:wire"),
            "power": ("t:breaker", "t:generator"),
        }
        for y, (kind, (first, second)) in enumerate(ends.items()):
            self.build({(0, y, 2): first, (4, y, 2): second})
            for verb, link_count in (("Made a", 1), ("Removed the", 0)):
                self.act(Interaction.USE, (0, y, 2))
                self.act(Interaction.USE, (4, y, 2))
                self.wait_for_chat(f"{verb} {kind} link")
                links = self.run_commands(f"inspect 4 {y} 2")[kind]["links"]
                self.assertEqual(len(links), link_count, kind)

    def test_protection_covers_edits_stores_and_both_ends_of_a_link(self) -> None:
        self.build({CHEST: "t:chest", CORE: "t:chest"})
        self.give("millwright:linker", "t:wall 5")
        self.open_form(CHEST)
        self.act(Interaction.USE, CHEST)
        self.player.evaluate(
            "driver.protected_positions = {['(2,1,-1)'] = true, ['(1,1,-3)'] = true}"
        )
        digest = self.run_commands("tick freeze", "digest")
        self.act(Interaction.USE, CORE)
        self.act(Interaction.USE, CORE)
        self.act(Interaction.USE, CHEST)
        self.deposit(CHEST, 1, slot=1)
        self.act(Interaction.DIG, CHEST)
        self.place(RIGHT, slot=1)
        self.assertEqual(self.run_commands("digest"), digest)
        self.run_commands("tick unfreeze")
        self.wait_for_chat("is protected")

    def test_positions_above_the_world_are_rejected(self) -> None:
        self.give("t:wall")
        load_area(self.player, (0, 2047, 0), (0, 2048, 0))
        self.player.move_to((0, 2050, 2))
        self.place((0, 2048, 0))
        self.wait_for_chat("between the heights -2048 and 2047")
        self.assertEqual(self.count_inventory(), {"t:wall": 1})

    def test_looking_at_a_block_shows_its_assembly_and_stats(self) -> None:
        self.build(OVEN)
        self.player.move_to((0, 3, 2), pitch=89)
        for expected in ("Oven: formed (Heat 1,200)", "Bakery: formed, 1 member"):
            self.wait_for_text(
                lambda: "\n".join(self.player.hud_texts.values()), expected
            )

    def test_the_chat_command_needs_its_privilege(self) -> None:
        self.player.say("/millwright setblock 0 1 2 t:wall")
        self.wait_for_chat("missing privileges: millwright")
        self.player.evaluate(
            "minetest.set_player_privs('alice', {shout = true, millwright = true})"
        )
        self.player.say("/millwright setblock 0 1 2 t:wall")
        self.wait_for_chat("Done: changed 1")
        self.assertEqual(
            self.run_commands("history list limit=1")["entries"][0]["by"], "alice"
        )
        for line, expected in (
            ("getblock 0 1 2", "t:wall"),
            ("reload", "definitions"),
            ("stop", "level 4"),
            ("setblok", "did you mean"),
        ):
            self.player.say(f"/millwright {line}")
            self.wait_for_chat(expected)
