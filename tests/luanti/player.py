"""A player with no display, who sends the messages that Luanti's client would."""

import json
import queue
import re
import struct
import time
from collections.abc import Callable
from enum import IntEnum
from typing import Any

from connection import Connection

# Millwright's coordinates.
Position = tuple[int, int, int]

TIMEOUT = 120
SNEAK_KEY = 64
HUD_TEXT_FIELD = 3


class ToServer(IntEnum):
    INIT = 0x02
    INIT2 = 0x11
    PLAYER_POSITION = 0x23
    INVENTORY_ACTION = 0x31
    CHAT_MESSAGE = 0x32
    INTERACT = 0x39
    INVENTORY_FIELDS = 0x3C
    CLIENT_READY = 0x43
    FIRST_SRP = 0x50


class ToClient(IntEnum):
    HELLO = 0x02
    AUTH_ACCEPT = 0x03
    ACCESS_DENIED = 0x0A
    CHAT_MESSAGE = 0x2F
    ANNOUNCE_MEDIA = 0x3C
    SHOW_FORMSPEC = 0x44
    HUD_CHANGE = 0x4B


class Interaction(IntEnum):
    DIG = 2
    PLACE = 3
    USE = 4


class ServerExited(Exception):
    pass


def encode_string(data: bytes) -> bytes:
    return struct.pack(">H", len(data)) + data


def strip_escapes(text: str) -> str:
    return re.sub(r"\x1b(\([^)]*\)|.)", "", text)


def to_luanti(position: Position) -> Position:
    return position[0], position[1], -1 - position[2]


def format_node_inventory(position: Position) -> str:
    return "nodemeta:{},{},{}".format(*to_luanti(position))


class Player:
    def __init__(
        self, name: str, port: int, is_server_running: Callable[[], bool]
    ) -> None:
        self.chat: list[str] = []
        self.formspec = ""
        self.hud_texts: dict[int, str] = {}
        self.announced_media = b""
        self.position: Position = (0, 3, 0)
        self.pitch = 0
        self._is_server_running = is_server_running
        self._connection = Connection(port)
        try:
            self._log_in(name)
        except ServerExited:
            self.leave()
            raise

    def leave(self) -> None:
        self._connection.close()

    def evaluate(self, code: str) -> Any:
        """Runs Lua in the server after all earlier actions, with `player` bound."""
        self.submit_fields("", {"lua": code})
        while not (self.chat and self.chat[-1].startswith("RESULT ")):
            self._wait_for_message(ToClient.CHAT_MESSAGE)
        result = json.loads(self.chat.pop().removeprefix("RESULT "))
        if not result["ok"]:
            raise RuntimeError(result["value"])
        return result.get("value")

    def move_to(self, position: Position, pitch: int = 0) -> None:
        """A `pitch` of 90 degrees looks down. The player always faces north."""
        self.position, self.pitch = position, pitch
        self._send(ToServer.PLAYER_POSITION, self._encode_pose(0))

    def interact(
        self,
        interaction: Interaction,
        position: Position,
        slot: int = 0,
        is_sneaking: bool = False,
    ) -> None:
        """Points at the top of the node at `position`, holding the 0-based `slot`."""
        x, y, z = to_luanti(position)
        pointed_thing = struct.pack(">BB6h", 0, 1, x, y, z, x, y + 1, z)
        header = struct.pack(">BHI", interaction, slot, len(pointed_thing))
        pose = self._encode_pose(SNEAK_KEY if is_sneaking else 0)
        self._send(ToServer.INTERACT, header + pointed_thing + pose)

    def send_inventory_action(self, action: str) -> None:
        self._send(ToServer.INVENTORY_ACTION, action.encode())

    def say(self, text: str) -> None:
        payload = struct.pack(">H", len(text)) + text.encode("utf-16-be")
        self._send(ToServer.CHAT_MESSAGE, payload)

    def submit_fields(self, form_name: str, fields: dict[str, str]) -> None:
        payload = encode_string(form_name.encode()) + struct.pack(">H", len(fields))
        for name, value in fields.items():
            payload += encode_string(name.encode())
            payload += struct.pack(">I", len(value.encode())) + value.encode()
        self._send(ToServer.INVENTORY_FIELDS, payload)

    def _log_in(self, name: str) -> None:
        while not self._connection.has_peer_id.wait(0.05):
            if not self._is_server_running():
                raise ServerExited()
        versions = struct.pack(">BHHH", 29, 0, 37, 41)
        # The server ignores this message until it has registered the peer.
        while self._connection.messages.empty() and self._is_server_running():
            self._send(ToServer.INIT, versions + encode_string(name.encode()))
            time.sleep(0.1)
        self._wait_for_message(ToClient.HELLO)
        salt, verifier = encode_string(b"salt"), encode_string(b"verifier")
        self._send(ToServer.FIRST_SRP, salt + verifier + b"\0")
        self._wait_for_message(ToClient.AUTH_ACCEPT)
        self._send(ToServer.INIT2, encode_string(b""))
        self.announced_media = self._wait_for_message(ToClient.ANNOUNCE_MEDIA)
        version = bytes([5, 6, 1, 0]) + encode_string(b"5.6.1") + struct.pack(">H", 6)
        self._send(ToServer.CLIENT_READY, version)

    def _encode_pose(self, keys: int) -> bytes:
        position = [1000 * coordinate for coordinate in to_luanti(self.position)]
        speed = (0, 0, 0)
        return struct.pack(
            ">8iIBB", *position, *speed, self.pitch * 100, 0, keys, 80, 1
        )

    def _send(self, command: ToServer, payload: bytes) -> None:
        self._connection.send_message(struct.pack(">H", command) + payload)

    def _wait_for_message(self, expected: ToClient) -> bytes:
        deadline = time.monotonic() + TIMEOUT
        while time.monotonic() < deadline:
            try:
                message = self._connection.messages.get(timeout=0.05)
            except queue.Empty:
                if not self._is_server_running():
                    raise ServerExited() from None
                continue
            command, payload = int.from_bytes(message[:2]), message[2:]
            self._record_message(command, payload)
            if command == expected:
                return payload
        raise TimeoutError(f"no {expected.name} within {TIMEOUT} s")

    def _record_message(self, command: int, payload: bytes) -> None:
        if command == ToClient.CHAT_MESSAGE:
            start = 6 + 2 * int.from_bytes(payload[2:4])
            self.chat.append(strip_escapes(payload[start:-8].decode("utf-16-be")))
        elif command == ToClient.SHOW_FORMSPEC:
            self.formspec = payload[4:][: int.from_bytes(payload[:4])].decode()
        elif command == ToClient.HUD_CHANGE and payload[4] == HUD_TEXT_FIELD:
            text = strip_escapes(payload[7:].decode())
            self.hud_texts[int.from_bytes(payload[:4])] = text
        elif command == ToClient.ACCESS_DENIED:
            raise ServerExited(f"access denied: {payload!r}")
