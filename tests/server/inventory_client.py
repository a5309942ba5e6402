"""A game that moves gold to and from stores, by the recipe in docs/clients.md.

usage: inventory_client.py SOCKET STATE_FILE run|finish

It may be killed at any point. `run` makes transfers until the server is gone.
`finish` only catches up.
"""

import json
import os
import random
import socket
import sys
from typing import Any


class Game:
    def __init__(self, socket_path: str, state_path: str) -> None:
        self.state_path = state_path
        with open(state_path, encoding="utf-8") as file:
            self.state = json.load(file)
        self.connection = socket.socket(socket.AF_UNIX)
        self.connection.connect(socket_path)
        self.reader = self.connection.makefile("r", encoding="utf-8")
        self.run_command("format json")

    def save_state(self) -> None:
        with open(self.state_path + ".new", "w", encoding="utf-8") as file:
            file.write(json.dumps(self.state))
        os.replace(self.state_path + ".new", self.state_path)

    def send_line(self, line: str) -> Any:
        """Returns the reply to `line`, and applies the events that arrive before it."""
        self.connection.sendall(f"{line}\n".encode())
        while (text := self.reader.readline()).endswith("\n"):
            message = json.loads(text)
            if "event" not in message:
                return message
            self.apply_event(message)
        raise ConnectionError("The server closed the connection")

    def run_command(self, line: str) -> Any:
        reply = self.send_line(line)
        assert reply["ok"], reply
        return reply["data"]

    def apply_event(self, event: Any) -> None:
        assert event["sequence"] == self.state["event_sequence"] + 1, event
        self.state["event_sequence"] += 1
        if event["event"] == "said":
            self.state["announced"].append(int(event["text"]))

    def apply_reply(self, sequence: int, memo: Any, reply: Any) -> None:
        assert sequence == self.state["sequence"] + 1, sequence
        self.state["sequence"] = sequence
        if reply["ok"]:
            self.state["gold"] += memo["gain"]
            self.state["succeeded"].append(sequence)
        else:
            assert reply["error"]["code"] == "insufficient", reply
        self.save_state()

    def catch_up(self) -> None:
        log = self.run_command(f"client log game since={self.state['sequence']}")
        for request in log["requests"]:
            self.apply_reply(request["sequence"], request["memo"], request["reply"])

    def transfer_gold(self) -> None:
        gain = random.randint(-min(self.state["gold"], 20), 20)
        sequence = self.state["sequence"] + 1
        verb, x = ("take", 2) if gain > 0 else ("add", 0)
        memo = {"gain": gain}
        commands = [
            ["client", "ack", "game", sequence - 1],
            ["say", sequence],
            ["store", verb, x, 0, 0, "t:gold", abs(gain), "exact=true"],
        ]
        request = {"client": "game", "sequence": sequence, "memo": memo}
        reply = self.send_line(json.dumps(request | {"commands": commands}))
        # A killed process's last request can arrive after the log has been read.
        if reply.get("error", {}).get("code") == "sequence_conflict":
            self.catch_up()
        else:
            self.apply_reply(sequence, memo, reply)

    def read_remaining_events(self) -> None:
        while events := self.run_command(
            f"stream read feed since={self.state['event_sequence']}"
        )["events"]:
            for event in events:
                self.apply_event(event)
        self.save_state()


def main(socket_path: str, state_path: str, mode: str) -> None:
    game = Game(socket_path, state_path)
    game.catch_up()
    if mode == "finish":
        game.read_remaining_events()
        return
    game.run_command(f"subscribe stream=feed since={game.state['event_sequence']}")
    while True:
        game.transfer_gold()


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except ConnectionError:
        os._exit(0)
