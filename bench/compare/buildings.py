"""Time a whole command on millions of buildings in GeoParquet, beside GEOS's build and query.

GEOS's side is tools/geos_peer.c in $POLYSLAB_DATA, compiled with $CGO_CFLAGS and $CGO_LDFLAGS.
It is given the shapes in memory, so it reads no Parquet and writes nothing.
"""

import argparse
import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from timing import DEFAULT_CACHE, Timing, cached, command, interleave, print_table, shared_data

FOOTPRINT = np.array([[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2], [0, 0]])
WKB = np.dtype([("order", "u1"), ("head", "<u4", 3), ("ring", "<f8", FOOTPRINT.shape)])
TOWN = 5000  # buildings
CHUNK = 200 * TOWN


def places(count: int, buildings: int, seed: int) -> Any:
    """Metres, in towns that are the same for any seed."""
    towns = np.random.default_rng(0).uniform(0, 100 * buildings**0.5, (buildings // TOWN + 1, 2))
    random = np.random.default_rng(seed)
    return towns[random.integers(0, len(towns), count)] + random.normal(0, 600, (count, 2))


def footprints(buildings: int) -> Iterator[Any]:
    for start in range(0, buildings, CHUNK):
        shapes = np.zeros(min(CHUNK, buildings - start), WKB)
        shapes["order"], shapes["head"] = 1, [3, 1, len(FOOTPRINT)]
        shapes["ring"] = places(len(shapes), buildings, 2 + start)[:, None] + 7 * FOOTPRINT
        yield shapes


def write_geoparquet(buildings: int, path: Path) -> None:
    column = {"encoding": "WKB", "geometry_types": ["Polygon"], "crs": None}
    geo = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": column}}
    fields = [(name, pa.string()) for name in ("id", "name", "kind", "roof", "street", "source")]
    schema = pa.schema([*fields, ("geometry", pa.binary())], {"geo": json.dumps(geo)})
    random = np.random.default_rng(1)
    with pq.ParquetWriter(path, schema) as writer:
        for shapes in footprints(buildings):
            kinds = 10**15, 10**12, 20, 5, 10**5, 3
            texts = [pa.array(random.integers(0, n, len(shapes))).cast("string") for n in kinds]
            buffers = [None, pa.py_buffer(shapes.tobytes())]
            wkb = pa.Array.from_buffers(pa.binary(WKB.itemsize), len(shapes), buffers)
            writer.write_table(pa.table([*texts, wkb.cast("binary")], schema=schema))


def write_parts(buildings: int, path: Path) -> None:
    with path.open("wb") as file:
        for shapes in footprints(buildings):
            parts = np.zeros(len(shapes), [("length", "<u4"), ("wkb", WKB)])
            parts["length"], parts["wkb"] = WKB.itemsize, shapes
            parts.tofile(file)


def geos(peer: Path, parts: Path, points: Path) -> Timing:
    report = json.loads(subprocess.check_output([peer, parts, points]))
    return Timing(report["build_ms"] / 1e3 + report["ns_per_point"] * report["points"] / 1e9)


def measure(buildings: int, runs: int, folder: Path, peer: Path | None) -> list[object]:
    layer = DEFAULT_CACHE / f"buildings-{buildings}.parquet"
    xy = places(buildings // 2, buildings, 1)
    pq.write_table(pa.table({"x": xy[:, 0], "y": xy[:, 1]}), points := folder / "points.parquet")
    files = cached(layer, partial(write_geoparquet, buildings)), points
    jobs = [command("polyslab", "classify", *files, "--id")]
    if peer:
        xy.tofile(folder / "points")
        parts = cached(layer.with_suffix(".wkb"), partial(write_parts, buildings))
        jobs.append(partial(geos, peer, parts, folder / "points"))
    ours, *theirs = interleave(jobs, runs, warm_up=False)
    beside = [theirs[0].seconds, theirs[0].seconds / ours.seconds] if theirs else ["", ""]
    return [f"{buildings:,}", f"{len(xy):,}", ours.seconds, ours.peak_mb, *beside]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000, help="buildings; then ten times")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, source = Path(name), shared_data().parent / "tools/geos_peer.c"
        flags = shlex.split(" ".join(os.getenv(v, "") for v in ("CGO_CFLAGS", "CGO_LDFLAGS")))
        build = ["cc", "-O3", "-march=native", str(source), *flags, "-lgeos_c", "-lm"]
        subprocess.run([*build, "-o", peer := folder / "geos_peer"], check=True)
        sizes = (args.rows, peer), (10 * args.rows, None)  # GEOS would not fit in memory
        print_table(
            ["Buildings", "Points", "Seconds", "Peak MB", "GEOS, s", "× GEOS"],
            (measure(count, args.runs, folder, rival) for count, rival in sizes),
        )


if __name__ == "__main__":
    main()
