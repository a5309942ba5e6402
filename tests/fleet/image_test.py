"""Builds the image from a debootstrap base, and serves the demo from it."""

import os
from pathlib import Path

from fleet_support import SOURCE_DIRECTORY, FleetTest, run_program


class ImageTest(FleetTest):
    def make_buildah_command(self, *arguments: str | Path) -> list[str | Path]:
        """The test has its own store of images."""
        return [
            "buildah",
            "--storage-driver=vfs",
            f"--root={self.directory}/images",
            f"--runroot={self.directory}/run",
            *arguments,
        ]

    def run_buildah(self, *arguments: str | Path) -> str:
        return run_program(*self.make_buildah_command(*arguments)).strip()

    def build_image(self) -> None:
        base = self.run_buildah("from", "scratch")
        run_program(
            "debootstrap",
            "--variant=minbase",
            "bookworm",
            self.run_buildah("mount", base),
        )
        self.run_buildah("commit", "--rm", base, "base")
        context = self.directory / "context"
        context.mkdir()
        run_program(
            "cp", *(SOURCE_DIRECTORY / "build").glob("millwright_*.deb"), context
        )
        self.run_buildah(
            "build",
            "--isolation=chroot",
            "--pull-never",
            "--build-arg=BASE=base",
            f"--file={SOURCE_DIRECTORY}/tools/container/Containerfile",
            "--tag=millwright",
            context,
        )

    def test_it_serves_the_demo_without_root_or_a_shell(self) -> None:
        self.build_image()
        container = self.run_buildah("from", "--pull-never", "millwright")
        # buildah would mount the image's own volume over the test's.
        self.run_buildah("config", "--volume=/world-", container)
        root = Path(self.run_buildah("mount", container))
        self.assertEqual(os.listdir(root / "usr/bin"), ["millwright"])
        world = self.directory / "world"
        world.mkdir()
        os.chown(world, 10001, 10001)
        default_command = self.run_buildah(
            "inspect",
            "--format={{range .OCIv1.Config.Entrypoint}}{{.}} {{end}}"
            "{{range .OCIv1.Config.Cmd}}{{.}} {{end}}",
            container,
        )
        server = self.start_program(
            *self.make_buildah_command(
                "run",
                "--isolation=chroot",
                f"--volume={world}:/world",
                container,
                "--",
                *default_command.split(),
            )
        )
        console = self.connect(world)
        console.run("tick sprint 200")
        self.assertGreater(console.run("status")["jobs"], 0)
        console.run("stop")
        self.assertEqual(server.wait(60), 0, self.read_log())
        self.assertEqual((world / "world.db").stat().st_uid, 10001)
