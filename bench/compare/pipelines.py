"""Times the Python package beside geopandas, and polyslab.spark beside Spark alone."""

import argparse
import gzip
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import geopandas
import numpy as np
import pyarrow as pa

import polyslab
import polyslab.spark
from polyslab import _join
from support import start_cluster
from timing import Timing, call, interleave, print_table, shared_data

Row = list[object]


def polygons(name: str) -> tuple[Path, geopandas.GeoDataFrame]:
    path = shared_data() / f"poly/{name}.geojson.gz"
    return path, geopandas.read_file(io.BytesIO(gzip.decompress(path.read_bytes())))


def uniform(frame: geopandas.GeoDataFrame, rows: int) -> pa.Table:
    west, south, east, north = frame.total_bounds
    random = np.random.default_rng(1)
    return pa.table(
        {"x": random.uniform(west, east, rows), "y": random.uniform(south, north, rows)}
    )


def against_geopandas(rows: int, runs: int) -> Iterator[Row]:
    _, zones = polygons("taxi-zones")
    table = uniform(zones, rows)
    plain = table.to_pandas()
    points = geopandas.GeoDataFrame(
        geometry=geopandas.points_from_xy(*table.columns), crs=zones.crs
    )
    joins = {}

    def theirs() -> None:
        joins["geopandas"] = geopandas.sjoin(points, zones, how="left")

    def ours() -> None:
        joins["polyslab"] = polyslab.sjoin(points, zones, how="left")

    def first_call() -> Timing:
        _join._latest = None
        return call(ours)()

    with polyslab.Classifier(zones, keep="name") as named:
        jobs = {
            "`sjoin`, starting its process": first_call,
            "`sjoin` again": call(ours),
            "`assign`, GeoDataFrame": call(lambda: named.assign(points)),
            "`assign`, pandas": call(lambda: named.assign(plain)),
            "`count`, GeoDataFrame": call(lambda: named.count(points)),
            "`count`, pandas": call(lambda: named.count(plain)),
        }
        peer, *timings = interleave([call(theirs), *jobs.values()], runs, warm_up=runs > 1)
    assert (
        joins["polyslab"]
        .drop(columns="geometry")
        .equals(joins["geopandas"].drop(columns="geometry"))
    )
    for name, timing in zip(jobs, timings, strict=True):
        yield [
            name,
            f"{rows:,}",
            1e3 * timing.seconds,
            1e3 * peer.seconds,
            peer.seconds / timing.seconds,
        ]


def on_spark(rows: int, runs: int) -> Row:
    path, frame = polygons("taxi-zones")
    west, south, east, north = frame.total_bounds
    with tempfile.TemporaryDirectory() as folder, start_cluster(Path(folder)) as spark:
        df = spark.range(rows, numPartitions=4).selectExpr(
            f"{west} + rand(1) * {east - west} as x", f"{south} + rand(2) * {north - south} as y"
        )

        def classify() -> None:  # with the reading of the polygons
            result = polyslab.spark.classify(df, path, id=True)
            result.write.format("noop").mode("overwrite").save()

        def nothing() -> None:
            result = df.mapInArrow(lambda batches: batches, df.schema)
            result.write.format("noop").mode("overwrite").save()

        ours, idle = (
            timing.seconds for timing in interleave([call(classify), call(nothing)], runs)
        )
    return ["taxi-zones, `id=True`", ours, idle, ours / idle]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=["python", "spark"])
    args = parser.parse_args()
    if args.only != "spark":
        print_table(
            ["Taxi zones", "Points", "polyslab, ms", "geopandas `sjoin`, ms", "Times as fast"],
            [
                *against_geopandas(1000, 10 * args.runs + 1),
                *against_geopandas(args.rows, args.runs),
            ],
        )
    if args.only != "python":
        print_table(
            [f"Spark, {args.rows:,} rows", "polyslab, s", "Idle `mapInArrow`, s", "Ratio"],
            [on_spark(args.rows, args.runs)],
        )


if __name__ == "__main__":
    main()
