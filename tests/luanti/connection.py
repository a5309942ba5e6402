"""The client side of Luanti's UDP transport, as far as loopback needs it."""

import queue
import socket
import struct
import threading

PROTOCOL_ID = 0x4F457403
CONTROL, ORIGINAL, SPLIT, RELIABLE = range(4)
ACKNOWLEDGE, SET_PEER_ID, PING, DISCONNECT = range(4)
FIRST_SEQUENCE = 65500
CHANNEL_COUNT = 3
CHUNK_SIZE = 480
RESEND_INTERVAL = 0.2


class Connection:
    """Sends and receives messages reliably and in order."""

    def __init__(self, port: int) -> None:
        self.messages: queue.Queue[bytes] = queue.Queue()
        self.has_peer_id = threading.Event()
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.settimeout(RESEND_INTERVAL)
        self._address = ("127.0.0.1", port)
        self._peer_id = 0
        self._next_outgoing = FIRST_SEQUENCE
        self._unacknowledged: dict[int, bytes] = {}
        self._next_incoming = [FIRST_SEQUENCE] * CHANNEL_COUNT
        self._reordered: dict[tuple[int, int], bytes] = {}
        self._chunks: dict[tuple[int, int], dict[int, bytes]] = {}
        self._is_open = True
        self.send_message(b"\0\0")
        self._thread = threading.Thread(target=self._receive_packets, daemon=True)
        self._thread.start()

    def send_message(self, message: bytes) -> None:
        if len(message) <= CHUNK_SIZE:
            return self._send_reliably(bytes([ORIGINAL]) + message)
        split_id, offsets = self._next_outgoing, range(0, len(message), CHUNK_SIZE)
        for index, offset in enumerate(offsets):
            header = struct.pack(">BHHH", SPLIT, split_id, len(offsets), index)
            self._send_reliably(header + message[offset:][:CHUNK_SIZE])

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._send_packet(0, bytes([CONTROL, DISCONNECT]))
            self._thread.join()
            self._socket.close()

    def _send_packet(self, channel: int, body: bytes) -> None:
        header = struct.pack(">IHB", PROTOCOL_ID, self._peer_id, channel)
        self._socket.sendto(header + body, self._address)

    def _send_reliably(self, body: bytes) -> None:
        packet = struct.pack(">BH", RELIABLE, self._next_outgoing) + body
        self._unacknowledged[self._next_outgoing] = packet
        self._next_outgoing = (self._next_outgoing + 1) % 65536
        self._send_packet(0, packet)

    def _receive_packets(self) -> None:
        while self._is_open:
            try:
                packet = self._socket.recv(65536)
                self._handle_packet(packet[6], packet[7:])
            except TimeoutError:
                for packet in list(self._unacknowledged.values()):
                    self._send_packet(0, packet)

    def _handle_packet(self, channel: int, body: bytes) -> None:
        if body[0] == RELIABLE:
            self._handle_reliable_packet(channel, body)
        elif body[0] == ORIGINAL:
            self.messages.put(body[1:])
        elif body[0] == SPLIT:
            split_id, chunk_count, index = struct.unpack_from(">HHH", body, 1)
            chunks = self._chunks.setdefault((channel, split_id), {})
            chunks[index] = body[7:]
            if len(chunks) == chunk_count:
                self.messages.put(b"".join(chunks.pop(i) for i in range(chunk_count)))
        elif body[1] == ACKNOWLEDGE:
            self._unacknowledged.pop(int.from_bytes(body[2:4]), None)
        elif body[1] == SET_PEER_ID:
            self._peer_id = int.from_bytes(body[2:4])
            self.has_peer_id.set()

    def _handle_reliable_packet(self, channel: int, body: bytes) -> None:
        sequence = int.from_bytes(body[1:3])
        if (sequence - self._next_incoming[channel]) % 65536 < 32768:
            self._reordered[channel, sequence] = body[3:]
        while inner := self._reordered.pop(
            (channel, self._next_incoming[channel]), b""
        ):
            self._next_incoming[channel] = (self._next_incoming[channel] + 1) % 65536
            self._handle_packet(channel, inner)
        self._send_packet(channel, bytes([CONTROL, ACKNOWLEDGE]) + body[1:3])
