"""Time runs with many keys beside the same runs without, and many groups beside DuckDB."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb
import geopandas as gpd
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

from timing import DEFAULT_CACHE, Job, cached, call, command, file_to_file, interleave, print_table

GRID = 313  # a side, for about 100,000 keys
GROUPS = "select rider, count(*), sum(fare) from {} group by 1 order by 1"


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


def keyed_points(rows: int) -> Path:
    return cached(DEFAULT_CACHE / f"keyed-{rows}.parquet", partial(write_keyed_points, rows))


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
    points = keyed_points(rows)

    def job(kind: str, words: str) -> Job:
        layer = cached(DEFAULT_CACHE / f"keyed-{kind}.parquet", partial(write_keyed_layer, kind))
        return file_to_file(words, layer, points, folder)

    def row(name: str, ours: Job, beside: str, other: Job) -> list[object]:
        a, b = interleave([ours, other], runs)
        ratio = a.seconds / b.seconds
        return [name, f"{rows:,}", a.seconds, a.peak_mb, beside, b.seconds, b.peak_mb, ratio]

    for name, kind, flags in (
        ("`--match`, 1,000 keys on top of one another", "stack", "--match key"),
        ("`--between`, the same", "stack", "--between key=key,next"),
        ("`--match`, 98,000 keys of one polygon", "grid", "--match cell=key"),
    ):
        plain = job(kind, "classify --id")
        yield row(name, job(kind, f"classify --id {flags}"), "without it", plain)
    query = GROUPS.format(f"'{points}'")
    copy = f"copy ({query}) to '{folder / 'duck.parquet'}'"
    peer = command(sys.executable, "-c", f"import duckdb; duckdb.sql({copy!r})")
    ours = job("whole", "count --by rider --sum fare")
    yield row("`count --by --sum`, 3 groups in 10 rows", ours, "DuckDB", peer)


def in_go(rows: int, runs: int) -> Iterator[list[object]]:
    """Report the Go benchmarks, which have their rows in memory."""
    flags = ["-run=^$", "-bench=Keys|ManyGroups", f"-benchtime={3 * runs}x", f"-rows={rows}"]
    report = subprocess.check_output(["go", "test", "./bench", *flags], text=True)
    ratios: dict[tuple[str, int], list[object]] = {}
    for layout, size, ratio in re.findall(r"Keys/(\S+)/rows=(\d+)/.*\s(\S+) ×without", report):
        ratios.setdefault((layout.replace("_", " "), int(size)), []).append(float(ratio))
    for (layout, size), found in ratios.items():
        yield [f"{layout}, × the run without", f"{size:,}", *found]
    for size, nanoseconds in re.findall(r"ManyGroups/rows=(\d+)\S*\s+\d+\s+(\S+) ns", report):
        trips = pq.read_table(keyed_points(int(size)), columns=["rider", "fare"])
        [peer] = interleave([call(partial(in_duckdb, trips))], runs)
        ratio = float(nanoseconds) / 1e9 / peer.seconds
        yield ["`By` and `Sum`, 3 groups in 10 rows, × DuckDB", f"{int(size):,}", ratio, "", ""]


def in_duckdb(trips: pa.Table) -> pa.Table:
    return duckdb.from_arrow(trips).query("trips", GROUPS.format("trips")).to_arrow_table()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["Job", "Rows", "Seconds", "Peak MB", "Beside", "Seconds", "Peak MB", "Ratio"],
            (row for size in (args.rows, 1000) for row in keys(size, args.runs, Path(folder))),
        )
    header = ["Through Go", "Rows", "Integer key", "Text key", "Range of times"]
    print_table(header, in_go(args.rows, args.runs))


if __name__ == "__main__":
    main()
