"""Runs a Millwright server and a Luanti server with the mod, on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from player import TIMEOUT, Player, Position

SOURCE_DIRECTORY = Path(__file__).resolve().parents[2]
MOD_DIRECTORY = SOURCE_DIRECTORY / "tools/luanti/millwright"
DRIVER_DIRECTORY = SOURCE_DIRECTORY / "tests/luanti/driver"
# Debian's wrapper script would read a configuration that has no bind address.
LUANTI_SERVER = "/usr/lib/minetest/minetestserver"

T = TypeVar("T")


def wait_until(
    get_value: Callable[[], T], description: str, interval: float = 0.01
) -> T:
    """Returns the first value that is true."""
    deadline = time.monotonic() + TIMEOUT
    while not (value := get_value()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"timed out waiting for {description}")
        time.sleep(interval)
    return value


def load_area(player: Player, first: Position, second: Position) -> None:
    """Generates the map between two corners, and keeps it loaded."""
    corners = f"driver.locate{first}, driver.locate{second}"
    player.evaluate(f"driver.load_area(vector.sort({corners}))")
    wait_until(lambda: bool(player.evaluate("return driver.is_loaded")), "the map")


def find_free_port() -> int:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def write_pack(directory: Path, definitions: Mapping[str, object]) -> None:
    """Writes `definitions`, by paths such as `blocks/wall`, in the namespace `t`."""
    for path, definition in definitions.items():
        file = directory / f"data/t/{path}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(definition))


def install_mod(directory: Path, world: Path) -> None:
    shutil.copytree(directory, world / "worldmods" / directory.name)


class Server:
    """A process that can be restarted, with its output in `log_path`."""

    def __init__(self, log_path: Path) -> None:
        self.log_path = log_path
        # A command that runs the server, such as `setpriv` with its options.
        self.command_prefix: list[str] = []
        self.process: subprocess.Popen[bytes] | None = None

    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def send_signal(self, number: signal.Signals) -> None:
        if self.process:
            self.process.send_signal(number)

    def stop(self, number: signal.Signals = signal.SIGTERM) -> None:
        self.send_signal(number)
        if self.process:
            self.process.wait(TIMEOUT)

    def read_log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def _launch(self, command: list[str], ready_text: str) -> None:
        environment = {**os.environ, "HOME": str(self.log_path.parent)}
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(
                self.command_prefix + command, stdout=log, stderr=log, env=environment
            )
        wait_until(
            lambda: ready_text in self.read_log() or not self.is_running(), command[0]
        )
        if not self.is_running():
            raise RuntimeError(f"{command[0]} did not start:\n{self.read_log()}")


class Millwright(Server):
    def __init__(self, directory: Path, options: list[str]) -> None:
        super().__init__(directory / "millwright.log")
        self.program = os.environ["MILLWRIGHT"]
        self.world = directory / "machines"
        self.socket_path = directory / "game.sock"
        self.options = options

    def start(self) -> None:
        command = [self.program, "serve", str(self.world), *self.options]
        command += ["--shared-socket", str(self.socket_path)]
        self._launch(command + ["--shared-socket-level", "3"], "Ready")

    def run(self, *lines: str) -> Any:
        """Returns the data of the last command. Raises if any fails."""
        with socket.socket(socket.AF_UNIX) as console:
            console.settimeout(TIMEOUT)
            console.connect(str(self.world / "console.sock"))
            with console.makefile("rw") as stream:
                for line in ("format json", *lines):
                    print(line, file=stream, flush=True)
                    reply = json.loads(stream.readline())
                    if not reply["ok"]:
                        raise RuntimeError(f"{line}: {reply['error']}")
        return reply["data"]

    def run_transactions(self, lines: list[str]) -> list[Any]:
        """Runs `lines` in requests of 500, and returns the data of each."""
        results = []
        for first in range(0, len(lines), 500):
            results += self.run(json.dumps({"commands": lines[first:][:500]}))[
                "results"
            ]
        return results


class Luanti(Server):
    def __init__(
        self, directory: Path, socket_path: Path, settings: dict[str, object]
    ) -> None:
        super().__init__(directory / "luanti.log")
        self.world = directory / "game"
        self.port = 0
        self.settings = {
            "bind_address": "127.0.0.1",
            "ipv6_server": "false",
            "server_announce": "false",
            "serverlist_url": "",
            "contentdb_url": "",
            "update_information_url": "",
            "secure.trusted_mods": "millwright",
            "millwright.socket": socket_path,
            "mg_name": "singlenode",
            "chunksize": 2,
            "max_forceloaded_blocks": 1000,
            "static_spawnpoint": "0,3,-1",
            "disable_anticheat": "true",
            "enable_damage": "false",
            "enable_tnt": "true",
            **settings,
        }
        install_mod(MOD_DIRECTORY, self.world)
        install_mod(DRIVER_DIRECTORY, self.world)
        backends = [f"{kind}backend = sqlite3\n" for kind in ("", "player_", "auth_")]
        backends.append("mod_storage_backend = sqlite3\n")
        (self.world / "world.mt").write_text("gameid = minetest\n" + "".join(backends))

    def start(self) -> None:
        self.port = find_free_port()
        configuration = self.world / "minetest.conf"
        lines = [f"{key} = {value}\n" for key, value in self.settings.items()]
        configuration.write_text("".join(lines))
        command = [LUANTI_SERVER, "--config", str(configuration), "--logfile", ""]
        command += ["--world", str(self.world), "--port", str(self.port)]
        self._launch(command, "listening on")

    def join(self, name: str) -> Player:
        return Player(name, self.port, self.is_running)
