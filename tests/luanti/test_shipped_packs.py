"""Every kind of block in the shipped packs, in formed machines and alone."""

import re

from fixture import GameTest
from player import Interaction, Position
from servers import SOURCE_DIRECTORY, load_area


class ShippedPacksTest(GameTest):
    @classmethod
    def prepare_game(cls) -> None:
        cls.game.millwright.options = [
            "--datapacks",
            str(SOURCE_DIRECTORY / "datapacks"),
        ]

    def find_one_of_each_block(self) -> dict[str, Position]:
        reply = self.run_commands("getblocks -16 0 -32 47 15 47")
        positions: dict[str, Position] = {}
        index = 0
        for palette_index, count in reply["runs"]:
            block = reply["palette"][palette_index].partition("[")[0]
            positions[block] = (
                index % 64 - 16,
                index // (64 * 80),
                index // 64 % 80 - 32,
            )
            index += count
        del positions["minecraft:air"]
        return positions

    def use_wrench(self, block: str, position: Position) -> None:
        self.player.move_to(position)
        self.act(Interaction.USE, position)
        self.open_form(position, slot=0)
        self.assertRegex(
            self.player.formspec, rf"item_image\[[^]]*;{re.escape(block)}\]"
        )

    def test_each_block_has_a_node_and_a_form(self) -> None:
        load_area(self.player, (-16, 0, -32), (47, 15, 47))
        self.run_commands("function demo:build", "function industry:build")
        self.give("millwright:wrench")
        positions = self.find_one_of_each_block()
        self.assertGreater(len(positions), 50)
        for block, position in positions.items():
            self.wait_for(lambda: self.get_node(position)["name"].split("__")[0], block)
            self.use_wrench(block, position)
        for block in positions:
            self.run_commands("setblock 0 12 0 air", f"setblock 0 12 0 {block}")
            self.wait_for_node((0, 12, 0), block)
            self.use_wrench(block, (0, 12, 0))
