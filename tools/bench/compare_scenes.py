"""Runs each scene of the first release in both benchmark programs, and prints the ratio
of their times. Exits with 1 if a scene is more than 10% slower than it was."""

import argparse
import json
import math
import re
import subprocess
import sys
import tempfile
from typing import NamedTuple

MAX_RATIO = 1.1
MICROSECONDS_PER_UNIT = {"ns": 1e-3, "us": 1, "ms": 1e3, "s": 1e6}
# The release's spelling of a word in a scene's name, and the current one.
RENAMED_WORDS = {"mend": "repair"}


class Scene(NamedTuple):
    program: str
    name: str


def get_scene_key(name: str) -> str:
    """Returns the part of `name` that is the same in both programs: the function and
    the values of its arguments."""
    name = re.sub(r"/(iterations:\d+|manual_time|real_time)", "", name)
    name = re.sub(r"/\w+:", "/", name)
    return re.sub("[a-z]+", lambda word: RENAMED_WORDS.get(word[0], word[0]), name)


def list_scenes(program: str) -> dict[str, Scene]:
    names = subprocess.check_output([program, "--benchmark_list_tests"], text=True)
    return {get_scene_key(name): Scene(program, name) for name in names.split()}


def measure_time(scene: Scene) -> float:
    """Returns the time of one iteration, in microseconds."""
    with tempfile.NamedTemporaryFile("r") as report:
        options = [
            f"--benchmark_filter=^{scene.name}$",
            f"--benchmark_out={report.name}",
        ]
        subprocess.run([scene.program, *options], check=True, capture_output=True)
        result = json.load(report)["benchmarks"][0]
    return float(result["real_time"]) * MICROSECONDS_PER_UNIT[result["time_unit"]]


def measure_best_times(released: Scene, current: Scene, run_count: int) -> list[float]:
    """Returns the best time of each scene. Noise only adds time, so the best is the
    most repeatable. The order alternates, because it affects the caches."""
    best_times = [math.inf, math.inf]
    order = list(enumerate([released, current]))
    for _ in range(run_count):
        for index, scene in order:
            best_times[index] = min(best_times[index], measure_time(scene))
        order.reverse()
    return best_times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("released_program")
    parser.add_argument("current_program")
    parser.add_argument("pattern", nargs="?", default=".")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()

    current_scenes = list_scenes(options.current_program)
    slower_count = 0
    print(f"{'Scene':<44} {'0.1.0 (us)':>10} {'Now (us)':>10}  Ratio")
    for key, released in list_scenes(options.released_program).items():
        if not re.search(options.pattern, key):
            continue
        before, now = measure_best_times(released, current_scenes[key], options.runs)
        slower_count += now / before > MAX_RATIO
        print(f"{key:<44} {before:10.4g} {now:10.4g}  {now / before:5.2f}", flush=True)
    return 1 if slower_count > 0 else 0


if __name__ == "__main__":
    sys.exit(main())
