"""Time each command and option: python bench/questions.py

The first table sets each beside a plain classify of the same Parquet file. The
second sets --nearest beside geopandas, whose reading of the files is not timed.
"""

import argparse
import gzip
import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from timing import (
    DEFAULT_CACHE,
    Timing,
    cached,
    call,
    command,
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


def time_jobs(name: str, rows: int, runs: int, output: Path) -> list[Timing]:
    zones = cached(DEFAULT_CACHE / f"questions-{name}.geojson", partial(write_zones, name))
    trips = cached(
        DEFAULT_CACHE / f"questions-{name}-{rows}.parquet", partial(write_trips, name, rows)
    )
    outputs = {"plot": output.with_suffix(".png")}
    commands = [
        command("polyslab", *job.split(), zones, trips, "-o", outputs.get(job, output))
        for job in JOBS
    ]
    return interleave(commands, runs)


def beside_classify(rows: int, runs: int, output: Path) -> Iterator[list[object]]:
    usual = time_jobs("taxi-zones-lonlat", rows, runs, output)
    few_rows = time_jobs("taxi-zones-lonlat", 1000, runs, output)
    many_polygons = time_jobs("tracts", rows, 1, output)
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
    parser.add_argument("--only", choices=["options", "nearest"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "out.parquet"
        if args.only != "nearest":
            print_table(
                [
                    f"{args.rows:,} rows",
                    "Seconds",
                    "× classify",
                    "Peak MB",
                    "1,000 rows, s",
                    "Tracts, s",
                ],
                beside_classify(args.rows, args.runs, output),
            )
        if args.only != "options":
            print_table(
                ["Cities against countries", "polyslab, s", "sjoin_nearest, s", "Ratio"],
                beside_geopandas(args.km, args.rows, output),
            )


if __name__ == "__main__":
    main()
