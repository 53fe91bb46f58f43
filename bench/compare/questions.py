"""Time each command and option, through the command, Go and Python.

The first three tables set each beside a plain classify of the same points. The
last sets --nearest beside geopandas, whose reading of the files is not timed.
"""

import argparse
import collections
import gzip
import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import polyslab
from timing import (
    DEFAULT_CACHE,
    Job,
    Timing,
    cached,
    call,
    command,
    emptying,
    interleave,
    print_table,
    shared_data,
)

METRES_PER_DEGREE = 111_320


def read_polygons(name: str) -> gpd.GeoDataFrame:
    text = gzip.decompress((shared_data() / "poly" / f"{name}.geojson.gz").read_bytes())
    return gpd.GeoDataFrame.from_features(json.loads(text))


def write_zones(name: str, path: Path) -> None:
    zones = read_polygons(name)[["geometry"]]
    zones["zone"] = [f"Zone number {i}" for i in range(len(zones))]
    zones["size"] = zones.area
    path.write_text(zones.to_json())


def write_trips(name: str, rows: int, path: Path) -> None:
    west, south, east, north = read_polygons(name).total_bounds
    random = np.random.default_rng(1)
    columns = {
        "x": random.uniform(west, east, rows),
        "y": random.uniform(south, north, rows),
        "fare": random.exponential(12, rows).round(2),
        "vendor": pa.array(["green", "yellow", "other"]).take(random.integers(0, 3, rows)),
    }
    pq.write_table(pa.table(columns), path)


JOBS = [
    "classify",
    "classify --results-only",
    "classify --boundary exclude --fill nonzero",
    "classify --scale 1.0001",
    "classify --id",
    "classify --id --pick last",
    "classify --id --pick smallest",
    "classify --id --pick all",
    "classify --location",
    "classify --keep zone",
    "classify --keep size",
    "classify --id --nearest 500m",
    "filter",
    "count",
    "count --sum fare",
    "count --sum fare --by vendor",
    "plot",
]
OPTIONS: list[dict[str, object]] = [
    {"boundary": "exclude", "fill": "nonzero"},
    {"scale": 1.0001},
    {"id": True},
    {"id": True, "pick": "last"},
    {"id": True, "pick": "smallest"},
    {"id": True, "pick": "all"},
    {"location": True},
    {"keep": "zone"},
    {"keep": "size"},
    {"id": True, "nearest": "500m"},
]


def inputs(name: str, rows: int) -> tuple[Path, Path]:
    zones = cached(DEFAULT_CACHE / f"questions-{name}.geojson", partial(write_zones, name))
    trips = DEFAULT_CACHE / f"questions-{name}-{rows}.parquet"
    return zones, cached(trips, partial(write_trips, name, rows))


def time_jobs(name: str, rows: int, runs: int, folder: Path) -> list[Timing]:
    def job(words: str) -> Job:
        output = folder / ("out.png" if words == "plot" else "out.parquet")
        return emptying(
            folder, command("polyslab", *words.split(), *inputs(name, rows), "-o", output)
        )

    return interleave([job(words) for words in JOBS], runs)


def time_python(name: str, rows: int, runs: int) -> dict[str, Timing]:
    """Time calls on classifiers that have been built and used once."""
    zones, trips = inputs(name, rows)
    table = pq.read_table(trips)
    x, y = table["x"].to_numpy(), table["y"].to_numpy()
    with ExitStack() as stack:

        def classifier(**options: Any) -> polyslab.Classifier:
            return stack.enter_context(polyslab.Classifier(zones, **options))

        plain = classifier()
        calls: dict[str, Callable[[], object]] = {"pyarrow": partial(plain.classify, table)}
        for options in OPTIONS:
            words = ", ".join(f"{key}={value!r}" for key, value in options.items())
            calls[f"`{words}`"] = partial(classifier(**options).classify, table)
        shapes = gpd.GeoDataFrame(geometry=gpd.points_from_xy(x, y))
        calls |= {
            "`stream=True`": lambda: plain.classify(table, stream=True).read_all(),
            "`contains_xy`": partial(plain.contains_xy, x, y),
            "polars": partial(plain.classify, pl.DataFrame(table)),
            "pandas": partial(plain.classify, table.to_pandas()),
            "geopandas": partial(plain.classify, shapes),
        }
        return dict(zip(calls, interleave([call(c) for c in calls.values()], runs), strict=True))


