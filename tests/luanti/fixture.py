"""A test pack, and a base class whose tests play it as the player `alice`."""

import re
import signal
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

from player import Interaction, Player, Position, format_node_inventory
from servers import Luanti, Millwright, load_area, wait_until, write_pack

PACK = {
    "blocks/wall": {"color": "#808080"},
    "blocks/odd.name-1": {"properties": {"axis": ["y", "x", "z"]}},
    "blocks/chest": {"store": {"capacity": 1000000}},
    "blocks/generator": {"power": {"nodes": [{"type": "producer", "watts": 100}]}},
    "blocks/breaker": {
        "power": {
            "nodes": {"in": {"type": "connector"}, "out": {"type": "connector"}},
            "edges": [{"from": "in", "to": "out", "switch": True}],
        }
    },
    "blocks/core": {
        "power": {"nodes": [{"type": "consumer"}]},
        "stores": {
            "input": {"role": "input", "capacity": 10, "accepts": "t:ore"},
            "output": {"role": "output", "capacity": 10},
        },
    },
    "blocks/chimney": {},
    "blocks/anvil": {},
    "resources/clay": {},
    "blocks/lever": {"signal": {"type": "switch"}},
    "blocks/wire": {"signal": {"type": "wire"}},
    "blocks/lamp": {"signal": {"type": "device"}},
    "blocks/pipe": {"pipe": {"kind": "item"}},
    "blocks/extractor": {
        "pipe": {"kind": "item", "extract": {"amount": 9, "ticks": 1}}
    },
    "resources/ore": {"name": "Ore];button[0,0;1,1;x;\u001b(c@red)"},
    "multiblocks/oven": {
        "layers": ["WCW"],
        "keys": {"W": "t:wall", "C": "t:core"},
        "core": "C",
        "stats": {"heat": 1200},
    },
    "multiblocks/stack": {
        "layers": [["C"], [" "], ["B"]],
        "keys": {"B": "default:brick", "C": "t:chimney"},
        "core": "C",
        "require_air_in_empty_positions": True,
        "formation_mode": "wrench",
    },
    "assemblies/bakery": {
        "roles": {"oven": {"definition": "t:oven", "min": 1, "max": 1}}
    },
    "machine_recipes/smelt": {
        "machine": "t:oven",
        "ticks": 2,
        "watts": 50,
        "inputs": {"t:ore": 1},
        "outputs": {"default:steel_ingot": 1},
    },
}
FORM_NAME = "millwright:block"
SAVE_INTERVAL = 0.3


def format_position(position: Position) -> str:
    return "{} {} {}".format(*position)


class Game:
    """Both servers, and one player."""

    def __init__(self) -> None:
        self._directory = tempfile.TemporaryDirectory(prefix="millwright-")
        self.directory = Path(self._directory.name)
        self.pack = self.directory / "pack"
        write_pack(self.pack, PACK)
        self.millwright = Millwright(self.directory, ["--datapacks", str(self.pack)])
        settings: dict[str, object] = {
            "dedicated_server_step": 0.02,
            "server_map_save_interval": SAVE_INTERVAL,
            "sqlite_synchronous": 0,
            "active_block_range": 1,
            "max_block_generate_distance": 1,
            "chat_message_limit_per_10sec": 1000,
            # A test of a stalled server shortens this.
            "millwright.timeout": 60,
        }
        self.luanti = Luanti(self.directory, self.millwright.socket_path, settings)

    def start_luanti(self) -> None:
        """Starts Luanti, joins it, and loads the map from -16 to 15 on each axis."""
        self.luanti.start()
        self.player = self.luanti.join("alice")
        load_area(self.player, (-16, -16, -16), (15, 15, 15))

    def stop_luanti(self, number: signal.Signals = signal.SIGTERM) -> None:
        self.luanti.stop(number)
        self.player.leave()

    def close(self) -> None:
        for server in (self.luanti, self.millwright):
            server.stop(signal.SIGKILL)
        self._directory.cleanup()


