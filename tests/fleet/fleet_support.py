"""What the tests of the image, the chart and replication share."""

import json
import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

SOURCE_DIRECTORY = Path(__file__).resolve().parents[2]
CHART_DIRECTORY = SOURCE_DIRECTORY / "tools/helm/millwright"


def run_program(*command: str | Path, stdin: str = "") -> str:
    """Returns the standard output. Raises an error that has all output if it fails."""
    result = subprocess.run(
        command, input=stdin, capture_output=True, text=True, timeout=900
    )
    if result.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def wait_until(condition: Callable[[], object], timeout_seconds: float = 120) -> None:
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {timeout_seconds} s")
        time.sleep(0.1)


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


class Console:
    """A connection to the console socket of a world, once that exists."""

    def __init__(self, world: Path) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        wait_until(lambda: self._socket.connect_ex(str(world / "console.sock")) == 0)
        self._replies = self._socket.makefile("rb")
        self.run("format json")

    def run(self, command: str) -> Any:
        self._socket.sendall(command.encode() + b"\n")
        reply = json.loads(self._replies.readline())
        if not reply["ok"]:
            raise RuntimeError(f"{command}: {reply}")
        return reply["data"]

    def close(self) -> None:
        self._replies.close()
        self._socket.close()


class FleetTest(unittest.TestCase):
    """Has a temporary directory, and ends the programs that it has started."""

    def setUp(self) -> None:
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start_program(self, *command: str | Path) -> subprocess.Popen[bytes]:
        """Its output is appended to the file that read_log reads."""
        with open(self.directory / "programs.log", "ab") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def read_log(self) -> str:
        return (self.directory / "programs.log").read_text()

    def connect(self, world: Path) -> Console:
        try:
            console = Console(world)
        except TimeoutError:
            self.fail(f"the server did not start:\n{self.read_log()[-4000:]}")
        self.addCleanup(console.close)
        return console