def through_python(rows: int, runs: int) -> Iterator[list[object]]:
    usual = time_python("taxi-zones-lonlat", rows, runs)
    few_rows = time_python("taxi-zones-lonlat", 1000, 30 * runs)
    many_polygons = time_python("tracts", rows, 1)
    for name, t in usual.items():
        ratio = t.seconds / usual["pyarrow"].seconds
        yield [name, t.seconds, ratio, few_rows[name].seconds * 1000, many_polygons[name].seconds]


def through_go(rows: int, runs: int) -> Iterator[list[object]]:
    """Tabulate BenchmarkCalls, whose sizes are few rows, the usual, and many polygons."""
    flags = ["-run=^$", "-bench=Calls", f"-benchtime={runs / 10}s", f"-rows={rows}"]
    report = subprocess.check_output(
        ["go", "test", ".", *flags], cwd=Path(__file__).parents[1], text=True
    )
    times = collections.defaultdict(list)
    for name, ns in re.findall(r"(?m)^Benchmark\S*/(\S+?)(?:-\d+)?\s.*?([\d.]+) ns/point", report):
        times[name].append(float(ns))
    for name, (few, usual, many) in times.items():
        yield [name.replace(",", ", "), usual, usual / times["Results"][1], few, many]


def through_command(rows: int, runs: int, folder: Path) -> Iterator[list[object]]:
    usual = time_jobs("taxi-zones-lonlat", rows, runs, folder)
    few_rows = time_jobs("taxi-zones-lonlat", 1000, runs, folder)
    many_polygons = time_jobs("tracts", rows, 1, folder)
    for job, t, few, many in zip(JOBS, usual, few_rows, many_polygons, strict=True):
        ratio = t.seconds / usual[0].seconds
        yield [f"`{job}`", t.seconds, ratio, t.peak_mb, few.seconds, many.seconds]


def beside_geopandas(kilometres: list[float], rows: int, output: Path) -> Iterator[list[object]]:
    files = shared_data() / "poly/countries.geojson.gz", output.with_name("cities.parquet")
    countries = read_polygons("countries")[["geometry"]]
    cities = pd.read_parquet(shared_data() / "points/cities.parquet").head(rows)
    cities.to_parquet(files[1])
    points = gpd.GeoDataFrame(geometry=gpd.points_from_xy(cities["x"], cities["y"]))
    for limit in kilometres:
        ours = command(
            "polyslab", "classify", *files, "--id", "--nearest", f"{limit}km", "-o", output
        )
        # geopandas measures in degrees, so it gets the same limit as on the equator.
        degrees = limit * 1000 / METRES_PER_DEGREE
        theirs = partial(
            points.sjoin_nearest, countries, how="left", max_distance=degrees, distance_col="d"
        )
        us, them = interleave([ours, call(theirs)], runs=1, warm_up=False)  # the peer takes minutes
        yield [f"{limit:g} km", us.seconds, them.seconds, them.seconds / us.seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--km", type=float, nargs="+", default=[10], help="limits for --nearest")
    parser.add_argument("table", choices=["command", "go", "python", "nearest"])
    args = parser.parse_args()
    size = f"{args.rows:,} rows"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        header, rows = {
            "command": (
                [size, "Seconds", "× classify", "Peak MB", "1,000 rows, s", "Tracts, s"],
                through_command(args.rows, args.runs, folder),
            ),
            "go": (
                [size, "ns a point", "× Results", "1,000 rows, µs", "25,000 districts, ns a point"],
                through_go(args.rows, args.runs),
            ),
            "python": (
                [size, "Seconds", "× pyarrow", "1,000 rows, ms", "Tracts, s"],
                through_python(args.rows, args.runs),
            ),
            "nearest": (
                ["Cities against countries", "polyslab, s", "sjoin_nearest, s", "Ratio"],
                beside_geopandas(args.km, args.rows, folder / "out.parquet"),
            ),
        }[args.table]
        print_table(header, rows)


if __name__ == "__main__":
    main()
