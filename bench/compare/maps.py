"""Time reading polygons beside GDAL, through pyogrio's default reader, on files that GDAL wrote.

Both are timed within a running process. pyogrio gives NumPy arrays, and does not parse the WKB.
"""

import argparse
import gzip
import json
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy
import pyarrow
import pyogrio
import shapely

from timing import DEFAULT_CACHE, Job, Timing, cached, call, interleave, print_table, shared_data

SUFFIXES = ["geojson", "shp", "shp.zip", "gpkg", "fgb", "kml"]


def real(name: str) -> Any:
    with gzip.open(shared_data() / "poly" / f"{name}.geojson.gz") as file:
        return shapely.get_parts(shapely.from_geojson(file.read()))


def squares(count: int) -> Any:
    centres = shapely.points(numpy.random.default_rng(1).uniform(-80, 80, (count, 2)))
    return shapely.buffer(centres, 0.01, quad_segs=1)


def write(shapes: Any, suffix: str, folder: Path) -> None:
    """Write the shapes with three attributes. They have a folder, since a Shapefile is several."""
    numbers = numpy.arange(len(shapes))
    columns = {"name": [f"feature {i}" for i in numbers], "number": numbers, "share": numbers / 7}
    table = pyarrow.table({**columns, "shape": shapely.to_wkb(shapes)})
    folder.mkdir(exist_ok=True)
    kind = {"geometry_name": "shape", "geometry_type": "Unknown", "crs": "EPSG:4326"}
    pyogrio.write_arrow(
        table, folder / f"a.{suffix}", "a", "KML" if suffix == "kml" else None, **kind
    )


def reading(path: Path) -> Timing:
    little = ["--points", "1", "--runs", "3", "--method", "slabs"]
    report = subprocess.check_output(["polyslab", "bench", path, "--json", *little])
    return Timing(json.loads(report)["read_polygons_ms"] / 1000)


def rows(count: int, runs: int) -> Iterator[list[object]]:
    sets = {name: real(name)[:count] for name in ("countries", "tracts")}
    for name, shapes in (sets | {f"{count:,} squares": squares(count)}).items():
        row: list[object] = [name]
        for suffix in SUFFIXES:
            folder = DEFAULT_CACHE / "maps" / f"{name}-{count}-{suffix}"
            path = cached(folder, partial(write, shapes, suffix)) / f"a.{suffix}"
            jobs: list[Job] = [partial(reading, path), call(partial(pyogrio.raw.read, path))]
            ours, theirs = interleave(jobs, runs, warm_up=False)
            row.append(ours.seconds / theirs.seconds)
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="the most polygons in a set")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    pyogrio.set_gdal_config_options({"OGR_GEOJSON_MAX_OBJ_SIZE": 0})
    print_table(["Time, × pyogrio's", *SUFFIXES], rows(args.rows, args.runs))


if __name__ == "__main__":
    main()
