"""The textures of the demo pack."""

import math
from collections.abc import Callable

from canvas import TRANSPARENT, Canvas, Color, mix, parse_color, shade, to_polar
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
    WHOLE,
    YELLOW,
    add_recess,
    create_item,
    create_plate,
    create_tube,
)

PHASES = [index / 6 for index in range(6)]
COPPER = parse_color("#c8793f")
RED = parse_color("#e63946")
ORANGE = parse_color("#fb8500")
BLUE = parse_color("#3a86ff")
SLATE = parse_color("#4a5565")
WOOD = parse_color("#b07d48")

# Draws the front of a core at a phase from 0 to 1, or at None if it is stopped.
FrontPainter = Callable[[Canvas, float | None], Canvas]

GATE_SYMBOLS = {
    "and": "...##... .######. ######## ######## ######## .#....#. .#....#.",
    "or": "...##... ..####.. .######. ######## ###..### ##....## #......#",
    "xor": "...##... ..####.. .######. ###..### #......# ..####.. ##....##",
}
INGOT = """
    .......ooooo.. ....ooo++++#o. .ooo+++*++##-o o++++++####--o o#+++###----o.
    o###-----ooo.. .o#---ooo..... ..oooo........
"""
DUST = """
    .....oo..... ....o+#o.... ...o+*#-o... ..o+###*-o.. .o+#*###--o.
    o+####*#---o o-#*-------o .oooooooooo.
"""
CHIPS = """
    ..ooo....... .o+*#o..oo.. .o#--o.o+#o. ..ooo..o*-o. ........oo.. oo..oooo....
    #-oo+#*#o... oo.o#*--o.oo ....oooo.o*- ..........oo
"""
SHEET = """
    oooooooooooo o++++++++++o o+*######*-o o+########-o o+##+#####-o o+#+######-o
    o+########-o o+*######*-o o----------o oooooooooooo
"""
ROD = """
    .oooo. o+##-o .oooo. .o**o. .o**o. .o**o. .o**o. .o**o. .o**o. .oooo. o+##-o .oooo.
"""


def create_casing(color: Color) -> Canvas:
    return create_plate(color).bevel(INSET, -0.16)


def add_vents(canvas: Canvas) -> Canvas:
    for y in range(9, 24, 4):
        add_recess(canvas, (8, y, 23, y), DARK)
    return canvas


def add_hazard_stripes(canvas: Canvas) -> Canvas:
    def draw_stripe(x: int, y: int) -> Color | None:
        color = YELLOW if (x + y) // 4 % 2 else DARK
        return color if 6 <= x <= 25 and 27 <= y <= 29 else None

    return canvas.paint(draw_stripe)


def paint_recess(canvas: Canvas, shader: Callable[[int, int], Color]) -> Canvas:
    add_recess(canvas, (7, 7, 24, 23), DARK)
    return canvas.paint(
        lambda x, y: shader(x, y) if 7 <= x <= 24 and 7 <= y <= 23 else None
    )


def paint_fire(canvas: Canvas, phase: float | None) -> Canvas:
    def shade_flame(x: int, y: int) -> Color:
        if x % 5 == 3 and y > 17:
            return shade(SLATE, -0.3)
        if phase is None:
            return mix(DARK, RED, (y - 18) / 24)
        angle = phase * math.tau
        flicker = math.sin(x * 1.1 + angle) + math.sin(x * 0.5 - 2 * angle)
        heat = (y - 8 + 2 * flicker) / 13
        return mix(mix(DARK, RED, heat * 3), shade(YELLOW, 0.4), heat * 1.6 - 0.5)

    return paint_recess(canvas, shade_flame)


def paint_rotor(canvas: Canvas, phase: float | None) -> Canvas:
    def shade_blade(x: int, y: int) -> Color | None:
        radius, angle = to_polar(x, y)
        sweep = (angle * 5 / math.tau + radius / 22 - (phase or 0)) % 1
        blade = shade(STEEL, 0.55 - sweep) if sweep < 0.58 else DARK
        return blade if radius < 10 else None

    canvas.draw_disc(11.5, shade(SLATE, -0.3)).paint(shade_blade)
    return canvas.draw_disc(3, SLATE).draw_disc(1.6, YELLOW)


def paint_gear(canvas: Canvas, phase: float | None) -> Canvas:
    def shade_tooth(x: int, y: int) -> Color:
        radius, angle = to_polar(x, y)
        is_tooth = (angle * 8 / math.tau - (phase or 0)) % 1 < 0.5
        is_metal = 2.5 < radius < (8.2 if is_tooth else 6)
        return shade(STEEL, 0.5 - (x + y) / 70) if is_metal else DARK

    return paint_recess(canvas, shade_tooth)


def paint_water(canvas: Canvas, phase: float | None) -> Canvas:
    def shade_wave(x: int, y: int) -> Color:
        depth = y - (
            19 if phase is None else 12 + 2 * math.sin(x / 2.5 + phase * math.tau)
        )
        return DARK if depth < 0 else mix(shade(CYAN, 0.4), BLUE, depth / 5)

    return paint_recess(canvas, shade_wave)


