"""Compares the mod with pipeworks and mesecons. Each scene checks its result."""

import random
import sys
import time

from measurement import Session, StepTime, start_session
from player import Interaction, Position
from servers import load_area, wait_until

WARM_UP_STEPS, MEASURED_STEPS = 120, 300
STEP_SECONDS = 0.09
FEED_TICKS = 60
PACK: dict[str, object] = {
    "blocks/chest": {"store": {"capacity": 1000}},
    "blocks/extractor": {
        "pipe": {"kind": "item", "extract": {"amount": 1, "ticks": FEED_TICKS}}
    },
    "blocks/pipe": {"pipe": {"kind": "item"}},
    "blocks/furnace": {
        "power": {"nodes": [{"type": "consumer"}]},
        "stores": {
            "in": {"role": "input", "capacity": 99},
            "out": {"role": "output", "capacity": 396},
        },
    },
    "blocks/cable": {"power": {"nodes": [{"type": "connector"}]}},
    "blocks/generator": {"power": {"nodes": [{"type": "producer", "watts": 1e6}]}},
    "multiblocks/furnace": {"layers": ["F"], "keys": {"F": "t:furnace"}, "core": "F"},
    "machine_recipes/smelt": {
        "machine": "t:furnace",
        "ticks": FEED_TICKS,
        "watts": 10,
        "inputs": {"default:cobble": 1},
        "outputs": {"default:stone": 1},
    },
    "blocks/wire": {"signal": {"type": "wire", "diagonal": False}},
    "blocks/lever": {"signal": {"type": "switch"}},
    "blocks/lamp": {"signal": {"type": "device"}},
    **{
        f"blocks/{op}": {"signal": {"type": "gate", "op": op}}
        for op in ("xor", "and", "or")
    },
}

LINES = [
    (x, y, z) for x in range(0, 35, 7) for y in range(0, 40, 2) for z in range(0, 40, 2)
]
FACTORY_PLAYER = (20, 20, 20)

# One bit of a ripple-carry adder, with north up. The carry runs west.
ADDER_BIT = """
    .....L....
    ....#X#...
    #..##A####
    #..#.#....
    #..#.###..
    #.#X#..#..
    #.aAb..#..
    #..#...#..
    #..##O##..
    #....#....
    ######....
""".split()
BIT_COUNT = 32
ADDITION_COUNT, ADDITION_SECONDS = 15, 2
# Between them, these players keep the whole adder mirrored.
ADDER_PLAYERS = [(-50, 3, 5), (-150, 3, 5), (-250, 3, 5)]
# Millwright's block, the mesecons node, and a gate's direction along Luanti's z.
ADDER_PARTS = {
    "#": ("t:wire", "mesecons:wire_00000000_off", 0),
    "L": ("t:lamp", "mesecons_lightstone:lightstone_red_off", 0),
    "a": ("t:lever", "mesecons_switch:mesecon_switch_off", 0),
    "b": ("t:lever", "mesecons_switch:mesecon_switch_off", 0),
    "X": ("t:xor", "mesecons_gates:xor_off", 1),
    "A": ("t:and[facing=south]", "mesecons_gates:and_off", -1),
    "O": ("t:or[facing=south]", "mesecons_gates:or_off", -1),
}


def build_furnace_lines(
    session: Session, lines: list[Position], offset_x: int = 0
) -> None:
    commands = []
    for line_x, y, z in lines:
        x = line_x + offset_x
        parts = ["chest", "extractor[facing=east]", "pipe", "pipe", "furnace"]
        commands += [
            f"setblock {x + index} {y} {z} t:{part}" for index, part in enumerate(parts)
        ]
        commands += [f"store add {x} {y} {z} default:cobble 99"]
        if z == 0:
            commands += [
                f"fill {x + 5} {y} 0 {x + 5} {y} 38 t:cable",
                f"setblock {x + 5} {y} 39 t:generator",
            ]
    session.millwright.run_transactions(commands)


def count_products(session: Session) -> int:
    if not session.millwright.is_running():
        return int(session.players[0].evaluate("return driver.count_products()"))
    commands = [f"store get {x + 4} {y} {z} store=out" for x, y, z in LINES]
    return sum(
        result["total"] for result in session.millwright.run_transactions(commands)
    )


