"""Calls libmillwright.so through ctypes, as a Python host would.

The environment gives the paths: MILLWRIGHT_LIBRARY and MILLWRIGHT_PLUGIN.
"""

import ctypes
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from ctypes import POINTER, byref, c_char_p, c_int32, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

OK, NO_EVENT, EVENTS_LOST = 0, 1, 2
INVALID_ARGUMENT, REJECTED, OPEN_FAILED = -1, -2, -3
QUEUE_CAPACITY = 65536
HEADER = Path(__file__).parents[2] / "framework/include/millwright/millwright.h"

library = ctypes.CDLL(os.environ["MILLWRIGHT_LIBRARY"])
library.mw_get_last_error.restype = c_char_p
library.mw_open_world.argtypes = [c_char_p, c_void_p, c_size_t, POINTER(c_void_p)]
library.mw_close_world.argtypes = [c_void_p]
library.mw_execute.argtypes = [c_void_p, c_char_p, POINTER(c_char_p)]
library.mw_set_block.argtypes = [c_void_p, c_int32, c_int32, c_int32, c_char_p]
library.mw_tick.argtypes = [c_void_p, c_uint32]
library.mw_subscribe.argtypes = [c_void_p, c_char_p]
library.mw_poll_event.argtypes = [c_void_p, POINTER(c_char_p)]
library.mw_save.argtypes = [c_void_p]


def open_world(directory: Path | None, *packs: Path) -> tuple[int, c_void_p]:
    world = c_void_p()
    paths = (c_char_p * len(packs))(*map(bytes, packs))
    path = bytes(directory) if directory else None
    return library.mw_open_world(path, paths, len(packs), byref(world)), world


def execute_command(world: c_void_p, line: str) -> Any:
    reply = c_char_p()
    library.mw_execute(world, line.encode(), byref(reply))
    return json.loads(reply.value or b"null")


def poll_events(world: c_void_p) -> list[Any]:
    events = []
    event = c_char_p()
    while library.mw_poll_event(world, byref(event)) == OK:
        events.append(json.loads(event.value or b"null"))
    return events