def paint_piston(canvas: Canvas, phase: float | None) -> Canvas:
    head = 10 + round(7 * math.sin((phase or 0) * math.pi))
    paint_recess(canvas, lambda x, y: DARK).fill((14, 7, 17, head), SLATE)
    canvas.fill((9, head, 22, head + 3), STEEL).bevel((9, head, 22, head + 3), 0.4)
    return canvas.fill((11, 21, 20, 21), ORANGE).fill((8, 22, 23, 23), STEEL)


def paint_reactor(canvas: Canvas, phase: float | None) -> Canvas:
    def shade_glow(x: int, y: int) -> Color | None:
        radius = to_polar(x, y)[0]
        pulse = 0.15 * math.sin(radius - (phase or 0) * math.tau)
        glow = (0.45 if phase is None else 1.35 + pulse) - radius / 11
        return (
            mix(mix(DARK, GREEN, glow * 1.5), WHITE, glow - 0.7) if radius < 9 else None
        )

    return canvas.draw_disc(11, DARK).draw_disc(10, STEEL).paint(shade_glow)


def create_core(name: str, color: str, paint: FrontPainter) -> dict[str, list[Canvas]]:
    def create_front(phase: float | None) -> Canvas:
        return paint(add_hazard_stripes(create_plate(parse_color(color))), phase)

    return {
        name: [add_vents(create_plate(parse_color(color)))],
        f"{name}_front": [create_front(None)],
        f"{name}_front_active": [create_front(phase) for phase in PHASES],
    }


def create_display(color: Color, art: str, ink: Color) -> Canvas:
    return add_recess(create_plate(color), INSET, DARK).draw_sprite(art, {"#": ink}, 2)


def create_lamp(glow: Color, brightness: float) -> Canvas:
    def shade_glass(x: int, y: int) -> Color | None:
        color = shade(glow, brightness - to_polar(x, y)[0] / 30)
        return color if 4 <= x <= 27 and 4 <= y <= 27 else None

    return create_plate(SLATE).paint(shade_glass).bevel((3, 3, 28, 28), -0.4)


def create_crate(color: Color) -> Canvas:
    def shade_plank(x: int, y: int) -> Color:
        is_frame = not (4 <= x <= 27 and 4 <= y <= 27) or abs(x + y - 31) < 3
        return shade(color, 0.12 if is_frame else -0.5 if y % 6 == 3 else -0.15)

    canvas = Canvas().paint(shade_plank).add_grain(0.05)
    return canvas.bevel(WHOLE, 0.3).bevel((3, 3, 28, 28), -0.3)


def create_window() -> Canvas:
    canvas = create_plate(STEEL).bevel((4, 4, 27, 27), -0.4)
    glint = parse_color("#d6f3ff")
    canvas.fill((5, 5, 26, 26), TRANSPARENT)
    return canvas.paint(
        lambda x, y: glint if x + y in (19, 23) and x > 7 and y > 7 else None
    )


