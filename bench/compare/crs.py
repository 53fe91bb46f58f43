"""Time projecting points beside pyproj, on one core: python bench/compare/crs.py

Our side is BenchmarkApply in internal/crs, so this needs Go. Each side takes
uniform points in the same box from WGS 84 to the system, and then back.
"""

import argparse
import re
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from pyproj import Transformer

from timing import Timing, call, interleave, print_table

# The codes and boxes of BenchmarkApply.
SYSTEMS = {
    32618: ("transverse Mercator", (-78, 0, -72, 84)),
    2263: ("Lambert conformal conic", (-74.3, 40.4, -71.8, 41.3)),
    5070: ("Albers", (-125, 24, -66, 50)),
    3035: ("Lambert azimuthal", (-10, 35, 40, 70)),
    3857: ("Web Mercator", (-180, -85, 180, 85)),
    27700: ("transverse Mercator with a datum shift", (-8, 50, 2, 60)),
}
POINTS_PER_ITERATION = 1 << 16


def ours(binary: Path, name: str, rows: int) -> Timing:
    iterations = max(1, rows // POINTS_PER_ITERATION)
    flags = [
        "-test.run=^$",
        f"-test.bench=Apply/{name}",
        f"-test.benchtime={iterations}x",
        "-test.cpu=1",
    ]
    report = subprocess.run([binary, *flags], capture_output=True, text=True, check=True).stdout
    (nanoseconds,) = re.findall(r"([\d.]+) ns/point", report)
    return Timing(float(nanoseconds) * rows / 1e9)


def measure(binary: Path, rows: int, runs: int) -> Iterator[list[object]]:
    random = np.random.default_rng(1)
    for code, (family, (west, south, east, north)) in SYSTEMS.items():
        x, y = random.uniform(west, east, rows), random.uniform(south, north, rows)
        for direction, pair in {"forward": (4326, code), "inverse": (code, 4326)}.items():
            theirs = partial(Transformer.from_crs(*pair, always_xy=True).transform, x, y)
            timings = interleave(
                [partial(ours, binary, f"{code}/{direction}", rows), call(theirs)], runs
            )
            us, them = (timing.seconds / rows * 1e9 for timing in timings)
            yield [f"EPSG:{code}, {family}", direction, us, them, us / them]
            x, y = theirs()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder) / "crs.test"
        subprocess.run(
            ["go", "test", "-c", "-o", binary, "./internal/crs"],
            cwd=Path(__file__).parents[2],
            check=True,
        )
        header = ["System", "Direction", "polyslab, ns a point", "pyproj, ns a point", "Ratio"]
        print_table(header, measure(binary, args.rows, args.runs))


if __name__ == "__main__":
    main()
