"""tools/play, without a display."""

import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from player import TIMEOUT, Player
from servers import (
    DRIVER_DIRECTORY,
    SOURCE_DIRECTORY,
    find_free_port,
    install_mod,
    wait_until,
)


class PlayScriptTest(unittest.TestCase):
    def test_it_serves_the_demo_with_a_kit_until_interrupted(self) -> None:
        world = Path(self.enterContext(tempfile.TemporaryDirectory()))
        install_mod(DRIVER_DIRECTORY, world)
        port = find_free_port()
        environment = {
            "PATH": os.environ["PATH"],
            "MILLWRIGHT": os.environ["MILLWRIGHT"],
        }
        environment |= {"PLAY_WORLD": str(world), "HOME": str(world), "PORT": str(port)}
        output = world / "output.txt"
        with output.open("w") as stream:
            script = subprocess.Popen(
                SOURCE_DIRECTORY / "tools/play",
                env=environment,
                stdout=stream,
                # A test that runs in the background inherits an ignored SIGINT.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        self.addCleanup(script.wait)
        self.addCleanup(script.terminate)
        wait_until(
            lambda: "Ctrl-C" in output.read_text() or script.poll(), "tools/play"
        )
        self.assertIn(f"--address 127.0.0.1 --port {port}", output.read_text())

        player = Player("alice", port, lambda: script.poll() is None)
        self.addCleanup(player.leave)
        kit = player.evaluate("return driver.count_inventory(player)")
        self.assertLessEqual({"millwright:wrench", "demo:casing"}, kit.keys())
        is_defined = "return ItemStack('{}'):is_known()".format
        self.assertEqual(
            [item for item in kit if not player.evaluate(is_defined(item))], []
        )
        code = "return minetest.get_node(driver.locate(15, 1, -2)).name"
        wait_until(
            lambda: "smelter_core__active" in player.evaluate(code), "the smelter"
        )

        script.send_signal(signal.SIGINT)
        self.assertEqual(script.wait(TIMEOUT), 0)
        self.assertIn("Saved at tick", (world / "millwright.log").read_text())
        self.assertIn("Shutting down", (world / "luanti.log").read_text())
