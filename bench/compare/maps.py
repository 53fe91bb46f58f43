"""Time each map reader beside GDAL, through pyogrio, on files that GDAL wrote.

For polygons our time is the reading alone. For points it is a whole command,
which also classifies them and writes every column. GDAL's times are calls in a
running process: pyogrio's default reader, which gives NumPy arrays, and its
Arrow reader. Neither parses the WKB.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pyogrio

from features import classifying, file_of, megabytes, points, reading_polygons, real, ring, squares
from timing import call, interleave, print_table

SUFFIXES = ["geojson", "shp", "shp.zip", "gpkg", "fgb"]


def rows(count: int, runs: int) -> Iterator[list[object]]:
    sets: list[tuple[str, Callable[[Any], Any], object, list[str]]] = [
        ("countries", real, "countries", SUFFIXES),
        ("tracts", real, "tracts", [*SUFFIXES, "topojson"]),
        (f"{count // 4:,} squares", squares, count // 4, SUFFIXES),
        (f"a ring of {count:,}", ring, count, ["geojson"]),
        (f"{count:,} points", points, count, SUFFIXES),
    ]
    for name, make, size, suffixes in sets:
        for suffix in suffixes:
            path = file_of(make, size, suffix)
            jobs = [
                classifying(path) if make is points else reading_polygons(path),
                call(partial(pyogrio.raw.read, path)),
                call(partial(pyogrio.read_arrow, path)),
            ]
            ours, default, arrow = (t.seconds for t in interleave(jobs, runs, warm_up=False))
            yield [name, suffix, megabytes(path), megabytes(path) / ours, ours, default, arrow]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="points, and a ring's vertices")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    pyogrio.set_gdal_config_options({"OGR_GEOJSON_MAX_OBJ_SIZE": 0})
    header = ["Features", "Format", "MB", "Our MB/s", "Ours, s", "pyogrio, s", "Its Arrow, s"]
    print_table(header, rows(args.rows, args.runs))


if __name__ == "__main__":
    main()