class CApiTest(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.pack = self.root / "pack"
        self.write_pack_file("../../pack.mcmeta", '{"pack": {"description": ""}}')
        self.write_pack_file(
            "multiblocks/post.json", '{"layers": ["S"], "keys": {"S": "sand"}}'
        )
        self.write_pack_file(
            "scripts/main.lua",
            "millwright.block('a:scripted', {})",
        )

    def write_pack_file(self, name: str, text: str) -> None:
        path = (self.pack / "data/a" / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def require_world(self, directory: Path | None) -> c_void_p:
        status, world = open_world(directory, self.pack)
        self.assertEqual(status, OK, library.mw_get_last_error())
        return world

    def test_world_in_memory_runs_packs_scripts_and_commands(self) -> None:
        world = self.require_world(None)
        self.assertEqual(library.mw_subscribe(world, b"multiblock."), OK)
        self.assertEqual(library.mw_set_block(world, 1, 2, 3, b"sand"), OK)
        self.assertEqual(library.mw_set_block(world, 0, 0, 0, b"a:scripted"), OK)
        self.assertEqual(library.mw_tick(world, 3), OK)
        names = [event["event"] for event in poll_events(world)]
        self.assertEqual(names, ["multiblock.formed"])
        self.assertEqual(execute_command(world, "tick step 2")["data"]["tick"], 5)
        self.assertTrue(execute_command(world, "reload")["ok"])
        self.assertEqual(library.mw_close_world(world), OK)

    def test_request_is_replayed_after_reopening(self) -> None:
        request = '{"client": "a", "sequence": 1, "commands": ["setblock 0 0 0 sand"]}'
        replies = []
        for _ in range(2):
            world = self.require_world(self.root / "world")
            replies.append(execute_command(world, request))
            self.assertEqual(library.mw_close_world(world), OK)
        self.assertEqual(replies[0]["data"]["results"][0]["changed"], 1)
        self.assertEqual(replies[1], replies[0] | {"replayed": True})

    def test_invalid_input_gives_a_status_and_a_message(self) -> None:
        world = self.require_world(None)
        self.assertEqual(library.mw_set_block(world, 0, 9999, 0, b"sand"), REJECTED)
        self.assertEqual(library.mw_set_block(world, 0, 0, 0, None), INVALID_ARGUMENT)
        self.assertEqual(library.mw_get_last_error(), b"block must not be null")
        self.assertEqual(library.mw_tick(None, 1), INVALID_ARGUMENT)
        self.assertEqual(library.mw_subscribe(world, b"nothing"), INVALID_ARGUMENT)
        for line in ["", "frobnicate"]:
            error = execute_command(world, line)["error"]
            self.assertEqual(error["code"], "unknown_command")
        library.mw_close_world(world)
        self.write_pack_file("blocks/broken.json", "{")
        self.assertEqual(open_world(None, self.pack)[0], OPEN_FAILED)

    def test_full_queue_discards_the_oldest_events(self) -> None:
        world = self.require_world(None)
        library.mw_subscribe(world, b"block.")
        for x in range(QUEUE_CAPACITY + 2):
            library.mw_set_block(world, x, 0, 0, b"stone")
        self.assertEqual(library.mw_poll_event(world, byref(c_char_p())), EVENTS_LOST)
        events = poll_events(world)
        self.assertEqual((len(events), events[0]["min"]), (QUEUE_CAPACITY, [2, 0, 0]))
        self.assertEqual(library.mw_poll_event(world, byref(c_char_p())), NO_EVENT)
        library.mw_close_world(world)

    def test_directory_is_locked_and_reopens_with_the_same_digest(self) -> None:
        directory = self.root / "world"
        world = self.require_world(directory)
        self.assertEqual(open_world(directory, self.pack)[0], OPEN_FAILED)
        library.mw_set_block(world, 0, 0, 0, b"sand")
        library.mw_tick(world, 7)
        self.assertEqual(library.mw_save(world), OK)
        self.assertEqual(execute_command(world, "save")["data"], {"tick": 7})
        digest = execute_command(world, "digest")["data"]
        self.assertEqual(library.mw_close_world(world), OK)
        world = self.require_world(directory)
        self.assertEqual(execute_command(world, "digest")["data"], digest)
        library.mw_close_world(world)

    def test_change_survives_a_kill_once_its_call_has_returned(self) -> None:
        directory = self.root / "world"
        command = [sys.executable, __file__, "edit-and-kill", directory, self.pack]
        process = subprocess.run(list(map(str, command)), timeout=60, check=False)
        self.assertEqual(process.returncode, -signal.SIGKILL)
        world = self.require_world(directory)
        reply = execute_command(world, "multiblock at 0 0 0")
        self.assertEqual(reply["data"]["total"], 1)
        library.mw_close_world(world)

    def test_library_exports_exactly_the_functions_of_the_header(self) -> None:
        command = ["nm", "-D", "--defined-only", "-j", os.environ["MILLWRIGHT_LIBRARY"]]
        exported = subprocess.check_output(command, text=True).split()
        declared = re.findall(r"\b(mw_\w+)\(", HEADER.read_text())
        self.assertEqual(sorted(exported), sorted(declared))

    def test_static_libraries_run_inside_a_shared_plugin(self) -> None:
        plugin = ctypes.CDLL(os.environ["MILLWRIGHT_PLUGIN"])
        self.assertEqual(plugin.run_plugin(bytes(self.pack)), 3)


def edit_and_kill(directory: Path, pack: Path) -> None:
    _, world = open_world(directory, pack)
    library.mw_set_block(world, 0, 0, 0, b"sand")
    signal.raise_signal(signal.SIGKILL)


if __name__ == "__main__":
    if sys.argv[1:2] == ["edit-and-kill"]:
        edit_and_kill(Path(sys.argv[2]), Path(sys.argv[3]))
    unittest.main()
