"""Kills either server at a random moment while a player moves items and blocks."""

import os
import random
import signal
import threading
from collections import Counter

from fixture import GameTest
from player import Interaction, ServerExited, format_node_inventory

ROUND_COUNT = 150 if "MILLWRIGHT_LONG" in os.environ else 6
MIN_REQUESTS_BEFORE_KILL = 10
CELLS = [(x, 1, 2) for x in range(-2, 2)]
KIT = {"t:chest": 40, "t:ore": 150, "default:coal_lump": 99}


class KillTest(GameTest):
    def send_random_action(self, generator: random.Random) -> None:
        cell, count = generator.choice(CELLS), generator.randint(1, 30)
        view = f"{format_node_inventory(cell)} millwright_view_1"
        slot, store_slot = generator.randrange(4), generator.randrange(3)
        kind = generator.choice(
            ["place", "place", "dig", "put", "put", "take", "shift"]
        )
        if kind == "place":
            self.player.interact(Interaction.PLACE, cell, slot, is_sneaking=True)
        elif kind == "dig":
            self.player.interact(Interaction.DIG, cell, 7)
        else:
            self.player.interact(Interaction.PLACE, cell, 7)
            store_end = f"{view} {store_slot}"
            player_end = f"current_player main {slot}"
            actions = {
                "put": f"Move {count} {player_end} {store_end}",
                "take": f"Move {count} {store_end} {player_end}",
                "shift": f"MoveSomewhere {count} {store_end} current_player main",
            }
            self.player.send_inventory_action(actions[kind])

    def send_random_actions(self, generator: random.Random) -> None:
        for _ in range(60):
            self.send_random_action(generator)
        self.player.evaluate("driver.compact_inventory(player)")

    def get_sequence(self) -> int:
        return int(self.run_commands("client info alice")["sequence"])

    def play_until_killed(self, generator: random.Random, kills_luanti: bool) -> None:
        server = self.game.luanti if kills_luanti else self.game.millwright
        kill = threading.Timer(
            generator.uniform(0, 0.5), server.send_signal, [signal.SIGKILL]
        )
        try:
            first_sequence = self.get_sequence()
            while self.get_sequence() < first_sequence + MIN_REQUESTS_BEFORE_KILL:
                self.send_random_actions(generator)
            kill.start()
            while server.is_running():
                self.send_random_actions(generator)
        except ServerExited:
            self.assertTrue(kills_luanti, self.game.luanti.read_log())
        kill.join()

    def list_chests(self) -> list[tuple[int, int, int]]:
        """A chest that is placed on another lies one block higher."""
        positions = [(x, y, z) for x, _, z in CELLS for y in (1, 2)]
        return [
            cell for cell in positions if self.get_block(cell).startswith("t:chest")
        ]

    def count_all_items(self) -> dict[str, int]:
        totals = Counter(self.count_inventory())
        for chest in self.list_chests():
            totals["t:chest"] += 1
            totals.update(self.get_contents(chest))
        return dict(totals)

    def test_no_item_is_lost_or_duplicated(self) -> None:
        self.give("t:chest 40", "t:ore 99", "t:ore 51", "default:coal_lump 99")
        self.game.stop_luanti()
        self.game.start_luanti()
        for seed in range(ROUND_COUNT):
            kills_luanti = seed % 2 == 0
            self.play_until_killed(random.Random(seed), kills_luanti)
            if kills_luanti:
                self.game.stop_luanti(signal.SIGKILL)
                self.game.start_luanti()
            else:
                self.restart_millwright()
            self.wait_for_steps()
            self.assertEqual(self.count_all_items(), KIT, f"seed {seed}")
            self.wait_for(self.count_machine_nodes, len(self.list_chests()))
