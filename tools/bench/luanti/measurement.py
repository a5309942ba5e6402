"""Starts a game for a scene, and measures the CPU time of its server steps."""

import shutil
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from player import Player, Position
from servers import Luanti, Millwright, Server, install_mod, write_pack

PEER_MODS = ["basic_materials", "pipeworks", "mesecons"]
DEBIAN_MODS = Path("/usr/share/games/minetest/mods")


@dataclass
class StepTime:
    """Mean CPU time for each server step, in milliseconds."""

    luanti: float
    millwright: float

    @property
    def total(self) -> float:
        return self.luanti + self.millwright


@dataclass
class Session:
    luanti: Luanti
    # Not running in a scene of the peers.
    millwright: Millwright
    players: list[Player]

    def measure(self, run_workload: Callable[[], None]) -> StepTime:
        first_step = self.get_step_count()
        starts = [read_cpu_time(server) for server in (self.luanti, self.millwright)]
        run_workload()
        ends = [read_cpu_time(server) for server in (self.luanti, self.millwright)]
        step_count = self.get_step_count() - first_step
        return StepTime(
            *((end - start) / step_count for start, end in zip(starts, ends))
        )

    def get_step_count(self) -> int:
        return int(self.players[0].evaluate("return driver.step_count"))

    def wait_for_steps(self, count: int) -> None:
        last_step = self.get_step_count() + count
        while self.get_step_count() < last_step:
            time.sleep(2)

    def measure_steps(self, count: int) -> StepTime:
        return self.measure(lambda: self.wait_for_steps(count))


def read_cpu_time(server: Server) -> float:
    """Sums the threads, in milliseconds."""
    if not server.process:
        return 0
    files = Path(f"/proc/{server.process.pid}/task").glob("*/schedstat")
    return sum(int(file.read_text().split()[0]) for file in files) / 1e6


@contextmanager
def start_session(
    pack: dict[str, object] | None, player_positions: list[Position]
) -> Iterator[Session]:
    """Runs the mod with `pack`, or the peer mods if it is None."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        millwright = Millwright(directory, ["--datapacks", str(directory / "pack")])
        settings: dict[str, object] = {
            "millwright.timeout": 60,
            "mesecon.overheat_max": 1000,
            "enable_weather": "false",
        }
        luanti = Luanti(directory, millwright.socket_path, settings)
        players: list[Player] = []
        try:
            if pack is None:
                shutil.rmtree(luanti.world / "worldmods/millwright")
                for mod in PEER_MODS:
                    install_mod(DEBIAN_MODS / mod, luanti.world)
                install_mod(Path(__file__).parent / "peer_scenes", luanti.world)
            else:
                write_pack(directory / "pack", pack)
                millwright.start()
            luanti.start()
            for index, position in enumerate(player_positions):
                players.append(luanti.join(f"player{index}"))
                players[-1].move_to(position)
            yield Session(luanti, millwright, players)
        finally:
            for player in players:
                player.leave()
            for server in (luanti, millwright):
                server.stop(signal.SIGKILL)