def create_floor() -> Canvas:
    color = parse_color("#5d6673")

    def shade_tread(x: int, y: int) -> Color:
        u, v = x % 8, y % 8
        is_tread = 2 <= u <= 5 and (u == v if (x // 8 + y // 8) % 2 else u + v == 7)
        return shade(color, 0.16 if is_tread else 0)

    return Canvas().paint(shade_tread).add_grain(0.02).bevel(WHOLE, 0.16)


def create_steam_pipe() -> Canvas:
    def shade_cylinder(x: int, y: int) -> Color:
        color = SLATE if y % 16 in (0, 15) else COPPER
        return shade(color, 0.45 * math.cos((x - 13) / 7.5) - 0.15)

    return Canvas().paint(shade_cylinder).add_grain(0.02)


def create_port(color: Color) -> Canvas:
    canvas = create_plate(color).draw_disc(11, shade(color, -0.4))
    return canvas.draw_disc(10, shade(color, 0.3)).draw_disc(7, DARK)


def create_gauge(color: Color, bar: Color) -> Canvas:
    canvas = add_recess(create_plate(color), (9, 6, 22, 25), DARK)
    for y in range(8, 24, 4):
        canvas.fill((11, y, 20, y + 2), bar)
    return canvas


def create_fuel_rod() -> Canvas:
    canvas = add_recess(create_plate(SLATE), (5, 5, 26, 26), DARK)
    for x in (7, 14, 21):
        canvas.fill((x, 5, x + 3, 26), GREEN).bevel((x, 5, x + 3, 26), 0.45)
    return canvas


def create_signal_blocks() -> dict[str, Canvas]:
    canvases = {
        "lever": create_plate(parse_color("#c9a227")),
        "lever_active": create_plate(GREEN),
        "indicator": create_lamp(YELLOW, -0.45),
        "indicator_active": create_lamp(YELLOW, 0.7),
    }
    for name, color in (("red_wire", parse_color("#ff3b30")), ("blue_wire", BLUE)):
        canvases[name] = create_tube(shade(color, -0.55))
        canvases[f"{name}_active"] = create_tube(shade(color, 0.15))
    tops = {
        "and_gate": ("#2ec4b6", GATE_SYMBOLS["and"]),
        "or_gate": ("#9b5de5", GATE_SYMBOLS["or"]),
        "xor_gate": ("#f15bb5", GATE_SYMBOLS["xor"]),
        "charge_sensor": ("#00b4d8", BOLT),
        "stock_sensor": ("#00b4d8", ARROW),
        "breaker": ("#c1292e", ARROW),
    }
    for name, (color_text, art) in tops.items():
        color = parse_color(color_text)
        canvases[name] = create_casing(color)
        canvases[f"{name}_top"] = create_display(color, art, SLATE)
        canvases[f"{name}_top_active"] = create_display(color, art, GREEN)
    return canvases


def create_still_blocks() -> dict[str, Canvas]:
    down_arrow = " ".join(reversed(ARROW.split()))
    battery = parse_color("#2e933c")
    return {
        "casing": create_casing(STEEL),
        "reinforced_casing": create_casing(parse_color("#4f6784")).bevel(
            (10, 10, 21, 21), 0.35
        ),
        "window": create_window(),
        "floor": create_floor(),
        "crate": create_crate(WOOD),
        "plate_bin": create_crate(parse_color("#7d8fa6")),
        "input_hatch": create_display(BLUE, down_arrow, CYAN),
        "output_hatch": create_display(ORANGE, ARROW, YELLOW),
        "fuel_rod": create_fuel_rod(),
        "rotor": paint_rotor(create_plate(shade(STEEL, 0.4)), None),
        "pipe": create_steam_pipe(),
        "pipe_top": create_port(COPPER),
        "flange": create_port(shade(COPPER, -0.2)),
        "pump": create_port(parse_color("#1d5fb8")).draw_disc(5, CYAN),
        "water_tank": paint_water(create_plate(parse_color("#0077b6")), 0),
        "battery": create_gauge(battery, SLATE),
        "battery_active": create_gauge(battery, GREEN),
        "backup_generator": create_display(RED, BOLT, SLATE),
        "backup_generator_active": create_display(RED, BOLT, YELLOW),
        "area_controller": create_gauge(parse_color("#235789"), CYAN),
        "ceiling_light": create_lamp(WHITE, -0.4),
        "ceiling_light_active": create_lamp(parse_color("#fff3b0"), 0.9),
        "cable": create_tube(parse_color("#d9a520")),
        "item_pipe": create_tube(parse_color("#ced4da")),
        "item_extractor": create_tube(parse_color("#6f9f6a")),
        "fluid_pipe": create_tube(parse_color("#6fd0ea")),
        "fluid_extractor": create_tube(parse_color("#0096c7")),
    }


def create_blocks() -> dict[str, list[Canvas]]:
    canvases = create_still_blocks() | create_signal_blocks()
    blocks = {name: [canvas] for name, canvas in canvases.items()}
    blocks |= create_core("smelter_core", "#c92f2f", paint_fire)
    blocks |= create_core("kiln_core", "#e0661c", paint_fire)
    blocks |= create_core("crusher_core", "#8f6140", paint_gear)
    blocks |= create_core("washer_core", "#35aac4", paint_water)
    blocks |= create_core("press_core", "#5e60ce", paint_piston)
    blocks |= create_core("reactor_core", "#e4572e", paint_reactor)
    blocks |= create_core("turbine_core", "#f3a712", paint_rotor)
    for name, color, paint in (
        ("fan", "#7fb7be", paint_rotor),
        ("lathe", "#6d597a", paint_gear),
    ):
        blocks[name] = [paint(create_plate(parse_color(color)), None)]
        blocks[f"{name}_active"] = [
            paint(create_plate(parse_color(color)), phase) for phase in PHASES
        ]
    return blocks


def create_items() -> dict[str, Canvas]:
    stone = parse_color("#8d8578")
    return {
        "ore": create_item(LUMP, stone, ORANGE),
        "deep_ore": create_item(LUMP, SLATE, ORANGE),
        "crushed_ore": create_item(CHIPS, stone, ORANGE),
        "ore_dust": create_item(DUST, COPPER),
        "gravel": create_item(DUST, stone, SLATE),
        "ingot": create_item(INGOT, parse_color("#e8934a")),
        "plate": create_item(SHEET, parse_color("#e8934a"), DARK),
        "plate_mould": create_item(SHEET, SLATE),
        "fuel": create_item(ROD, STEEL, GREEN),
        "water": create_item(DROP, BLUE),
    }


def create_textures() -> dict[str, list[Canvas]]:
    blocks = {f"block/{name}": frames for name, frames in create_blocks().items()}
    return blocks | {f"item/{name}": [item] for name, item in create_items().items()}
