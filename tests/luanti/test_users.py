"""The two servers run as different users, as they do from Debian's packages."""

import os
import shutil
import subprocess
import unittest

from fixture import GameTest


def create_command_prefix(user: str, group: str, other_groups: str) -> list[str]:
    return [
        "setpriv",
        f"--reuid={user}",
        f"--regid={group}",
        f"--groups={other_groups}",
    ]


@unittest.skipUnless(os.geteuid() == 0, "only root can run processes as other users")
class SeparateUsersTest(GameTest):
    @classmethod
    def prepare_game(cls) -> None:
        directory, millwright, luanti = (
            cls.game.directory,
            cls.game.millwright,
            cls.game.luanti,
        )
        directory.chmod(0o755)
        millwright.program = shutil.copy(millwright.program, directory / "program")
        millwright.options += ["--shared-socket-group", "games"]
        millwright.command_prefix = create_command_prefix("nobody", "nogroup", "games")
        luanti.command_prefix = create_command_prefix(
            "Debian-minetest", "games", "games"
        )
        (directory / ".minetest").mkdir()
        shutil.chown(directory, "nobody")
        for path in (luanti.world, directory / ".minetest"):
            subprocess.run(["chown", "-R", "Debian-minetest", path], check=True)

    def test_the_game_uses_the_shared_socket_and_cannot_open_the_console(self) -> None:
        self.give("t:wall")
        self.place((0, 1, 2))
        self.assertEqual(self.get_block((0, 1, 2)), "t:wall[facing=south]")
        millwright = self.game.millwright
        command = [millwright.program, "console", str(millwright.world), "status"]
        result = subprocess.run(
            self.game.luanti.command_prefix + command, capture_output=True, text=True
        )
        self.assertIn("Permission denied", result.stderr)