class GameTest(unittest.TestCase):
    """The tests of one class share their servers. Each starts from an empty world."""

    game: Game

    @classmethod
    def setUpClass(cls) -> None:
        cls.game = Game()
        cls.addClassCleanup(cls.game.close)
        cls.prepare_game()
        cls.game.millwright.start()
        cls.game.start_luanti()

    @classmethod
    def prepare_game(cls) -> None:
        """Runs before the servers start."""

    def setUp(self) -> None:
        self.player.move_to((0, 3, 0))
        self.player.submit_fields(FORM_NAME, {"quit": "true"})
        self.player.evaluate("driver.reset_game(player)")
        self.run_commands("fill -16 -16 -16 15 15 15 air")
        self.wait_for(self.count_machine_nodes, 0)
        self.player.chat.clear()

    def tearDown(self) -> None:
        log = self.game.luanti.read_log()
        self.assertNotRegex(log, "ERROR|[Dd]eprecated|[Uu]ndeclared global")

    @property
    def player(self) -> Player:
        return self.game.player

    def run_commands(self, *lines: str) -> Any:
        return self.game.millwright.run(*lines)

    def wait_for(self, get_actual: Callable[[], object], expected: object) -> None:
        try:
            wait_until(lambda: get_actual() == expected, repr(expected))
        except TimeoutError:
            self.assertEqual(get_actual(), expected, self.player.chat)

    def wait_for_text(self, get_text: Callable[[], str], expected: str) -> None:
        def has_text() -> bool:
            self.player.evaluate("")
            return expected in get_text()

        try:
            wait_until(has_text, repr(expected))
        except TimeoutError:
            self.assertIn(expected, get_text())

    def wait_for_chat(self, expected: str) -> None:
        self.wait_for_text(lambda: "\n".join(self.player.chat), expected)
        self.player.chat.clear()

    def wait_for_form(self, expected: str) -> None:
        self.wait_for_text(lambda: self.player.formspec, expected)

    def wait_for_node(self, position: Position, expected: str) -> None:
        self.wait_for(lambda: self.get_node(position)["name"], expected)

    def wait_for_inventory(self, expected: dict[str, int]) -> None:
        self.wait_for(self.count_inventory, expected)

    def wait_for_steps(self, count: int = 3) -> None:
        last_step = self.player.evaluate("return driver.step_count") + count
        code = f"return driver.step_count >= {last_step}"
        wait_until(lambda: bool(self.player.evaluate(code)), "a server step")

    def restart_millwright(self) -> None:
        """Starts Millwright, and waits until the mod has connected."""

        def count_connections() -> int:
            return self.game.luanti.read_log().count("[millwright] Connected")

        expected_count = count_connections() + 1
        self.game.millwright.start()
        self.wait_for(count_connections, expected_count)

    def get_node(self, position: Position) -> Any:
        return self.player.evaluate(
            f"return minetest.get_node(driver.locate{position})"
        )

    def set_node(self, position: Position, name: str) -> None:
        self.player.evaluate(
            f"minetest.set_node(driver.locate{position}, {{name = '{name}'}})"
        )

    def get_block(self, position: Position) -> str:
        return str(self.run_commands(f"getblock {format_position(position)}")["block"])

    def get_contents(self, position: Position) -> Any:
        return self.run_commands(f"store get {format_position(position)}")["contents"]

    def count_machine_nodes(self) -> Any:
        return self.player.evaluate("return #driver.find_nodes('group:millwright')")

    def count_inventory(self) -> Any:
        return self.player.evaluate("return driver.count_inventory(player)") or {}

    def count_dropped_items(self) -> Any:
        return self.player.evaluate("return driver.count_dropped_items()") or {}

    def give(self, *stacks: str) -> None:
        """Sets the player's first slots."""
        for index, stack in enumerate(stacks, 1):
            self.player.evaluate(
                f"player:get_inventory():set_stack('main', {index}, {stack!r})"
            )

    def build(self, blocks: dict[Position, str]) -> None:
        """Places blocks from the console, and waits until the map has them."""
        expected_count = self.count_machine_nodes() + len(blocks)
        for position, block in blocks.items():
            self.run_commands(f"setblock {format_position(position)} {block}")
        self.wait_for(self.count_machine_nodes, expected_count)

    def place(self, position: Position, slot: int = 0) -> None:
        """Clicks on the air at `position`, or on the top of the node under it."""
        x, y, z = position
        is_supported = self.get_node((x, y - 1, z))["name"] != "air"
        target = (x, y - 1, z) if is_supported else position
        self.player.interact(Interaction.PLACE, target, slot, is_sneaking=True)
        self.player.evaluate("")

    def act(self, interaction: Interaction, position: Position, slot: int = 0) -> None:
        self.player.interact(interaction, position, slot)
        self.player.evaluate("")

    def open_form(self, position: Position, slot: int = 7) -> None:
        self.act(Interaction.PLACE, position, slot)

    def press_button(self, label: str, **fields: str) -> None:
        self.wait_for_form(label)
        match = re.search(rf"(action_\w+);{re.escape(label)}\]", self.player.formspec)
        assert match, self.player.formspec
        self.player.submit_fields(FORM_NAME, {match[1]: label, **fields})
        self.player.evaluate("")

    def deposit(
        self, position: Position, count: int, slot: int = 0, store_slot: int = 7
    ) -> None:
        target = f"{format_node_inventory(position)} millwright_view_1 {store_slot}"
        self.player.send_inventory_action(
            f"Move {count} current_player main {slot} {target}"
        )
        self.player.evaluate("")

    def withdraw(
        self, position: Position, count: int, slot: int = 20, view: int = 1
    ) -> None:
        source = f"{format_node_inventory(position)} millwright_view_{view} 0"
        self.player.send_inventory_action(
            f"Move {count} {source} current_player main {slot}"
        )
        self.player.evaluate("")
