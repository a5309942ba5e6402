"""The parts that the textures of the mod and of the demo have in common."""

import math

from canvas import SIZE, Canvas, Color, parse_color, shade

WHITE = parse_color("#ffffff")
DARK = parse_color("#161a21")
STEEL = parse_color("#9aa5b1")
YELLOW = parse_color("#ffc933")
CYAN = parse_color("#5ef2ff")
GREEN = parse_color("#7dff6a")

WHOLE = (0, 0, SIZE - 1, SIZE - 1)
INSET = (6, 6, 25, 25)

ARROW = "...##... ..####.. .######. ######## ..####.. ..####.. ..####.."
BOLT = "...### ..###. .###.. ###### ..###. .###.. .##... ##...."
LUMP = """
    ....oooo.... ..oo++##oo.. .o++####*-o. .o+#*####--o o+#**###*--o
    o+####*##--o o#*###**---o o-####----o. .oo--*---oo. ...oooooo...
"""
DROP = """
    ....oo.... ...o+#o... ...o+#o... ..o+###o.. ..o+###o.. .o+####-o. .o*####-o.
    o+*####--o o+#####--o o#####---o .o------o. ..oooooo..
"""


def create_plate(color: Color) -> Canvas:
    """A sheet of metal with a bevelled edge and four rivets."""
    canvas = Canvas(color)
    canvas.paint(lambda x, y: shade(color, 0.07 - 0.14 * (x + y) / (2 * SIZE)))
    canvas.add_grain(0.025).bevel(WHOLE, 0.38).bevel((1, 1, 30, 30), 0.14)
    for x in (3, 27):
        for y in (3, 27):
            canvas.fill((x, y, x + 1, y + 1), shade(color, -0.45))
            canvas.fill((x, y, x, y), shade(color, 0.55))
    return canvas


def add_recess(canvas: Canvas, box: tuple[int, int, int, int], color: Color) -> Canvas:
    left, top, right, bottom = box
    return canvas.bevel((left - 1, top - 1, right + 1, bottom + 1), -0.4).fill(
        box, color
    )


def create_tube(color: Color) -> Canvas:
    """A conduit shows only the middle row and column. Each is shaded as a cylinder."""

    def shade_cylinder(x: int, y: int) -> Color:
        across, along = sorted((x - 15.5, y - 15.5), key=abs)
        light = 0.3 * math.cos((across + 1.5) / 2.6) - 0.12
        is_collar = abs(along) > 13 or 5 < abs(along) < 7
        return shade(color, light - (0.25 if is_collar else 0))

    return Canvas().paint(shade_cylinder)


def create_item(art: str, color: Color, accent: Color | None = None) -> Canvas:
    """In `art`, o is the outline, + # - are light, base and dark, and * is `accent`."""
    colors = {
        "o": shade(color, -0.72),
        "+": shade(color, 0.4),
        "#": color,
        "-": shade(color, -0.3),
        "*": accent or shade(color, 0.7),
    }
    return Canvas(size=16).draw_sprite(art, colors)