def measure_furnaces(uses_peers: bool) -> tuple[StepTime, StepTime]:
    """Returns the step time in the empty world, and with the furnaces."""
    with start_session(None if uses_peers else PACK, [FACTORY_PLAYER]) as session:
        player = session.players[0]
        load_area(session.players[0], (0, 0, 0), (40, 40, 40))
        session.wait_for_steps(WARM_UP_STEPS)
        idle = session.measure_steps(MEASURED_STEPS // 2)
        if uses_peers:
            for first in range(0, len(LINES), 100):
                player.evaluate(
                    " ".join(
                        f"driver.build_furnace_line{line}"
                        for line in LINES[first:][:100]
                    )
                )
        else:
            build_furnace_lines(session, LINES)
        session.wait_for_steps(WARM_UP_STEPS)
        first_count, first_step = count_products(session), session.get_step_count()
        busy = session.measure_steps(MEASURED_STEPS)
        rate = (count_products(session) - first_count) / (
            session.get_step_count() - first_step
        )
        print(f"  {'peer' if uses_peers else 'millwright'}: {rate:.0f} items a step")
        if rate < 0.8 * len(LINES) * STEP_SECONDS * 20 / FEED_TICKS:
            raise RuntimeError("not all furnaces are working")
        box = "vector.new(0, 0, -41), vector.new(40, 40, 0)"
        code = f"return #minetest.find_nodes_in_area({box}, 't:furnace__active')"
        if not uses_peers and player.evaluate(code) != len(LINES):
            raise RuntimeError("not all furnaces are shown as active")
        return idle, busy


def list_adder_cells(bit: int, symbols: str) -> list[tuple[Position, str]]:
    return [
        ((x - 10 * bit, 0, z), symbol)
        for z, row in enumerate(ADDER_BIT)
        for x, symbol in enumerate(row)
        if symbol in symbols
    ]


def read_sum(session: Session) -> int:
    lamps = [list_adder_cells(bit, "L")[0][0] for bit in range(BIT_COUNT)]
    nodes = ", ".join(f"minetest.get_node(driver.locate{lamp}).name" for lamp in lamps)
    names = session.players[0].evaluate(f"return {{{nodes}}}")
    return sum(
        name.endswith(("_on", "__active")) << bit for bit, name in enumerate(names)
    )


def run_additions(session: Session) -> None:
    generator, operands = random.Random(1), {"a": 0, "b": 0}
    for _ in range(ADDITION_COUNT):
        for symbol in operands:
            flips = generator.getrandbits(BIT_COUNT)
            operands[symbol] ^= flips
            for bit in filter(lambda bit: flips >> bit & 1, range(BIT_COUNT)):
                session.players[0].interact(
                    Interaction.PLACE, list_adder_cells(bit, symbol)[0][0]
                )
        time.sleep(ADDITION_SECONDS)
        expected = sum(operands.values()) % (1 << BIT_COUNT)
        wait_until(lambda: read_sum(session) == expected, f"the sum {expected}", 0.5)


def measure_adder(uses_peers: bool) -> tuple[StepTime, StepTime]:
    """Returns the step time while the adder rests, and while it adds."""
    with start_session(None if uses_peers else PACK, ADDER_PLAYERS) as session:
        load_area(session.players[0], (-10 * BIT_COUNT, 0, 0), (15, 0, 15))
        for bit in range(BIT_COUNT):
            cells = [
                (cell, ADDER_PARTS[symbol])
                for cell, symbol in list_adder_cells(bit, "".join(ADDER_PARTS))
            ]
            if uses_peers:
                calls = [
                    f"driver.place_mesecon{(*cell, *part[1:])}" for cell, part in cells
                ]
                session.players[0].evaluate(" ".join(calls))
            else:
                session.millwright.run_transactions(
                    [
                        "setblock {} {} {} {}".format(*cell, part[0])
                        for cell, part in cells
                    ]
                )
        session.wait_for_steps(WARM_UP_STEPS)
        idle = session.measure_steps(MEASURED_STEPS // 2)
        return idle, session.measure(lambda: run_additions(session))


def report_comparison(
    peer: tuple[StepTime, StepTime], own: tuple[StepTime, StepTime]
) -> None:
    for name, (idle, busy) in (("peer", peer), ("millwright", own)):
        parts = f"Luanti {busy.luanti:.2f}, Millwright {busy.millwright:.2f}"
        print(
            f"  {name}: {busy.total:.2f} ms a step ({parts}); idle {idle.total:.2f} ms"
        )
    print(f"  ratio: {peer[1].total / own[1].total:.1f}")


def report_distant_machines() -> None:
    with start_session(PACK, [FACTORY_PLAYER]) as session:
        load_area(session.players[0], (0, 0, 0), (40, 40, 40))
        build_furnace_lines(session, LINES[:20])
        built_count = 0
        for factory_count in (0, 1, 10):
            for index in range(built_count, factory_count):
                build_furnace_lines(session, LINES, 1000 + 48 * index)
            built_count = factory_count
            session.wait_for_steps(WARM_UP_STEPS)
            step = session.measure_steps(MEASURED_STEPS)
            job_count = session.millwright.run("status")["jobs"]
            print(f"  {job_count} jobs, 20 nearby: Luanti {step.luanti:.2f} ms a step")


def main() -> None:
    comparisons = {"furnaces": measure_furnaces, "adder": measure_adder}
    for scene in sys.argv[1:] or [*comparisons, "distant_machines"]:
        print(scene, flush=True)
        if scene == "distant_machines":
            report_distant_machines()
        elif scene in comparisons:
            report_comparison(comparisons[scene](True), comparisons[scene](False))
        else:
            sys.exit(
                f"unknown scene {scene!r}; expected furnaces, adder or distant_machines"
            )


if __name__ == "__main__":
    main()
