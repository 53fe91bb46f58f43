"""Time each option beside a plain classify, through the command and through Python."""

import argparse
import gzip
import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import polyslab
from timing import DEFAULT_CACHE, cached, call, file_to_file, interleave, print_table, shared_data

# Each command with its keywords in Python, if it has any.
JOBS: dict[str, dict[str, Any] | None] = {
    "classify": {},
    "classify --id": {"id": True},
    "classify --id --pick all": {"id": True, "pick": "all"},
    "classify --id --pick all --explode": {"id": True, "pick": "all", "explode": True},
    "classify --keep zone": {"keep": "zone"},
    "classify --keep *": {"keep": "*"},
    "classify --id --nearest 500m": {"id": True, "nearest": "500m"},
    "classify --match vendor": {"match": "vendor"},
    "classify --between fare=low,high": {"between": {"fare": ("low", "high")}},
    "classify --edges spherical": {"edges": "spherical"},
    "classify --radius metres": {"radius": "metres"},
    "classify --lat-lon place": {"lat_lon": "place"},
    "filter": None,
    "count": {},
    "count --min fare --max at": {"min": "fare", "max": "at"},
    "count --mean fare --by at:hour": {"mean": "fare", "by": "at:hour"},
    "count --shapes --skip-empty": {"shapes": True, "skip_empty": True},
    "plot --shade count": None,
}
VENDORS = pa.array(["green", "yellow", "other"])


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


def write_centres(name: str, path: Path) -> None:
    centres = read_polygons(name).representative_point()
    path.write_text(gpd.GeoDataFrame({"metres": 500}, centres.index, geometry=centres).to_json())


def write_trips(name: str, rows: int, as_text: bool, path: Path) -> None:
    west, south, east, north = read_polygons(name).total_bounds
    random = np.random.default_rng(1)
    x, y = random.uniform(west, east, rows), random.uniform(south, north, rows)
    columns = {"x": x, "y": y}
    if as_text:
        lat, lon = (pa.array(values.round(6)).cast("string") for values in (y, x))
        columns = {"place": pc.binary_join_element_wise(lat, lon, ", ")}
    columns["fare"] = random.exponential(12, rows).round(2)
    columns["vendor"] = VENDORS.take(random.integers(0, 3, rows))
    columns["at"] = pa.array(np.sort(random.integers(0, 86400, rows)), pa.timestamp("s"))
    pq.write_table(pa.table(columns), path)


def inputs(job: str, name: str, rows: int) -> tuple[Path, Path]:
    layer, as_text = write_centres if "--radius" in job else write_zones, "--lat-lon" in job
    polygons = DEFAULT_CACHE / f"{layer.__name__.removeprefix('write_')}-{name}.geojson"
    points = DEFAULT_CACHE / f"trips-{name}-{rows}-{as_text}.parquet"
    write_points = partial(write_trips, name, rows, as_text)
    return cached(polygons, partial(layer, name)), cached(points, write_points)


def in_python(job: str, keywords: dict[str, Any], polygons: Path, points: pa.Table) -> None:
    if job.startswith("count"):
        with polyslab.Classifier(polygons) as classifier:
            classifier.count(points, **keywords)
    else:
        with polyslab.Classifier(polygons, **keywords) as classifier:
            classifier.assign(points)


def measure(name: str, rows: int, runs: int, folder: Path) -> Iterator[list[object]]:
    columns = []
    for size in rows, 1000:
        files = {job: inputs(job, name, size) for job in JOBS}
        tables = {path: pq.read_table(path) for path in {points for _, points in files.values()}}
        calls = {
            job: call(partial(in_python, job, keywords, files[job][0], tables[files[job][1]]))
            for job, keywords in JOBS.items()
            if keywords is not None
        }
        commands = [file_to_file(job, *files[job], folder) for job in JOBS]
        columns.append(dict(zip(JOBS, interleave(commands, runs), strict=True)))
        columns.append(dict(zip(calls, interleave(list(calls.values()), runs), strict=True)))
    many, *others = columns
    for job, timing in many.items():
        ratio = timing.seconds / many["classify"].seconds
        seconds = [column[job].seconds if job in column else "" for column in others]
        yield [f"`{job}`", timing.seconds, ratio, timing.peak_mb, *seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--set", default="taxi-zones-lonlat", help="polygons in lon/lat")
    args = parser.parse_args()
    header = ["Seconds", "× classify", "Peak MB", "Python, s", "1,000 rows, s", "In Python, s"]
    with tempfile.TemporaryDirectory() as folder:
        rows = measure(args.set, args.rows, args.runs, Path(folder))
        print_table([f"{args.rows:,} rows", *header], rows)


if __name__ == "__main__":
    main()
