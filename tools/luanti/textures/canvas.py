"""A small RGBA image, with drawing primitives and a PNG writer."""

import math
import random
import struct
import zlib
from collections.abc import Callable
from pathlib import Path

Color = tuple[int, int, int, int]
# Gives the colour of a pixel, or None to leave it.
Shader = Callable[[int, int], Color | None]

SIZE = 32
TRANSPARENT: Color = (0, 0, 0, 0)


def parse_color(text: str) -> Color:
    red, green, blue, alpha = bytes.fromhex((text[1:] + "ff")[:8])
    return red, green, blue, alpha


def mix(first: Color, second: Color, fraction: float) -> Color:
    fraction = min(1.0, max(0.0, fraction))
    red, green, blue, alpha = (
        round(a + (b - a) * fraction) for a, b in zip(first, second)
    )
    return red, green, blue, alpha


def shade(color: Color, amount: float) -> Color:
    """Lightens `color` if `amount` is positive, and darkens it otherwise."""
    target = (255, 252, 240) if amount > 0 else (6, 8, 20)
    return mix(color, (*target, color[3]), abs(amount))


def to_polar(x: int, y: int) -> tuple[float, float]:
    """Returns the radius and angle of a pixel about the centre of a block texture."""
    offset_x, offset_y = x + 0.5 - SIZE / 2, y + 0.5 - SIZE / 2
    return math.hypot(offset_x, offset_y), math.atan2(offset_y, offset_x)


class Canvas:
    """Each drawing method returns the canvas. Rectangles include both corners."""

    def __init__(self, color: Color = TRANSPARENT, size: int = SIZE) -> None:
        self.rows = [[color] * size for _ in range(size)]

    def paint(self, shader: Shader) -> "Canvas":
        for y, row in enumerate(self.rows):
            row[:] = [shader(x, y) or color for x, color in enumerate(row)]
        return self

    def fill(self, box: tuple[int, int, int, int], color: Color) -> "Canvas":
        left, top, right, bottom = box
        return self.paint(
            lambda x, y: color if left <= x <= right and top <= y <= bottom else None
        )

    def bevel(self, box: tuple[int, int, int, int], depth: float) -> "Canvas":
        """Raises the rectangle if `depth` is positive, and sinks it otherwise."""
        left, top, right, bottom = box

        def shade_edge(x: int, y: int) -> Color | None:
            if not (left <= x <= right and top <= y <= bottom):
                return None
            light = int(x == left or y == top) - int(x == right or y == bottom)
            return shade(self.rows[y][x], light * depth)

        return self.paint(shade_edge)

    def add_grain(self, amount: float) -> "Canvas":
        noise = random.Random(1)
        return self.paint(
            lambda x, y: shade(self.rows[y][x], (noise.random() - 0.5) * 2 * amount)
        )

    def draw_disc(self, radius: float, color: Color) -> "Canvas":
        return self.paint(lambda x, y: color if to_polar(x, y)[0] <= radius else None)

    def draw_sprite(
        self, art: str, colors: dict[str, Color], scale: int = 1
    ) -> "Canvas":
        """Centres `art`, whose rows are separated by white space."""
        lines = art.split()
        left = (len(self.rows) - len(lines[0]) * scale) // 2
        top = (len(self.rows) - len(lines) * scale) // 2
        pixels = {
            (column, row): colors.get(symbol)
            for row, line in enumerate(lines)
            for column, symbol in enumerate(line)
        }
        return self.paint(
            lambda x, y: pixels.get(((x - left) // scale, (y - top) // scale))
        )


def encode_chunk(kind: bytes, data: bytes) -> bytes:
    checksum = struct.pack(">I", zlib.crc32(kind + data))
    return struct.pack(">I", len(data)) + kind + data + checksum


def write_png(path: Path, frames: list[Canvas]) -> None:
    """Stacks `frames` vertically. An opaque image gets no alpha channel."""
    rows = [row for frame in frames for row in frame.rows]
    has_alpha = any(color[3] < 255 for row in rows for color in row)
    channel_count, color_type = (4, 6) if has_alpha else (3, 2)
    pixels = b"".join(
        b"\0" + b"".join(bytes(color[:channel_count]) for color in row) for row in rows
    )
    header = struct.pack(">IIBBBBB", len(rows[0]), len(rows), 8, color_type, 0, 0, 0)
    chunks = [(b"IHDR", header), (b"IDAT", zlib.compress(pixels, 9)), (b"IEND", b"")]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(encode_chunk(*c) for c in chunks))
