"""Time polyslab from file to file, beside polars, which only copies the file.

The points are uniform over the extent of taxi-zones, with an integer and a text
column beside them. polyslab is timed as a process, from start to exit; polars
inside this one, so its start-up does not count against it.
"""

import argparse
import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet

from timing import (
    DEFAULT_CACHE,
    cached,
    call,
    command,
    emptying,
    interleave,
    print_table,
    shared_data,
)

EXTENT = (913_175, 120_122, 1_067_383, 272_844)  # of taxi-zones, in feet
BATCH_ROWS = 1 << 20
SCHEMA = pa.schema(
    [("id", pa.int64()), ("x", pa.float64()), ("y", pa.float64()), ("kind", pa.string())]
)


def batches(rows: int) -> Iterator[pa.RecordBatch]:
    random = np.random.default_rng(1)
    kinds = pa.array(["cash", "card", "voucher", "account"])
    for start in range(0, rows, BATCH_ROWS):
        n = min(BATCH_ROWS, rows - start)
        x, y = random.uniform(EXTENT[0], EXTENT[2], n), random.uniform(EXTENT[1], EXTENT[3], n)
        columns = [np.arange(start, start + n), x, y, kinds.take(random.integers(0, 4, n))]
        yield pa.record_batch(columns, schema=SCHEMA)


def write_points(path: Path, rows: int) -> None:
    if path.suffix == ".parquet":
        with pyarrow.parquet.ParquetWriter(path, SCHEMA) as writer:
            for batch in batches(rows):
                writer.write_batch(batch)
        return
    with path.open("wb") as file:
        for i, batch in enumerate(batches(rows)):
            pl.DataFrame(batch).write_csv(file, include_header=i == 0)


def polars_copy(source: Path, target: Path) -> None:
    """Copy a file and add a boolean column, with no geometry at all."""
    inside = (pl.col("x") > 0).alias("inside")
    if source.suffix == ".csv":
        pl.scan_csv(source).with_columns(inside).sink_csv(target)
    else:
        pl.scan_parquet(source).with_columns(inside).sink_parquet(target)


def measure(kind: str, rows: int, runs: int, scratch: Path) -> list[object]:
    source = cached(DEFAULT_CACHE / f"files-{rows}.{kind}", lambda path: write_points(path, rows))
    zones, target = shared_data() / "poly" / "taxi-zones.geojson.gz", scratch / f"out.{kind}"
    jobs = (
        command("polyslab", "classify", zones, source, "-o", target),
        call(lambda: polars_copy(source, target)),
    )
    ours, theirs = interleave([emptying(scratch, job) for job in jobs], runs)
    ratio = ours.seconds / theirs.seconds
    return [f"{kind} to {kind}", f"{rows:,}", ours.seconds, ours.peak_mb, theirs.seconds, ratio]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000, help="and a tenth as many")
    parser.add_argument("--runs", type=int, default=3, help="timed runs, after one to warm up")
    args = parser.parse_args()
    cases = itertools.product(["parquet", "csv"], [args.rows // 10, args.rows])
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ["Job", "Rows", "Seconds", "Peak MB", "polars, s", "Ratio"],
            (measure(kind, rows, args.runs, Path(scratch)) for kind, rows in cases),
        )


if __name__ == "__main__":
    main()
