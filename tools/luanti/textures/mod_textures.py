"""The mod's own textures. The grey ones are multiplied by a block's colour."""

from canvas import SIZE, Canvas, Color, parse_color, shade
from parts import (
    ARROW,
    BOLT,
    CYAN,
    DARK,
    DROP,
    GREEN,
    INSET,
    LUMP,
    STEEL,
    WHITE,
    YELLOW,
    create_item,
    create_plate,
    create_tube,
)

LIGHT_GREY = parse_color("#e6e6e6")

WRENCH = """
    ..........ooo... .........o++o... ........o+#o..o. ........o+#o.o-o
    ........o+##o#-o .......o+####--o ......o+##----o. .....o**-ooooo..
    ....o***o....... ...o***o........ ..o***o......... .o***o..........
    o+#*o........... o#-o............ .oo.............
"""
LINKER = """
    .........*...... ........o*o..... ........o+o..... ........o+o.oo..
    ........o+#o+#** .......o+###-oo. ......o+**#-o... .....o+#**-o....
    ....o+###-o..... ...o+#--oo...... ..o+#-oo........ .o+#-o..........
    o+#-o........... o#-o............ .oo.............
"""
PARCEL = """
    .oooooooooooo. o+++++**+++++o o+++++**+++++o oooooo**oooooo o#####**####-o
    o#####**####-o o************o o#####**####-o o#####**####-o o-----**-----o
    .oooooooooooo.
"""
QUESTION_MARK = ".####. ##..## ....## ...##. ..##.. ...... ..##.."


def create_corner_marks(color: Color) -> Canvas:
    def mark_corner(x: int, y: int) -> Color | None:
        near, far = sorted((min(x, SIZE - 1 - x), min(y, SIZE - 1 - y)))
        return color if near == 1 and far < 6 else None

    return Canvas().paint(mark_corner)


def create_marker(edge: Color, face: Color) -> Canvas:
    return Canvas(edge).fill((2, 2, 29, 29), face)


def create_symbol(art: str, color: Color) -> Canvas:
    return Canvas().fill(INSET, DARK).draw_sprite(art, {"#": color}, 2)


def create_textures() -> dict[str, list[Canvas]]:
    lamp = Canvas().fill((11, 2, 20, 5), DARK).fill((12, 3, 19, 4), GREEN)
    core = Canvas().fill(INSET, DARK).draw_disc(7, STEEL).draw_disc(5, DARK)
    store = Canvas().fill((8, 11, 23, 20), DARK).fill((12, 14, 19, 15), STEEL)
    canvases = {
        "panel": create_plate(LIGHT_GREY).bevel(INSET, -0.2),
        "tube": create_tube(LIGHT_GREY),
        "formed": create_corner_marks(CYAN),
        "active": lamp,
        "core": core.draw_disc(3, CYAN),
        "store": store,
        "arrow": create_symbol(ARROW, WHITE),
        "power": create_symbol(BOLT, YELLOW),
        "unknown": create_symbol(QUESTION_MARK, parse_color("#ff5dd5")),
        "marker": create_marker(YELLOW, parse_color("#ffc93340")),
        "marker_wrong": create_marker(parse_color("#ff3b30"), parse_color("#ff3b3070")),
        "hud": Canvas(parse_color("#141922d8"), 1),
        "spark": Canvas(WHITE, 1),
        "item": create_item(LUMP, LIGHT_GREY),
        "fluid": create_item(DROP, LIGHT_GREY),
        "wrench": create_item(WRENCH, shade(STEEL, 0.3), parse_color("#f77f00")),
        "linker": create_item(LINKER, parse_color("#5b7fb5"), CYAN),
        "parcel": create_item(PARCEL, parse_color("#c49a6c"), parse_color("#c1292e")),
    }
    return {f"millwright_{name}": [canvas] for name, canvas in canvases.items()}
