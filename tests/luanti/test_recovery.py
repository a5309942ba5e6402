"""Reloads, restarts, stalls and restores."""

import shutil
import signal
import subprocess
import time

from fixture import GameTest
from player import Interaction
from servers import wait_until, write_pack

CHEST, WALL = (2, 1, 0), (0, 1, 2)


class RecoveryTest(GameTest):
    def grant_privilege(self) -> None:
        privileges = "{interact = true, shout = true, millwright = true}"
        self.player.evaluate(f"minetest.set_player_privs('alice', {privileges})")

    def restart_with_timeout(self, seconds: int) -> None:
        self.game.stop_luanti()
        self.game.luanti.settings["millwright.timeout"] = seconds
        self.game.start_luanti()

    def test_a_reload_is_live_except_for_a_new_block(self) -> None:
        self.grant_privilege()
        self.build({WALL: "t:chimney"})
        changes = {"blocks/chimney": {"store": {"capacity": 77}}, "blocks/gear": {}}
        write_pack(self.game.pack, changes)
        self.run_commands("reload", "setblock 2 1 0 t:gear")
        self.wait_for_chat("Restart Luanti to add the new blocks and items: t:gear.")
        self.wait_for_node(CHEST, "millwright:unknown")
        self.open_form(WALL)
        self.wait_for_form("0 of 77")

        # The cached catalogue has the new block, although Millwright is down.
        self.game.stop_luanti()
        self.game.millwright.stop()
        self.game.start_luanti()
        self.wait_for_chat("machines cannot be used for now")
        self.assertTrue(
            self.player.evaluate("return minetest.registered_nodes['t:gear'] ~= nil")
        )
        self.restart_millwright()
        self.wait_for_node(CHEST, "t:gear")

    def test_actions_are_rejected_while_millwright_is_down(self) -> None:
        self.build({CHEST: "t:chest", WALL: "t:wall", (5, 1, 5): "t:chest"})
        self.run_commands("store add 5 1 5 t:ore 8")
        self.give("t:wall 5")
        self.open_form(CHEST)
        self.game.millwright.stop()
        self.wait_for_chat("Millwright is unreachable")
        self.deposit(CHEST, 5)
        self.place((1, 1, 1))
        self.act(Interaction.DIG, WALL)
        self.player.evaluate(
            f"tnt.boom(driver.locate{WALL}, {{radius = 1, explode_center = true}})"
        )
        self.set_node((5, 1, 5), "air")
        self.assertEqual(self.count_machine_nodes(), 2)
        self.game.stop_luanti()
        self.game.start_luanti()
        self.restart_millwright()
        self.wait_for(self.count_dropped_items, {"t:ore": 8})
        self.assertEqual(self.count_inventory(), {"t:wall": 5})
        self.act(Interaction.DIG, WALL)
        self.wait_for_inventory({"t:wall": 6})

    def test_a_request_that_times_out_is_applied_once(self) -> None:
        self.build({CHEST: "t:chest"})
        self.run_commands("store add 2 1 0 t:ore 50")
        self.restart_with_timeout(5)
        self.wait_for_node(CHEST, "t:chest")
        self.open_form(CHEST)
        self.wait_for_form("50 of")
        self.game.millwright.send_signal(signal.SIGSTOP)
        self.withdraw(CHEST, 50)
        self.wait_for_chat("Millwright did not reply")
        self.wait_for_steps(10)
        self.assertEqual(self.count_inventory(), {})
        self.game.millwright.send_signal(signal.SIGCONT)
        self.wait_for_inventory({"t:ore": 50})
        self.assertEqual(self.get_contents(CHEST), {})
        self.restart_with_timeout(60)

    def test_an_explosion_that_times_out_drops_its_block_once(self) -> None:
        self.build({WALL: "t:wall"})
        self.restart_with_timeout(5)
        self.wait_for_node(WALL, "t:wall")
        self.game.millwright.send_signal(signal.SIGSTOP)
        self.player.evaluate(
            f"local pos = driver.locate{WALL} "
            "minetest.registered_nodes['t:wall'].on_blast(pos) "
            "minetest.set_node(pos, {name = 't:wall'})"
        )
        self.wait_for_steps(10)
        self.game.millwright.send_signal(signal.SIGCONT)
        # This edit is queued behind the first two.
        self.set_node(CHEST, "t:chest")
        self.wait_for(lambda: self.run_commands("status")["blocks"], 2)
        self.wait_for_steps()
        self.assertEqual(self.count_dropped_items(), {"t:wall": 1})
        self.restart_with_timeout(60)

    def test_a_block_that_is_absent_only_while_it_is_read_is_mirrored(self) -> None:
        marker = self.game.luanti.world / "paused"
        self.player.evaluate("""driver.pause_at_replies({'"hashes":["', '"runs"'})""")
        self.run_commands("setblock 2 1 0 t:chest")
        for block in ("air", "t:chest"):
            wait_until(marker.exists, "a pause")
            # The step must overrun its budget, so that it reads no further event.
            time.sleep(0.1)
            self.run_commands(f"setblock 2 1 0 {block}")
            marker.unlink()
        self.wait_for_node(CHEST, "t:chest")

    def test_a_structure_that_forms_while_no_player_is_near_is_mirrored(self) -> None:
        self.build({(-2, 1, 2): "t:wall", (-1, 1, 2): "t:core"})
        self.player.move_to((1000, 3, 0))
        self.wait_for_steps(10)
        # This block is in the next section, so the hash of the core's does not change.
        self.run_commands("setblock 0 1 2 t:wall")
        self.player.move_to((0, 3, 0))
        self.wait_for_node((-1, 1, 2), "t:core__formed")

    def test_a_restore_reverses_what_players_did_after_the_backup(self) -> None:
        self.build({CHEST: "t:chest"})
        self.run_commands("store add 2 1 0 default:dirt 9")
        self.give("t:ore 50", "t:wall 2")
        self.open_form(CHEST)
        self.deposit(CHEST, 10)
        backup = self.game.directory / "backup.db"
        self.run_commands(f"backup {backup}")
        self.deposit(CHEST, 30)
        self.withdraw(CHEST, 4)
        self.place(WALL, slot=1)
        self.wait_for_inventory({"t:ore": 10, "t:wall": 1, "default:dirt": 4})
        self.game.millwright.stop()
        command = [
            self.game.millwright.program,
            "restore",
            str(backup),
            str(self.game.millwright.world),
        ]
        subprocess.run(command, check=True, capture_output=True)
        self.restart_millwright()
        self.wait_for_chat("restored from a backup. Returned to you: 30 Ore")
        self.wait_for_inventory({"t:ore": 40, "t:wall": 2})
        self.wait_for_node(WALL, "air")
        self.assertEqual(self.get_contents(CHEST), {"t:ore": 10, "default:dirt": 9})
        self.place(WALL, slot=1)
        self.assertEqual(self.get_block(WALL), "t:wall[facing=south]")

    def test_saved_requests_are_acknowledged(self) -> None:
        self.give("t:wall")
        self.place(WALL)
        sequence = self.run_commands("client info alice")["sequence"]
        self.assertGreater(sequence, 0)
        self.wait_for(
            lambda: self.run_commands("client info alice")["acknowledged"], sequence
        )

    def test_another_world_is_rejected_until_an_admin_attaches_it(self) -> None:
        self.grant_privilege()
        self.build({WALL: "t:wall"})
        self.game.millwright.stop()
        shutil.rmtree(self.game.millwright.world)
        self.game.millwright.start()
        self.wait_for_chat("it serves another world")
        self.assertEqual(self.count_machine_nodes(), 1)
        self.player.say("/millwright_attach")
        self.wait_for_node(WALL, "air")
