"""Time the command's options beside a plain classify, and many groups beside DuckDB."""

import argparse
import gzip
import json
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

from timing import (
    DEFAULT_CACHE,
    Job,
    cached,
    command,
    emptying,
    interleave,
    print_table,
    shared_data,
)

JOBS = [
    "classify",
    "classify --id",
    "classify --id --pick all",
    "classify --id --pick all --explode",
    "classify --keep zone",
    "classify --id --nearest 500m",
    "classify --match vendor",
    "classify --between fare=low,high",
    "classify --edges spherical",
    "filter",
    "count",
    "count --mean fare --by at:hour",
    "plot --shade count",
]
VENDORS = pa.array(["green", "yellow", "other"])
GRID = 313  # a side, for about 100,000 keys


def read_polygons(name: str) -> gpd.GeoDataFrame:
    text = gzip.decompress((shared_data() / "poly" / f"{name}.geojson.gz").read_bytes())
    return gpd.GeoDataFrame.from_features(json.loads(text))


def write_zones(name: str, path: Path) -> None:
    zones = read_polygons(name)[["geometry"]]
    numbers = np.arange(len(zones))
    zones["zone"] = [f"Zone number {i}" for i in numbers]
    zones["vendor"] = VENDORS.take(numbers % 3).to_pylist()
    zones["low"], zones["high"] = numbers % 5, 20 + numbers % 30
    path.write_text(zones.to_json())


def write_trips(name: str, rows: int, path: Path) -> None:
    west, south, east, north = read_polygons(name).total_bounds
    random = np.random.default_rng(1)
    columns = {
        "x": random.uniform(west, east, rows),
        "y": random.uniform(south, north, rows),
        "fare": random.exponential(12, rows).round(2),
        "vendor": VENDORS.take(random.integers(0, 3, rows)),
        "at": pa.array(np.sort(random.integers(0, 86400, rows)), pa.timestamp("s")),
    }
    pq.write_table(pa.table(columns), path)


def polyslab(words: str, polygons: Path, points: Path, folder: Path) -> Job:
    output = folder / ("out.png" if words.startswith("plot") else "out.parquet")
    return emptying(folder, command("polyslab", *words.split(), polygons, points, "-o", output))


def options(rows: int, runs: int, folder: Path) -> Iterator[list[object]]:
    columns = []
    for name, size in ("taxi-zones-lonlat", rows), ("taxi-zones-lonlat", 1000), ("tracts", rows):
        zones = cached(DEFAULT_CACHE / f"options-{name}.geojson", partial(write_zones, name))
        trips = DEFAULT_CACHE / f"options-{name}-{size}.parquet"
        cached(trips, partial(write_trips, name, size))
        columns.append(interleave([polyslab(job, zones, trips, folder) for job in JOBS], runs))
    for job, t, few, many in zip(JOBS, *columns, strict=True):
        ratio = t.seconds / columns[0][0].seconds
        yield [f"`{job}`", t.seconds, ratio, t.peak_mb, few.seconds, many.seconds]


def write_keyed_points(rows: int, path: Path) -> None:
    random = np.random.default_rng(1)
    x, y = random.uniform(0, GRID, (2, rows))
    columns = {
        "x": x,
        "y": y,
        "key": random.integers(0, 1000, rows),
        "cell": x.astype(int) * GRID + y.astype(int),
        "rider": random.integers(0, rows * 313 // 1000, rows),  # 3M of them among 10M rows
        "fare": random.exponential(12, rows).round(2),
    }
    pq.write_table(pa.table(columns), path)


def write_keyed_layer(kind: str, path: Path) -> None:
    if kind == "stack":
        centres = np.random.default_rng(1).uniform(0.4 * GRID, 0.6 * GRID, (1000, 2))
        shapes = shapely.buffer(shapely.points(centres), 0.4 * GRID)
    elif kind == "grid":
        centres = np.column_stack(np.divmod(np.arange(GRID * GRID), GRID)) + 0.5
        shapes = shapely.buffer(shapely.points(centres), 0.45, quad_segs=2)
    else:
        shapes = [shapely.box(0, 0, GRID, GRID)]
    keys = np.arange(len(shapes))
    gpd.GeoDataFrame({"key": keys, "next": keys + 1}, geometry=shapes).to_parquet(path)


def keys(rows: int, runs: int, folder: Path) -> Iterator[list[object]]:
    points = cached(DEFAULT_CACHE / f"keyed-{rows}.parquet", partial(write_keyed_points, rows))

    def job(kind: str, words: str) -> Job:
        layer = cached(DEFAULT_CACHE / f"keyed-{kind}.parquet", partial(write_keyed_layer, kind))
        return polyslab(words, layer, points, folder)

    def row(name: str, ours: Job, beside: str, other: Job) -> list[object]:
        a, b = interleave([ours, other], runs)
        return [name, a.seconds, a.peak_mb, beside, b.seconds, b.peak_mb, a.seconds / b.seconds]

    for name, kind, flags in (
        ("`--match`, 1,000 keys on top of one another", "stack", "--match key"),
        ("`--between`, the same", "stack", "--between key=key,next"),
        ("`--match`, 98,000 keys of one polygon", "grid", "--match cell=key"),
    ):
        plain = job(kind, "classify --id")
        yield row(name, job(kind, f"classify --id {flags}"), "without it", plain)
    query = f"select rider, count(*), sum(fare) from '{points}' group by 1 order by 1"
    copy = f"copy ({query}) to '{folder / 'duck.parquet'}'"
    duckdb = command(sys.executable, "-c", f"import duckdb; duckdb.sql({copy!r})")
    ours = job("whole", "count --by rider --sum fare")
    yield row("`count --by --sum`, 3 groups in 10 rows", ours, "DuckDB", duckdb)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("table", choices=["options", "keys"])
    args = parser.parse_args()
    measure, header = {
        "options": (options, ["× classify", "Peak MB", "1,000 rows, s", "Tracts, s"]),
        "keys": (keys, ["Peak MB", "Beside", "Seconds", "Peak MB", "Ratio"]),
    }[args.table]
    with tempfile.TemporaryDirectory() as folder:
        rows = measure(args.rows, args.runs, Path(folder))
        print_table([f"{args.rows:,} rows", "Seconds", *header], rows)


if __name__ == "__main__":
    main()
