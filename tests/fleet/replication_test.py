"""Runs a replicated pod as local processes, with the arguments that the chart gives."""

import shutil
import subprocess
import time
from typing import Any

from cluster import Cluster
from fleet_support import (
    SOURCE_DIRECTORY,
    Console,
    FleetTest,
    find_free_port,
    run_program,
)


class ReplicationTest(FleetTest):
    def setUp(self) -> None:
        super().setUp()
        self.world = self.directory / "volume"
        cluster = Cluster(self)
        litestream = {"url": f"file://{self.directory}/replicas"}
        cluster.install_chart(
            {"worlds": {"demo": {"setup": "demo:build", "litestream": litestream}}}
        )
        self.pod = cluster.wait_for_pod("fleet-demo-0")
        self.reply_times: list[float] = []

    def get_local_arguments(self, container: Any) -> list[str]:
        replacements = {
            "/world": str(self.world),
            "--bind=0.0.0.0": "--bind=127.0.0.1",
            "--http-port=8080": f"--http-port={find_free_port()}",
            "--datapacks=/usr/share/millwright": f"--datapacks={SOURCE_DIRECTORY}",
        }
        arguments = list(container["args"])
        for prefix, replacement in replacements.items():
            arguments = [
                replacement + argument.removeprefix(prefix)
                if argument.startswith(prefix)
                else argument
                for argument in arguments
            ]
        return arguments

    def start_pod(self) -> tuple[Console, list[subprocess.Popen[bytes]]]:
        """Returns the processes in the order in which Kubernetes stops them."""
        self.world.mkdir(exist_ok=True)
        restore, replicate = self.pod["initContainers"]
        run_program("litestream", *self.get_local_arguments(restore))
        sidecar = self.start_program("litestream", *self.get_local_arguments(replicate))
        server = self.start_program(
            "millwright", *self.get_local_arguments(self.pod["containers"][0])
        )
        return self.connect(self.world), [server, sidecar]

    def place_blocks(self, console: Console, seconds: float) -> None:
        """Extends a row along x, one acknowledged edit at a time."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            console.run(f"setblock {len(self.reply_times)} 200 0 stone")
            self.reply_times.append(time.monotonic())

    def count_blocks(self, console: Console) -> int:
        """Checks that the blocks are the start of the row, with no gap."""
        row = console.run(f"getblocks 0 200 0 {len(self.reply_times)} 200 0")
        self.assertEqual(
            [row["palette"][index] for index, _ in row["runs"]],
            ["minecraft:stone", "minecraft:air"],
        )
        return int(row["runs"][0][1])

    def test_a_volume_that_is_destroyed_under_load_comes_back_in_a_new_epoch(
        self,
    ) -> None:
        console, processes = self.start_pod()
        before = console.run("status")
        self.place_blocks(console, 30)
        for process in processes:
            process.kill()
            process.wait()
        self.assertNotIn("rewritten", self.read_log())
        shutil.rmtree(self.world)

        console, _ = self.start_pod()
        after = console.run("status")
        self.assertEqual(after["world_id"], before["world_id"])
        self.assertNotEqual(after["epoch"], before["epoch"])
        count = self.count_blocks(console)
        lost_seconds = self.reply_times[-1] - self.reply_times[count - 1]
        print(f"lost {len(self.reply_times) - count} edits, or {lost_seconds:.2f} s")
        console.run("tick sprint 200")
        self.assertGreater(console.run("status")["jobs"], 0)

    def test_a_graceful_stop_replicates_everything(self) -> None:
        console, processes = self.start_pod()
        self.place_blocks(console, 5)
        for process in processes:
            process.terminate()
            self.assertEqual(process.wait(120), 0, self.read_log())
        shutil.rmtree(self.world)
        console, _ = self.start_pod()
        self.assertEqual(self.count_blocks(console), len(self.reply_times))
