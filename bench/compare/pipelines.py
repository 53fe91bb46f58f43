"""Times the Python package beside shapely and geopandas, and polyslab.spark beside Spark alone."""

import argparse
import gzip
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import geopandas
import numpy as np
import pyarrow as pa
import shapely

import polyslab
import polyslab.spark
from support import start_cluster
from timing import call, interleave, print_table, shared_data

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


def against_shapely(rows: int, runs: int) -> Row:
    path, frame = polygons("brazil")
    shapely.prepare(shape := frame.geometry[0])
    x, y = (column.to_numpy() for column in uniform(frame, rows).columns)
    with polyslab.Classifier(path) as brazil:
        assert np.array_equal(brazil.contains_xy(x, y), shapely.intersects_xy(shape, x, y))
        jobs = (
            call(lambda: brazil.contains_xy(x, y)),
            call(lambda: shapely.intersects_xy(shape, x, y)),
        )
        ours, theirs = (timing.seconds for timing in interleave(jobs, runs, warm_up=False))
    return ["`contains_xy`, brazil", ours, "shapely `intersects_xy`", theirs, theirs / ours]


def against_sjoin(rows: int, runs: int) -> Iterator[Row]:
    path, frame = polygons("taxi-zones")
    table = uniform(frame, rows)
    points = geopandas.GeoDataFrame(
        geometry=geopandas.points_from_xy(*table.columns), crs=frame.crs
    )

    def sjoin() -> geopandas.GeoDataFrame:
        return points.sjoin(frame, how="left")  # the points are made beforehand, in its favour

    with (
        polyslab.Classifier(path, id=True) as numbered,
        polyslab.Classifier(path, keep="name") as named,
    ):
        owners = sjoin()["index_right"].groupby(level=0).min()
        assert np.array_equal(numbered.classify(table)["polygon"], owners, equal_nan=True)
        named.classify(table)
        jobs = (
            call(lambda: numbered.classify(table)),
            call(lambda: named.classify(table)),
            call(sjoin),
        )
        *both, theirs = (timing.seconds for timing in interleave(jobs, runs, warm_up=False))
    for option, ours in zip(("id=True", 'keep="name"'), both, strict=True):
        yield [
            f"`classify`, `{option}`, taxi-zones",
            ours,
            "geopandas `sjoin`",
            theirs,
            theirs / ours,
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
            [f"{args.rows:,} points", "polyslab, s", "Peer", "Peer, s", "Times as fast"],
            [against_shapely(args.rows, args.runs), *against_sjoin(args.rows, args.runs)],
        )
    if args.only != "python":
        print_table(
            [f"Spark, {args.rows:,} rows", "polyslab, s", "Idle `mapInArrow`, s", "Ratio"],
            [on_spark(args.rows, args.runs)],
        )


if __name__ == "__main__":
    main()
